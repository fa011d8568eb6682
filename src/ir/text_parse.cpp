// The parser reads a statement a line and knows only the syntax. It leaves types and arities to the validator.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "ir/builder.h"
#include "ir/error.h"
#include "ir/text.h"
#include "ir/text_syntax.h"
#include "ir/validate.h"

namespace heddle {
namespace {

using namespace text;

template <class Meaning>
using Names = std::map<std::string_view, Meaning>;

template <class Meaning>
Meaning look_up(const Names<Meaning>& names, std::string_view name) {
    const auto found = names.find(name);
    if (found == names.end()) throw Error(shown(name) + " is not defined");
    return found->second;
}

void check_limit(uint64_t amount, uint32_t limit, std::string_view what) {
    if (amount > limit) throw Error(fmt::format("the limit on {} is {}", what, limit));
}

// These would let a text claim what only a pass can prove, or reach what only a back end can run.
[[noreturn]] void refuse_internal(std::string_view word) {
    throw Error(shown(word) + " is only for the compiler's later stages");
}

Op operation_named(std::string_view name) {
    const OpInfo* row = std::ranges::find(property::table, name, &OpInfo::name);
    if (row == std::end(property::table)) throw Error("expected an operation, not " + shown(name));
    const auto op = static_cast<Op>(row - std::begin(property::table));
    if (row->signature == Signature::machine || op == Op::each || op == Op::any || op == Op::is_item ||
        op == Op::is_active || op == Op::call)
        refuse_internal(name);
    const bool unwritten =
        op == Op::nop || is_leaf(op) || op == Op::else_ || op == Op::end || op == Op::phi || op == Op::operands;
    if (unwritten) throw Error(shown(name) + " is never a statement");
    return op;
}

// What comes before the code.
class Declarations {
public:
    Program header;  // without instructions
    Names<MemoryId> memory_names;

    // False if the line is no declaration.
    bool read(Tokens& in) {
        if (in.accept("kernel")) {
            interface_.name = in.string();
        } else if (in.accept("group")) {
            read_group(in);
        } else if (in.accept("subgroup")) {
            header.subgroup_size = in.number();
            if (!std::has_single_bit(header.subgroup_size)) throw Error("a subgroup's size is a power of two");
            check_limit(header.subgroup_size, limits::subgroup_size, "work-items in a subgroup");
        } else if (in.accept("string")) {
            in.expect(std::to_string(header.strings.size()));
            header.strings.push_back(in.string());
        } else if (in.accept("sampler")) {
            read_sampler(in);
        } else if (in.accept("slot")) {
            read_binding(in);
        } else if (in.accept("parameter")) {
            read_parameter(in);
        } else if (in.starts_with('@')) {
            read_memory(in);
        } else {
            return false;
        }
        return true;
    }

    Interface interface(const Program& program) && {
        interface_.bindings = default_bindings(program);
        interface_.bindings.resize(std::max<size_t>(interface_.bindings.size(), slots_));
        for (auto& [slot, binding] : bindings_) interface_.bindings[slot] = std::move(binding);
        return std::move(interface_);
    }

private:
    void read_group(Tokens& in) {
        uint64_t items = 1;
        for (unsigned axis = 0; axis < 3; ++axis) {
            items *= header.group_size[axis] = axis != 0 && in.peek().empty() ? 1 : in.number();
            if (items == 0) throw Error("a group cannot be empty");
            check_limit(items, limits::group_size, "work-items in a group");
        }
    }

    uint32_t read_slot(Tokens& in) {
        const uint32_t slot = in.number();
        check_limit(slot + 1ULL, limits::memories, "slots");
        slots_ = std::max(slots_, slot + 1);
        return slot;
    }

    void read_binding(Tokens& in) {
        const uint32_t slot = read_slot(in);
        Binding binding{.name = in.string(), .binding = slot};
        if (in.key("set")) binding.set = in.number();
        if (in.key("binding")) binding.binding = in.number();
        if (in.key("element")) binding.array_element = in.number();
        if (in.key("type")) binding.element = in.type();
        binding.is_signed = in.accept("signed");
        binding.written = in.accept("written");
        if (!bindings_.emplace(slot, std::move(binding)).second)
            throw Error(fmt::format("slot {} is described twice", slot));
    }

    void read_parameter(Tokens& in) {
        Parameter parameter{.name = in.string(), .type = in.type()};
        if (in.key("offset")) parameter.offset = in.number();
        if (in.key("slot")) parameter.slot = static_cast<int32_t>(read_slot(in));
        parameter.is_signed = in.accept("signed");
        const uint32_t room = parameter.slot < 0 ? limits::constant_bytes : limits::buffer_bytes;
        check_limit(uint64_t{parameter.offset} + byte_width(parameter.type), room, "the end of this parameter");
        interface_.parameters.push_back(std::move(parameter));
    }

