// Appends instructions to a program, folding constants and merging common subexpressions as it goes.
#pragma once
#include <span>
#include <vector>

#include "ir/program.h"

namespace heddle {

using Values = std::span<const Value>;

// Names an open construct.
enum class Label : uint32_t {};

// The place of an access: byte index * scale + offset of a memory.
struct Address {
    MemoryId memory = 0;
    Value index = 0;  // 0 stands for index zero
    uint32_t scale = 1;
    uint32_t offset = 0;
};

// Code after a jump, or in the dead arm of a constant `if`, is unreachable. It may be built like any other: the builder
// drops it and hands out undefs. Throws Error when a program passes one of the limits.
class Builder {
public:
    // A verbatim builder neither folds nor merges, so that a parser or a test gets the program that it wrote.
    enum class Mode : uint8_t { simplify, verbatim };

    explicit Builder(Extent group_size = {1, 1, 1}, Mode mode = Mode::simplify);
    // Starts with the declarations of `like`, and room for as many instructions.
    explicit Builder(const Program& like, Mode mode = Mode::simplify);

    Program finish();

    const Program& program() const { return program_; }
    const Inst& operator[](Value v) const { return program_[v]; }  // until the next append
    Type type(Value v) const { return program_[v].type; }
    bool reachable() const { return reachable_; }
    bool visible(Value v) const;
    void set_line(uint32_t line) { line_ = line; }
    void set_group_size(Extent size) { program_.group_size = size; }  // before any id is appended
    void set_subgroup_size(uint32_t size) { program_.subgroup_size = size; }
    uint32_t add_string(std::string_view text);
    uint32_t add_sampler(const SamplerSource& source);
    MemoryId add_memory(Memory memory);
    Memory& memory(MemoryId id) { return program_.memories[id]; }

    // Any instruction but those of structure.
    Value append(Inst inst);
    Value chain(Values values);  // the operand of an operation with property::chained

    Value constant(Type type, uint64_t bits);  // cut to the type's width
    Value i32(uint32_t n) { return constant(Type::i32, n); }
    Value boolean(bool b) { return constant(Type::b1, b ? 1 : 0); }
    Value floating(Type type, double value);
    Value lanes(Type type, const Lanes& table);
    Value undef(Type type) { return append({.op = Op::undef, .type = type}); }
    Value id(Op op, unsigned axis = 0) { return append({.op = op, .type = Type::i32, .imm = axis}); }

    // An operation whose type follows from its operands.
    Value op(Op op, Value a, Value b = 0, Value c = 0, uint8_t flags = 0);
    // The same, with a constant of a's type as the second operand.
    Value op_imm(Op op, Value a, uint64_t bits) { return this->op(op, a, constant(type(a), bits)); }
    Value convert(Op op, Type to, Value a) { return append({.op = op, .type = to, .args = {a}}); }
    Value select(Value condition, Value a, Value b) { return op(Op::select, condition, a, b); }
    Value invert(Value a) { return op_imm(Op::xor_, a, ~0ULL); }

    Value var(Value initial) { return op(Op::var, initial); }
    Value get(Value var) { return op(Op::get, var); }
    void set(Value var, Value value) { append({.op = Op::set, .args = {var, value}}); }

    Value load(Type type, Address at, uint8_t flags = 0) { return access(Op::load, type, at, 0, 0, flags); }
    void store(Address at, Value value, uint8_t flags = 0) { access(Op::store, type(value), at, value, 0, flags); }
    Value atomic(Op op, Address at, Value value, Value expected = 0) {
        return access(op, type(value), at, value, expected, 0);
    }
    void barrier() { append({.op = Op::barrier}); }
    void fence() { append({.op = Op::fence}); }
    Value clock() { return append({.op = Op::clock, .type = Type::i64}); }
    // A vector is passed as its scalars, and a string as the i32 that add_string gave. See runtime/print_format.h.
    Value print(std::string_view format, Values values) {
        return append({.op = Op::print, .type = Type::b1, .args = {chain(values)}, .imm = add_string(format)});
    }

    // A region that reaches begin_else or end breaks to its own construct with `values`; a loop's repeats with them.
    // An `if` without results needs no begin_else.
    Label begin_block();
    Label begin_each();
    Label begin_if(Value condition, uint8_t flags = 0);
    void begin_else(Values values = {});
    Label begin_loop(Values initial = {});
    Value parameter(Label loop, unsigned position) const;
    void break_to(Label label, Values values = {});
    void break_if(Value condition, Label label, Values values = {});
    // Gives the construct's results, until the next end. There are none if nothing breaks to it.
    Values end(Values values = {});

private:
    struct Frame {
        Op kind = Op::block;
        Value opener = 0;  // 0 if the construct is unreachable
        uint32_t region = 0;
        uint32_t breaks = 0;   // that arrive at its end
        Value last_break = 0;  // the latest of them; each names the one before in args[2]
        Value repeat = 0;
        bool else_is_live = false;  // of an `if` that became a block
        bool awaits_else = false;
        std::vector<Value> parameters{};
    };

    Value access(Op op, Type type, Address at, Value value, Value expected, uint8_t flags);
    Value push(const Inst& inst);
    Value push_list(Op op, Values values, Value construct);
    Value merge(const Inst& inst, uint32_t since);
    uint32_t& find_entry(const Inst& inst, uint32_t scattered);
    void grow_table();
    void note_write(const Inst& inst);
    uint32_t& last_write(MemoryId memory);
    Label open(Op kind, Value opener);
    void open_region(Frame& frame);
    void close_if_early(Frame& frame);
    void fall_through(Frame& frame, Values values);
    bool dissolve(Frame& frame);
    bool make_selects(Frame& frame);
    void make_results(const Frame& frame);

    Program program_;
    Mode mode_;
    bool reachable_ = true;
    uint32_t line_ = 0;
    std::vector<Frame> frames_;
    std::vector<Value> results_;

    // A region that was dissolved links to the one that took its instructions; an open one links to itself.
    static constexpr uint32_t closed = ~0U;
    mutable std::vector<uint32_t> region_links_{0};
    std::vector<uint32_t> region_of_{0};
    uint32_t region_ = 0;

    // Open addressing over instructions. A load merges only with one made since its memory was last written.
    std::vector<uint32_t> table_;
    uint32_t table_used_ = 0;
    std::vector<uint32_t> last_write_;
    uint32_t last_aliased_write_ = 0, last_clobber_ = 0;
};

}  // namespace heddle
