// Checks that a module is one that Heddle can run, and picks its entry point.
#include "frontend/spirv/reader.h"

#include <algorithm>

#include "frontend/spirv/translator.h"
#include "ir/error.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using spv::Capability;

constexpr Capability capabilities[] = {
    Capability::Matrix,
    Capability::Shader,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Float16,
    Capability::Float64,
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::Int64Atomics,
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat64AddEXT,
    Capability::PhysicalStorageBufferAddresses,
    Capability::UniformBufferArrayDynamicIndexing,
    Capability::StorageBufferArrayDynamicIndexing,
    Capability::ShaderNonUniform,
    Capability::UniformBufferArrayNonUniformIndexing,
    Capability::StorageBufferArrayNonUniformIndexing,
    Capability::GroupNonUniform,
    Capability::DeviceGroup,
    Capability::DerivativeControl,
    Capability::ComputeDerivativeGroupLinearNV,
};

// Capabilities and entry points come before all types.
EntryPoint read_preamble(Binary& binary, std::string_view wanted) {
    EntryPoint found;
    for (uint32_t at = Binary::first; at < binary.first_function();) {
        const Instruction inst = binary.visit(at);
        at = inst.next;
        if (inst.op == OpCapability && std::ranges::count(capabilities, inst.as<Capability>(0)) == 0) {
            binary.leave();
            unsupported("the capability " + name_of(inst.as<Capability>(0)));
        }
        if (inst.op == OpEntryPoint && inst.as<spv::ExecutionModel>(0) == spv::ExecutionModel::GLCompute &&
            found.function == 0 && (wanted.empty() || wanted == inst.text(2))) {
            found = {inst[1], inst.text(2)};
        }
        if (inst.op >= OpTypeVoid && inst.op <= OpTypeForwardPointer) break;
    }
    binary.leave();
    if (found.function == 0) {
        throw Error("the module has no compute entry point" +
                    (wanted.empty() ? "" : " named '" + std::string(wanted) + "'"));
    }
    return found;
}

template <class Read>
auto naming_the_place(Words words, const Read& read) {
    Binary binary(words);
    try {
        binary.index();
        return read(binary);
    } catch (const Error& error) {
        throw Error(error.what() + binary.place());
    }
}

}  // namespace

Module read(Words words, const ReadOptions& options) {
    return naming_the_place(words, [&](Binary& binary) {
        return Translator(binary, read_preamble(binary, options.entry_point), options).run();
    });
}

std::vector<SpecConstant> spec_constants(Words words) {
    return naming_the_place(words, [](Binary& binary) {
        std::vector<SpecConstant> constants;
        for (uint32_t at = Binary::first; at < binary.first_function();) {
            const Instruction inst = binary.visit(at);
            at = inst.next;
            const Decorations& decorations = binary.decorations(inst.result);
            if (inst.op < OpSpecConstantTrue || inst.op > OpSpecConstant || !decorations.has(Decorations::spec_id))
                continue;
            const Instruction type = binary.definition(inst.type);
            constants.push_back({std::string(decorations.name), decorations[Decorations::spec_id], scalar_type(type),
                                 type.op == OpTypeInt && type[1] != 0});
        }
        return constants;
    });
}

}  // namespace heddle::spirv
