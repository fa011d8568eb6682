#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "ir/text.h"
#include "ir/text_syntax.h"

namespace heddle {
namespace {

using namespace text;

// Deeper code is indented no further, so that the text grows linearly.
constexpr size_t deepest_indent = 24;

bool is_unprinted(Op op) { return op == Op::nop || is_leaf(op) || op == Op::phi || op == Op::operands; }

std::string binding_line(size_t slot, const Binding& binding) {
    std::string line =
        fmt::format("slot {} {} set={} binding={}", slot, quote(binding.name), binding.set, binding.binding);
    if (binding.array_element != 0) line += fmt::format(" element={}", binding.array_element);
    if (binding.element != Type::none) line += fmt::format(" type={}", type_name(binding.element));
    if (binding.is_signed) line += " signed";
    return line + (binding.written ? " written\n" : "\n");
}

std::string parameter_line(const Parameter& parameter) {
    std::string line =
        fmt::format("parameter {} {} offset={}", quote(parameter.name), type_name(parameter.type), parameter.offset);
    if (parameter.slot >= 0) line += fmt::format(" slot={}", parameter.slot);
    return line + (parameter.is_signed ? " signed\n" : "\n");
}

std::string memory_line(size_t id, const Memory& memory) {
    std::string line = fmt::format("@{} = {}", id, space_names[static_cast<size_t>(memory.space)]);
    if (has_slot(memory.space)) {
        line += fmt::format(" slot={}", memory.slot);
    } else if (memory.space == Space::table) {
        line += fmt::format(" data={:02x}", fmt::join(memory.data, ""));
    } else if (memory.space != Space::raw) {
        line += fmt::format(" size={}", memory.size);
    }
    if (memory.shape != ImageShape::none)
        line += fmt::format(" image={}", shape_names[static_cast<size_t>(memory.shape)]);
    if (memory.disjoint && memory.space == Space::buffer) line += " disjoint";
    return line + (memory.invariant && !is_read_only(memory.space) ? " invariant\n" : "\n");
}

std::string sampler_line(size_t id, const SamplerSource& source) {
    if (source.slot >= 0) return fmt::format("sampler {} slot={}\n", id, source.slot);
    const Sampler& fixed = source.fixed;
    return fmt::format("sampler {} {} {}{}\n", id, filter_names[static_cast<size_t>(fixed.magnify)],
                       addressing_names[static_cast<size_t>(fixed.addressing[0])],
                       fixed.normalized ? " normalized" : "");
}

std::string declarations(const Program& program, const Interface& interface) {
    std::string out = fmt::format("{} {}\n", magic, version);
    if (interface.name != Interface{}.name) out += fmt::format("kernel {}\n", quote(interface.name));
    out += fmt::format("group {}\n", fmt::join(program.group_size, " "));
    if (program.subgroup_size != 1) out += fmt::format("subgroup {}\n", program.subgroup_size);
    const std::vector<Binding> defaults = default_bindings(program);
    for (size_t slot = 0; slot < interface.bindings.size(); ++slot) {
        const std::string line = binding_line(slot, interface.bindings[slot]);
        if (slot >= defaults.size() || line != binding_line(slot, defaults[slot])) out += line;
    }
    for (const Parameter& parameter : interface.parameters) out += parameter_line(parameter);
    for (size_t id = 0; id < program.memories.size(); ++id) out += memory_line(id, program.memories[id]);
    for (size_t id = 0; id < program.samplers.size(); ++id) out += sampler_line(id, program.samplers[id]);
    for (size_t id = 0; id < program.strings.size(); ++id)
        out += fmt::format("string {} {}\n", id, quote(program.strings[id]));
    return out + '\n';
}

class Printer {
public:
    explicit Printer(const Program& program)
        : program_(program), names_(number_values(program)), labels_(program.size()) {
        find_labels();
    }

    std::string code() && {
        for (Value v = 1; v < program_.size(); ++v) {
            if (!is_unprinted(program_[v].op)) statement(v);
        }
        return std::move(out_);
    }

private:
    // A break that is directly inside its construct is a `yield`, and needs no label.
    bool is_yield(Value v) const {
        const Value opener = program_[v].construct();
        return program_[v].op == Op::break_ && !open_.empty() && open_.back() == opener &&
               program_[opener].op != Op::loop;
    }

    void track_nesting(Value v) {
        if (is_construct(program_[v].op)) open_.push_back(v);
        if (program_[v].op == Op::end && !open_.empty()) open_.pop_back();
    }

    void find_labels() {
        for (Value v = 1; v < program_.size(); ++v) {
            track_nesting(v);
            if (program_[v].op == Op::break_ && !is_yield(v)) labels_[program_[v].construct()] = 1;
        }
        uint32_t count = 0;
        for (uint32_t& label : labels_) label = label != 0 ? ++count : 0;
        open_.clear();
    }

    bool is_implied(Value v) const {
        return (is_yield(v) || program_[v].op == Op::repeat) && program_.operands(v).empty();
    }

    bool arm_is_empty(Value v) const {
        for (++v; v < program_.size() && is_unprinted(program_[v].op);) ++v;
        return v < program_.size() && is_implied(v);
    }

    std::string operand(Value v, Type before = Type::none) const {
        if (v == 0) return "_";
        const Inst& def = program_[v];
        if (def.op == Op::undef) return fmt::format("undef:{}", type_name(def.type));
        if (def.op != Op::constant) return fmt::format("%{}", names_[v]);
        if (def.type == Type::b1) return def.imm != 0 ? "true" : "false";
        const std::string number = spell_number(def.type, def.imm);
        return implied_type(number, before) == def.type ? number : fmt::format("{}:{}", number, type_name(def.type));
    }

