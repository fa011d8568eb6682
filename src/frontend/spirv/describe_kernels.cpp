#include "frontend/spirv/describe_kernels.h"

#include <algorithm>
#include <map>
#include <set>

#include "frontend/spirv/opencl_std.h"
#include "ir/error.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using Kind = Argument::Kind;
using Attribute = spv::FunctionParameterAttribute;

// Of one function, without what it calls.
struct Summary {
    std::vector<Id> parameters, callees, local_variables;
    uint64_t private_bytes = 0;
    bool has_body = false, sees_group = false;
};

bool is_grid_built_in(spv::BuiltIn built_in) {
    using enum spv::BuiltIn;
    return built_in == GlobalInvocationId || built_in == GlobalSize || built_in == GlobalOffset ||
           built_in == GlobalLinearId || built_in == WorkDim;
}

// Takes the next of a list in which each item ends with a comma.
std::string_view take_item(std::string_view& list) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    return item;
}

std::string vector_hint(uint32_t word) {
    constexpr const char* names[] = {"char", "short", "int", "long", "half", "float", "double"};
    check((word & 0xffff) < std::size(names), "a vector hint names no type");
    return names[word & 0xffff] + (word >> 16 > 1 ? std::to_string(word >> 16) : "");
}

class Describer {
public:
    Describer(Binary& binary, const Types& types) : binary_(binary), types_(types) {
        for (uint32_t at = Binary::first; at < binary.first_function();) {
            const Instruction inst = binary.visit(at);
            at = inst.next;
            if (inst.op == OpExecutionMode) modes_.emplace(inst[0], inst);
            if (inst.op == OpString) strings_.insert(inst.text(0));
        }
    }

    KernelInfo describe(const EntryPoint& entry_point) {
        KernelInfo info{.name = std::string(entry_point.name), .constant_bytes = sizeof(GridConstants)};
        std::string_view type_names = note("kernel_arg_type." + info.name + ".");
        std::string_view qualifiers = note("kernel_arg_type_qual." + info.name + ".");
        for (const Id id : summary(entry_point.function).parameters) {
            Argument argument = describe_argument(binary_.visit(binary_.position(id)), take_item(qualifiers));
            argument.type_name = take_item(type_names);
            info.sees_group |= argument.kind == Kind::local;
            lay_out(argument, info);
            info.arguments.push_back(std::move(argument));
        }
        binary_.leave();
        if (info.constant_bytes > limits::constant_bytes)
            past_limit("the size of the arguments of " + info.name + " in bytes",
                       limits::constant_bytes - sizeof(GridConstants));
        for (auto [mode, end] = modes_.equal_range(entry_point.function); mode != end; ++mode)
            add_mode(mode->second, info);
        add_callees(entry_point.function, info);
        return info;
    }

private:
    // The translator keeps what SPIR-V cannot say in strings, after a prefix.
    std::string_view note(const std::string& prefix) const {
        const auto found = strings_.lower_bound(prefix);
        return found != strings_.end() && found->starts_with(prefix) ? found->substr(prefix.size()) : "";
    }

    uint32_t pointee_size(Id pointer_type) const { return types_[types_[pointer_type].pointee].natural_size; }

    void note_operand(Id id, Summary& summary) const {
        if (binary_.position(id) == 0 || binary_.position(id) >= binary_.first_function()) return;
        const Decorations& decorations = binary_.decorations(id);
        const Instruction global = binary_.definition(id);
        if (decorations.has(Decorations::built_in)) {
            summary.sees_group |= !is_grid_built_in(static_cast<spv::BuiltIn>(decorations[Decorations::built_in]));
        } else if (global.op == OpVariable && global.as<spv::StorageClass>(0) == spv::StorageClass::Workgroup) {
            summary.local_variables.push_back(id);
        } else if (global.op == OpVariable && global.as<spv::StorageClass>(0) == spv::StorageClass::UniformConstant) {
            if (global.size() < 2) throw Error("the constant " + std::string(decorations.name) + " is not defined");
        } else if (global.op == OpSpecConstantOp) {
            summary.sees_group |= types_[global.type].storage == spv::StorageClass::Workgroup;
        }
    }

    const Summary& summary(Id function) {
        const auto [place, is_new] = summaries_.try_emplace(function);
        Summary& summary = place->second;
        if (!is_new) return summary;
        Instruction inst = binary_.definition(function);
        check(inst.op == OpFunction, "what is called is not a function");
        while ((inst = binary_.visit(inst.next)).op != OpFunctionEnd) {
            if (inst.op == OpFunctionParameter) summary.parameters.push_back(inst.result);
            if (inst.op == OpFunctionCall) summary.callees.push_back(inst[0]);
            if (inst.op == OpVariable) summary.private_bytes += pointee_size(inst.type);
            summary.has_body |= inst.op == OpLabel;
            summary.sees_group |= is_cooperative(inst.op);
            for (const Id operand : inst.without_literals()) note_operand(operand, summary);
        }
        binary_.leave();
        return summary;
    }