    void read_sampler(Tokens& in) {
        in.expect(std::to_string(header.samplers.size()));
        auto& [slot, fixed] = header.samplers.emplace_back();
        if (in.key("slot")) {
            slot = static_cast<int32_t>(read_slot(in));
            return;
        }
        fixed.magnify = fixed.minify = static_cast<Filter>(in.choice(filter_names));
        fixed.addressing.fill(static_cast<Addressing>(in.choice(addressing_names)));
        fixed.normalized = in.accept("normalized");
    }

    void read_size(Tokens& in, Memory& memory) {
        if (!in.key("size")) in.unexpected("size=");
        memory.size = in.number();
        if (memory.space == Space::constants) check_limit(memory.size, limits::constant_bytes, "bytes of constants");
        if (memory.space == Space::shared)
            check_limit(shared_bytes_ += memory.size, limits::shared_bytes, "bytes of shared memory");
        if (memory.space == Space::private_)
            check_limit(private_bytes_ += memory.size, limits::private_bytes, "bytes of private memory");
    }

    void read_memory(Tokens& in) {
        const std::string_view name = in.name('@');
        std::vector<Memory>& memories = header.memories;
        check_limit(memories.size() + 1, limits::memories, "memories");
        if (!memory_names.emplace(name, memories.size()).second) throw Error(shown(name) + " is defined twice");
        in.expect("=");
        Memory& memory = memories.emplace_back(Memory{.space = static_cast<Space>(in.choice(space_names))});
        memory.invariant = is_read_only(memory.space);
        memory.name = name;
        if (has_slot(memory.space)) {
            if (!in.key("slot")) in.unexpected("slot=");
            memory.slot = read_slot(in);
            if (memory.space == Space::buffer && in.key("image"))
                memory.shape = static_cast<ImageShape>(in.choice(shape_names));
            memory.disjoint = memory.space == Space::buffer && in.accept("disjoint");
        } else if (memory.space == Space::table) {
            if (!in.key("data")) in.unexpected("data=");
            memory.data = in.hex_bytes();
            check_limit(memory.data.size(), limits::buffer_bytes, "bytes in a table");
            memory.size = static_cast<uint32_t>(memory.data.size());
        } else if (memory.space != Space::raw) {
            read_size(in, memory);
        }
        if (in.peek() == "invariant") refuse_internal(in.peek());
    }

    Interface interface_;
    std::map<uint32_t, Binding> bindings_;
    uint32_t slots_ = 0;
    uint64_t shared_bytes_ = 0, private_bytes_ = 0;
};

class Code {
public:
    explicit Code(const Declarations& declared)
        : b_(declared.header, Builder::Mode::verbatim), memories_(declared.memory_names) {}

    Value size() const { return b_.program().size(); }

    void read(Tokens& in) {
        if (in.accept("}")) return in.accept("else") ? begin_else(in) : end();
        if (in.accept("line")) return b_.set_line(in.number());
        if (!b_.reachable() || (!open_.empty() && open_.back().repeats)) throw Error("this statement is unreachable");
        std::vector<Definition> results;
        if (in.starts_with('%')) {
            do results.push_back(read_definition(in));
            while (in.accept(","));
            in.expect("=");
        }
        const std::string_view word = in.take(), name = word.substr(0, word.find('.'));
        const Op op = name == "yield" ? Op::break_ : operation_named(name);
        const bool numbered = is_numbered(op);
        if (numbered == (name == word))
            throw Error(shown(name) + (numbered ? " needs a number after a dot" : " takes no number"));
        if (is_construct(op)) return begin(in, op, std::move(results));
        if (op == Op::break_ || op == Op::repeat) {
            jump(in, name);
            return define(results, {});
        }
        Inst inst{.op = op, .type = results.empty() ? Type::none : results[0].type};
        if (numbered) inst.imm = Tokens(word.substr(name.size() + 1)).number();
        const Value value = read_instruction(in, inst);
        define(results, {&value, b_.type(value) == Type::none ? 0U : 1U});
    }

    Program finish() {
        if (!open_.empty()) throw Error("a construct is not closed");
        return b_.finish();
    }

private:
    struct Definition {
        std::string_view name;
        Type type = Type::none;  // if it is stated
    };

    struct Construct {
        Op op = Op::block;  // else_ in the second arm of an if
        Label label{};
        std::string_view label_name{};
        std::vector<Definition> results{};
        bool repeats = false;
        std::vector<Value> repeated{};
    };

    static Definition read_definition(Tokens& in) {
        const std::string_view name = in.name('%');
        return {name, in.accept(":") ? in.type() : Type::none};
    }