    std::string operands(std::span<const Value> values, bool related) const {
        std::string list;
        for (size_t i = 0; i < values.size(); ++i) {
            list += (i == 0 ? " " : ", ") +
                    operand(values[i], i != 0 && related ? program_[values[i - 1]].type : Type::none);
        }
        return list;
    }

    std::string definition(Value v) const { return fmt::format("%{}:{}", names_[v], type_name(program_[v].type)); }

    std::string opening(Value v) const {
        const Inst& inst = program_[v];
        std::string line;
        const Value results_end = program_.after_phis(inst.end());
        for (Value phi = inst.end() + 1; phi < results_end; ++phi)
            line += definition(phi) + (phi + 1 < results_end ? ", " : " = ");
        line += info(inst.op).name;
        if (labels_[v] != 0) line += fmt::format(" ${}", labels_[v]);
        const std::span<const Value> values = program_.operands(v);
        if (inst.op != Op::loop) return line + operands(values, false) + " {";
        for (uint32_t i = 0; i < values.size(); ++i) {
            line += fmt::format("{}{} = {}", i == 0 ? " (" : ", ", definition(v + 1 + i), operand(values[i]));
        }
        return line + (values.empty() ? " {" : ") {");
    }

    std::string address(const Inst& inst) const {
        const Value index = info(inst.op).operands == 0 ? 0 : inst.args[0];
        if (program_.is_constant(index, 0) && program_[index].type == Type::i32 && inst.scale() == inst.bytes) {
            return fmt::format(" @{}[{}]", inst.memory, inst.offset());
        }
        std::string place = fmt::format(" @{}[{}", inst.memory, operand(index));
        if (inst.scale() != 1 || program_.is_constant(index)) place += fmt::format(" * {}", inst.scale());
        if (inst.offset() != 0) place += fmt::format(" + {}", inst.offset());
        return place + ']';
    }

    std::string chained_arguments(Value v) const {
        const Inst& inst = program_[v];
        std::string text = is_numbered(inst.op) ? fmt::format(".{}", inst.low()) : "";
        if (is_image_operation(inst.op)) {
            text += fmt::format(" @{}", inst.memory);
            text += takes_sampler(inst.op) ? fmt::format(" sampler={},", inst.high()) : ",";
        }
        return text + operands(program_.chain(v), false);
    }

    std::string arguments(Value v) const {
        const Inst& inst = program_[v];
        std::span<const Value> values = program_.operands(v);
        if (inst.op == Op::buffer_size) return fmt::format(" @{}", inst.imm);
        if (has(inst.op, property::chained)) return chained_arguments(v);
        if (info(inst.op).imm == Imm::reduction)
            return fmt::format(".{} {}{}", inst.low(), info(inst.combiner()).name, operands(values, true));
        if (info(inst.op).imm == Imm::none) return operands(values, true);
        if (info(inst.op).imm != Imm::address) return fmt::format(".{}{}", inst.imm, operands(values, true));
        values = values.subspan(std::min<size_t>(values.size(), is_access(inst.op) ? 2 : 1));
        const std::string list = address(inst) + (values.empty() ? "" : ",") + operands(values, true);
        return is_access(inst.op) && !program_.is_true(inst.args[1]) ? list + " if " + operand(inst.args[1]) : list;
    }

    std::string instruction(Value v) const {
        const Inst& inst = program_[v];
        std::string line = inst.type == Type::none ? "" : definition(v) + " = ";
        line += std::string(info(inst.op).name) + arguments(v);
        const Type data = inst.op == Op::store ? program_[inst.args[2]].type : inst.type;
        if (inst.bytes != (is_access(inst.op) ? byte_width(data) : 0)) line += fmt::format(" bytes={}", inst.bytes);
        for (unsigned bit = 0; bit < 8; ++bit) {
            if ((inst.flags >> bit & 1) == 0) continue;
            line += bit < std::size(flag_names) ? fmt::format(" {}", flag_names[bit]) : fmt::format(" flag{}", bit);
        }
        return line;
    }

    std::string jump(Value v) const {
        const std::string values = operands(program_.operands(v), false);
        if (program_[v].op == Op::repeat) return "repeat" + values;
        return is_yield(v) ? "yield" + values : fmt::format("break ${}{}", labels_[program_[v].construct()], values);
    }

    void write(size_t depth, const std::string& line) {
        out_.append(4 * std::min(depth, deepest_indent), ' ').append(line) += '\n';
    }

    void statement(Value v) {
        const Op op = program_[v].op;
        const size_t depth = open_.size(), outer = std::max<size_t>(depth, 1) - 1;
        if (op == Op::end) {
            write(outer, "}");
        } else if (op == Op::else_) {
            if (!arm_is_empty(v)) write(outer, "} else {");
        } else if (!is_implied(v)) {
            if (program_.lines[v] != line_) write(depth, fmt::format("line {}", line_ = program_.lines[v]));
            const bool jumps = op == Op::break_ || op == Op::repeat;
            write(depth, is_construct(op) ? opening(v) : jumps ? jump(v) : instruction(v));
        }
        track_nesting(v);
    }

    const Program& program_;
    std::vector<uint32_t> names_, labels_;
    std::vector<Value> open_;
    uint32_t line_ = 0;
    std::string out_;
};

}  // namespace

std::vector<uint32_t> number_values(const Program& program) {
    std::vector<uint32_t> names(program.size());
    uint32_t count = 0;
    for (Value v = 1; v < program.size(); ++v) {
        if (program[v].type != Type::none && (program[v].op == Op::phi || !is_unprinted(program[v].op)))
            names[v] = ++count;
    }
    return names;
}

std::string print(const Program& program, const Interface& interface) {
    return declarations(program, interface) + Printer(program).code();
}

}  // namespace heddle