    void add_callees(Id entry_point, KernelInfo& info) {
        std::set<Id> seen{entry_point};
        for (std::vector<Id> work{entry_point}; !work.empty();) {
            const std::string_view name = binary_.decorations(work.back()).name;
            const Summary& function = summary(work.back());
            work.pop_back();
            if (!function.has_body && !is_built_in_function(name))
                throw Error("kernel " + info.name + " calls " + std::string(name) + ", which is not defined");
            info.private_bytes += function.private_bytes;
            info.sees_group |= function.sees_group || !function.local_variables.empty();
            for (const Id variable : function.local_variables) {
                if (seen.insert(variable).second) info.local_bytes += pointee_size(binary_.definition(variable).type);
            }
            std::ranges::copy_if(function.callees, std::back_inserter(work),
                                 [&](Id id) { return seen.insert(id).second; });
        }
    }

    static void add_mode(const Instruction& mode, KernelInfo& info) {
        using enum spv::ExecutionMode;
        switch (mode.as<spv::ExecutionMode>(1)) {
        case LocalSize: info.required_size = {mode[2], mode[3], mode[4]}; break;
        case LocalSizeHint: info.size_hint = {mode[2], mode[3], mode[4]}; break;
        case VecTypeHint: info.vector_hint = vector_hint(mode[2]); break;
        default: break;
        }
    }

    static Kind pointer_kind(spv::StorageClass storage) {
        switch (storage) {
        case spv::StorageClass::CrossWorkgroup: return Kind::global;
        case spv::StorageClass::UniformConstant: return Kind::constant;
        case spv::StorageClass::Workgroup: return Kind::local;
        default: unsupported("an argument that points to the storage class " + name_of(storage));
        }
    }

    Argument describe_argument(const Instruction& parameter, std::string_view qualifiers) const {
        const DataType& type = types_[parameter.type];
        const Decorations& decorations = binary_.decorations(parameter.result);
        const Instruction declaration = binary_.definition(parameter.type);
        Argument argument{.size = type.natural_size, .name = std::string(decorations.name)};
        argument.is_word = declaration.op == OpTypeInt && argument.size >= 4;
        const auto says = [&](const char* word) { return qualifiers.find(word) != std::string_view::npos; };
        if (type.kind == DataType::pointer && decorations.has(Attribute::ByVal)) {
            argument.size = pointee_size(parameter.type);
        } else if (type.kind == DataType::pointer) {
            argument.kind = pointer_kind(type.storage);
            argument.is_const = says("const") || argument.kind == Kind::constant;
            argument.is_restrict = says("restrict") || decorations.has(Attribute::NoAlias);
            argument.is_volatile = says("volatile") || decorations.has(Decorations::volatile_);
            if (argument.kind == Kind::local) argument.size = 0;
        } else if (declaration.op == OpTypeImage) {
            argument.kind = Kind::image;
            check(declaration[7] <= 2, "an image's access does not exist");
            argument.access = static_cast<Argument::Access>(declaration[7] + 1);
        } else if (declaration.op == OpTypeSampler) {
            argument.kind = Kind::sampler;
        } else if (argument.size == 0) {
            unsupported("an argument of type " + name_of(declaration.op));
        }
        return argument;
    }

    static void lay_out(Argument& argument, KernelInfo& info) {
        if (argument.kind == Kind::global || argument.kind == Kind::constant || argument.kind == Kind::image)
            argument.slot = info.slots++;
        if (argument.size == 0) return;
        const uint32_t alignment = std::min(argument.size & -argument.size, 8U);
        argument.offset = saturate((uint64_t{info.constant_bytes} + alignment - 1) & -uint64_t{alignment});
        info.constant_bytes = saturate(uint64_t{argument.offset} + argument.size);
    }

    Binary& binary_;
    const Types& types_;
    std::multimap<Id, Instruction> modes_;
    std::set<std::string_view> strings_;
    std::map<Id, Summary> summaries_;
};

}  // namespace

std::vector<KernelInfo> describe_kernels(Binary& binary, const Types& types, std::span<const EntryPoint> entry_points) {
    Describer describer(binary, types);
    std::vector<KernelInfo> kernels;
    for (const EntryPoint& entry_point : entry_points) kernels.push_back(describer.describe(entry_point));
    return kernels;
}

}  // namespace heddle::spirv