    // A name is free again once its value is out of sight.
    void define(const std::vector<Definition>& definitions, Values values) {
        if (!definitions.empty() && definitions.size() != values.size()) {
            throw Error(fmt::format("there are {} names for {} values", definitions.size(), values.size()));
        }
        for (size_t i = 0; i < definitions.size(); ++i) {
            const auto [name, type] = definitions[i];
            Value& value = values_[name];
            if (value != 0 && b_.visible(value)) throw Error(shown(name) + " is defined twice");
            value = values[i];
            if (type == Type::none || type == b_.type(value)) continue;
            throw Error(fmt::format("{} is {}, not {}", shown(name), type_name(b_.type(value)), type_name(type)));
        }
    }

    Value read_operand(Tokens& in, Type before = Type::none) {
        if (in.starts_with('%')) return look_up(values_, in.name('%'));
        if (in.peek().empty()) in.unexpected("an operand");
        const std::string_view word = in.take();
        if (word == "true" || word == "false") return b_.boolean(word == "true");
        const Type type = in.accept(":") ? in.type() : implied_type(word, before);
        if (word == "undef") return b_.undef(type);
        const std::optional<uint64_t> bits = read_number(type, word);
        if (!bits) throw Error(fmt::format("{} is not a constant of type {}", shown(word), type_name(type)));
        return b_.constant(type, *bits);
    }

    // False if the address is an offset alone.
    bool read_address(Tokens& in, Inst& inst) {
        inst.memory = look_up(memories_, in.name('@'));
        in.expect("[");
        Tokens ahead = in;
        ahead.take();
        const bool indexed = in.starts_with('%') || ahead.peek() != "]";
        inst.args[0] = indexed ? read_operand(in) : b_.i32(0);
        const uint32_t scale = in.accept("*") ? in.number() : 1;
        inst.imm = Inst::pair(!indexed || in.accept("+") ? in.number() : 0, scale);
        in.expect("]");
        return indexed;
    }

    void read_operands(Tokens& in, Inst& inst, unsigned first) {
        for (unsigned i = first; i < info(inst.op).operands; ++i) {
            if (i != 0) in.expect(",");
            inst.args[i] = read_operand(in, i == first ? Type::none : b_.type(inst.args[i - 1]));
        }
    }

    void read_access(Tokens& in, Inst& inst) {
        const bool indexed = read_address(in, inst);
        read_operands(in, inst, 2);
        inst.args[1] = in.accept("if") ? read_operand(in) : b_.boolean(true);
        inst.bytes = static_cast<uint8_t>(byte_width(inst.op == Op::load ? inst.type : b_.type(inst.args[2])));
        if (!indexed) inst.imm = Inst::pair(inst.offset(), inst.bytes);
    }

    void read_chained(Tokens& in, Inst& inst) {
        const bool of_image = is_image_operation(inst.op);
        if (of_image) inst.memory = look_up(memories_, in.name('@'));
        if (takes_sampler(inst.op)) {
            if (!in.key("sampler")) in.unexpected("sampler=");
            inst.imm = Inst::pair(inst.low(), in.number());
        }
        if (of_image) in.expect(",");
        inst.args[0] = b_.chain(read_list(in));
    }

    std::vector<Value> read_list(Tokens& in) {
        std::vector<Value> values;
        if (!in.peek().empty()) {
            do values.push_back(read_operand(in));
            while (in.accept(","));
        }
        return values;
    }

    Type result_type(const Inst& inst) const {
        const Signature signature = info(inst.op).signature;
        const bool loads = inst.op == Op::load || inst.op == Op::image_load || takes_sampler(inst.op);
        if (loads || (signature >= Signature::extend && signature <= Signature::same_width)) {
            if (inst.type != Type::none) return inst.type;
            throw Error(fmt::format("{} needs its result's type, as in %x:i32", info(inst.op).name));
        }
        if (signature == Signature::id || inst.op == Op::buffer_size || inst.op == Op::ballot) return Type::i32;
        if (is_comparison(inst.op) || inst.op == Op::print) return Type::b1;
        if (inst.op == Op::clock) return Type::i64;
        if (is_atomic(inst.op)) return b_.type(inst.args[2]);
        return has(inst.op, property::effect) ? Type::none : b_.type(inst.args[inst.op == Op::select ? 1 : 0]);
    }

    Value read_instruction(Tokens& in, Inst inst) {
        if (inst.op == Op::buffer_size) inst.imm = look_up(memories_, in.name('@'));
        if (info(inst.op).imm == Imm::reduction)
            inst.imm = Inst::pair(inst.low(), static_cast<uint32_t>(operation_named(in.take())));
        if (has(inst.op, property::chained)) {
            read_chained(in, inst);
        } else {
            is_access(inst.op) ? read_access(in, inst) : read_operands(in, inst, 0);
        }
        inst.type = result_type(inst);
        if (in.accept(flag_names[0])) inst.flags |= flag::relaxed;
        if (in.accept(flag_names[1])) inst.flags |= flag::volatile_;
        if (in.accept(flag_names[6])) inst.flags |= flag::volatile_ | flag::atomic;
        if (in.peek() == "bytes" || std::ranges::count(std::span(flag_names).subspan(2), in.peek()) != 0)
            refuse_internal(in.peek());
        return b_.append(inst);
    }

    Label begin_loop(Tokens& in) {
        std::vector<Definition> parameters;
        std::vector<Value> values;
        if (in.accept("(")) {
            do {
                parameters.push_back(read_definition(in));
                in.expect("=");
                values.push_back(read_operand(in));
            } while (in.accept(","));
            in.expect(")");
        }
        const Label loop = b_.begin_loop(values);
        for (unsigned i = 0; i < values.size(); ++i) values[i] = b_.parameter(loop, i);
        define(parameters, values);
        return loop;
    }

    void begin(Tokens& in, Op op, std::vector<Definition> results) {
        check_limit(open_.size() + 1, limits::nesting, "nesting");
        const std::string_view name = in.starts_with('$') ? in.name('$') : "";
        const Label label = op == Op::loop  ? begin_loop(in)
                            : op == Op::if_ ? b_.begin_if(read_operand(in))
                                            : b_.begin_block();
        in.expect("{");
        if (!name.empty() && !labels_.emplace(name, label).second) throw Error(shown(name) + " is defined twice");
        open_.push_back({.op = op, .label = label, .label_name = name, .results = std::move(results)});
    }

    void begin_else(Tokens& in) {
        if (open_.empty() || open_.back().op != Op::if_) throw Error("this else has no if");
        in.expect("{");
        open_.back().op = Op::else_;
        b_.begin_else();
    }

    void end() {
        if (open_.empty()) throw Error("this } closes nothing");
        define(open_.back().results, b_.end(open_.back().repeated));
        labels_.erase(open_.back().label_name);
        open_.pop_back();
    }

    void jump(Tokens& in, std::string_view word) {
        if (open_.empty() || (word != "break" && (word == "repeat") != (open_.back().op == Op::loop))) {
            throw Error(word == "repeat" ? "repeat belongs at the very end of a loop"
                                         : shown(word) + " has no construct that it can leave");
        }
        const Label label = word == "break" ? look_up(labels_, in.name('$')) : open_.back().label;
        std::vector<Value> values = read_list(in);
        if (word != "repeat") return b_.break_to(label, values);
        open_.back().repeats = true;
        open_.back().repeated = std::move(values);
    }

    Builder b_;
    const Names<MemoryId>& memories_;
    Names<Value> values_;
    Names<Label> labels_;
    std::vector<Construct> open_;
};

class Parser {
public:
    uint32_t line() const { return line_; }

    Module read(std::string_view text) {
        while (!text.empty()) {
            const size_t length = std::min(text.find('\n'), text.size());
            ++line_;
            read_line(Tokens(text.substr(0, length)));
            text.remove_prefix(std::min(length + 1, text.size()));
        }
        if (!has_header_) read_header(Tokens(""));
        Program program = code().finish();
        if (const std::optional<Violation> violation = find_violation(program)) {
            line_ = violation->at == 0 ? 1 : line_of_[violation->at];
            throw Error(fmt::format("bad {}: {}", info(program[violation->at].op).name, violation->reason));
        }
        return {std::move(declared_).interface(program), std::move(program)};
    }

private:
    Code& code() { return code_ ? *code_ : code_.emplace(declared_); }

    void read_header(Tokens in) {
        if (!in.accept(magic)) throw Error(fmt::format("IR text starts with \"{} {}\"", magic, version));
        if (!in.accept(version)) in.unexpected(fmt::format("version {}", version));
        in.expect_end();
        has_header_ = true;
    }

    void read_line(Tokens in) {
        if (in.peek().empty()) return;
        if (!has_header_) return read_header(in);
        if (declared_.read(in)) {
            if (code_) throw Error("declarations come before the code");
        } else {
            code().read(in);
            line_of_.resize(code().size(), line_);
        }
        in.expect_end();
    }

    Declarations declared_;
    std::optional<Code> code_;
    std::vector<uint32_t> line_of_;  // in the text, for each instruction
    uint32_t line_ = 0;
    bool has_header_ = false;
};

}  // namespace

Module parse(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    Parser parser;
    try {
        return parser.read(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    } catch (const Error& error) {
        throw Error(fmt::format("line {}: {}", std::max(parser.line(), 1U), error.what()));
    }
}

}  // namespace heddle
