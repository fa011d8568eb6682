// A kernel in SSA form: a flat array of instructions, and the memories that they reach.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/image.h"
#include "ir/opcodes.h"
#include "ir/type.h"

namespace heddle {

// An index into Program::insts. Instruction 0 is a nop, so 0 stands for no value.
using Value = uint32_t;
using MemoryId = uint16_t;
using Extent = std::array<uint32_t, 3>;

// A constant with a value for each 32-bit lane of the widest register.
using Lanes = std::array<uint32_t, 16>;

namespace limits {
inline constexpr uint32_t group_size = 1024;
inline constexpr uint32_t subgroup_size = 32;
inline constexpr uint32_t image_levels = 16;
inline constexpr uint32_t grid_items = (1U << 31) - (1U << 10);  // along one axis
inline constexpr uint32_t instructions = 1U << 22;
inline constexpr uint32_t nesting = 512;
inline constexpr uint32_t memories = 30000;
inline constexpr uint32_t buffer_bytes = (1U << 31) - 1;  // more of a buffer than this is out of bounds
inline constexpr uint32_t constant_bytes = 4096;
inline constexpr uint32_t shared_bytes = 1U << 20;   // in all
inline constexpr uint32_t private_bytes = 1U << 19;  // in all, for one work-item
}  // namespace limits

enum class Space : uint8_t {
    buffer,     // bound at launch
    uniform,    // bound at launch, and unchanged while it runs
    constants,  // the launch's push constants or arguments
    table,      // read-only data that is part of the program
    shared,     // one per group; starts with unspecified contents
    private_,   // one per work-item; likewise. Scale and offset are multiples of the access's width.
    raw,        // the whole address space: the index is an i64 address and nothing is checked
};

constexpr bool has_slot(Space space) { return space <= Space::uniform; }
constexpr bool is_read_only(Space space) { return space >= Space::uniform && space <= Space::table; }

struct Memory {
    Space space = Space::buffer;
    uint32_t size = 0;            // bytes, in the spaces from constants to private_
    uint32_t slot = 0;            // buffer and uniform: its place in Launch::buffers. Memories may share a slot.
    bool disjoint = false;        // buffer: it overlaps no other memory that is written
    bool invariant = false;       // nothing writes it during a launch. Builder and mark_invariant_memories set this.
    std::vector<uint8_t> data{};  // table
    ImageShape shape{};           // buffer: its bytes are an image's, which Launch::images describes
    std::string name{};           // of an array, for messages

    bool may_overlap() const { return space == Space::raw || (space == Space::buffer && !disjoint); }
};

// What a caller binds to one slot.
struct Binding {
    std::string name;
    uint32_t set = 0, binding = 0, array_element = 0;
    Type element = Type::none;  // the scalar type of its contents, if they have just one
    bool written = false;
    bool is_signed = false;  // of an integer element
};

// A scalar that a caller may set by name, such as "scale" or "origin.x".
struct Parameter {
    std::string name;
    Type type = Type::none;
    bool is_signed = false;
    int32_t slot = -1;  // of the uniform buffer that holds it, or -1 for the launch's constants
    uint32_t offset = 0;
};

// What a caller needs to know to launch a kernel. Passes don't look at it.
struct Interface {
    std::string name = "main";
    std::vector<Binding> bindings{};  // by slot
    std::vector<Parameter> parameters{};
};

namespace flag {
enum : uint8_t {
    relaxed = 1,     // a float operation that may be fused, or approximated within Vulkan's bounds
    volatile_ = 2,   // an access that is never merged, moved or dropped
    in_bounds = 4,   // an access that is proved to be in bounds wherever its mask is set
    movable = 8,     // a lowered access that cannot fault, wherever it runs and whatever its mask
    likely = 16,     // an `if` whose second arm hardly ever runs
    owned = 32,      // an atomic on memory that no other thread touches
    atomic = 64,     // a volatile load or store that takes part in no race
    unsteady = 128,  // a load that may differ from gang to gang, though its address does not
};
}

// A short run of a memory's words, all in bounds, that holds whatever an access reaches.
struct Lookup {
    static constexpr uint32_t alignment = 64, most_words = 256, farthest = 128 * alignment;
    uint16_t bits = 0;  // 0 if none is known

    static Lookup of(uint32_t first, uint32_t words) { return {static_cast<uint16_t>(first / alignment << 9 | words)}; }
    uint32_t first() const { return (bits >> 9) * alignment; }
    uint32_t words() const { return bits & 511; }
    bool operator==(const Lookup&) const = default;
};

// An access reaches `bytes` bytes at index * scale + offset, where the index is an unsigned i32 and the sum does not
// wrap. If any of them is outside the memory, it reads zero and writes nothing. Where its mask is false it writes
// nothing and gives an unspecified value. A store's type is none.
struct Inst {
    Op op = Op::nop;
    Type type = Type::none;
    uint8_t flags = 0;
    uint8_t bytes = 0;
    MemoryId memory = 0;
    Lookup lookup{};              // of a load
    std::array<Value, 4> args{};  // with property::list: where the operands start in Program::lists, and how many
    uint64_t imm = 0;

    bool operator==(const Inst&) const = default;

    uint32_t low() const { return static_cast<uint32_t>(imm); }
    uint32_t high() const { return static_cast<uint32_t>(imm >> 32); }
    static uint64_t pair(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

    uint32_t offset() const { return low(); }  // of an access
    uint32_t scale() const { return high(); }
    Value end() const { return low(); }                      // of a construct
    Value else_() const { return high(); }                   // of an if
    Value construct() const { return low(); }                // that an else, end, break, repeat or phi belongs to
    Op combiner() const { return static_cast<Op>(high()); }  // of a subgroup's reduction or scan
    uint32_t position() const { return high(); }             // of a phi among its construct's parameters or results
};
static_assert(sizeof(Inst) == 32);

// Control flow is structured. A region is a run of instructions and constructs:
//
//     block       region              end  phi...
//     if c        region else region  end  phi...
//     loop inits  phi... region       end  phi...
//
// `break` leaves any enclosing construct and gives the phis after its end their values. `repeat`, only at the very
// end of a loop's region, starts the next iteration and gives values to the phis at its head. A region ends with
// one of the two, or with a construct that nothing breaks to; only the program's own region just stops.
// A value is visible from its definition to the end of its region. Nops may stand anywhere but among phis.
struct Program {
    std::vector<Inst> insts = std::vector<Inst>(1);
    std::vector<uint32_t> lines = std::vector<uint32_t>(1);  // source line of each instruction, or 0
    std::vector<Value> lists{};
    std::vector<Memory> memories{};
    Extent group_size{1, 1, 1};
    // A power of two. A subgroup is an aligned run of this many local indices; a group's last one may be partial.
    uint32_t subgroup_size = 1;
    std::vector<Lanes> tables{};         // of Op::lanes
    std::vector<std::string> strings{};  // formats of Op::print, and what its %s prints
    std::vector<SamplerSource> samplers{};

    const Inst& operator[](Value v) const { return insts[v]; }
    Value size() const { return static_cast<Value>(insts.size()); }
    uint32_t group_items() const { return group_size[0] * group_size[1] * group_size[2]; }

    std::span<const Value> operands(Value v) const {
        const Inst& inst = insts[v];
        if (has(inst.op, property::list)) return {lists.data() + inst.args[0], inst.args[1]};
        return {inst.args.data(), info(inst.op).operands};
    }

    // The real operands of an instruction with property::chained.
    std::vector<Value> chain(Value v) const;

    // The phis that follow a loop or an end are the values from v + 1 up to, but not including, this one.
    Value after_phis(Value v) const {
        for (++v; v < size() && insts[v].op == Op::phi;) ++v;
        return v;
    }

    // The next instruction of the region that holds v.
    Value next(Value v) const { return is_construct(insts[v].op) ? after_phis(insts[v].end()) : v + 1; }

    // The breaks to a construct form a chain, from the last to the first, that ends with 0.
    Value last_break(Value construct) const { return insts[insts[construct].end()].args[0]; }
    Value earlier_break(Value jump) const { return insts[jump].args[2]; }
    Value repeat(Value loop) const { return insts[insts[loop].end()].args[1]; }  // or 0

    // The first of the phis to which a loop, break or repeat gives its operands.
    Value receiver(Value v) const {
        if (insts[v].op == Op::loop) return v + 1;
        return 1 + (insts[v].op == Op::repeat ? insts[v].construct() : insts[insts[v].construct()].end());
    }

    bool contains(Value construct, Value v) const { return v > construct && v < insts[construct].end(); }
    bool uses(Op op) const;
    bool accesses(const Inst& inst, Space space) const {
        return is_access(inst.op) && memories[inst.memory].space == space;
    }

    // The same for all memories that may overlap, and otherwise different. It is at most memories.size().
    size_t overlap_class(MemoryId memory) const { return memories[memory].may_overlap() ? memories.size() : memory; }

    bool is_constant(Value v) const { return insts[v].op == Op::constant; }
    bool is_constant(Value v, uint64_t bits) const { return is_constant(v) && insts[v].imm == bits; }
    bool is_true(Value v) const { return is_constant(v, 1); }

    // The x of which v is `not x`, or 0.
    Value inverse_of(Value v) const {
        const Inst& inst = insts[v];
        return inst.op == Op::xor_ && is_constant(inst.args[1], all_ones(inst.type)) ? inst.args[0] : 0;
    }
};

inline bool Program::uses(Op op) const {
    for (const Inst& inst : insts) {
        if (inst.op == op) return true;
    }
    return false;
}

inline std::vector<Value> Program::chain(Value v) const {
    std::vector<Value> values;
    for (v = insts[v].args[0]; insts[v].op == Op::operands; v = insts[v].args[0]) values.push_back(insts[v].args[1]);
    return {values.rbegin(), values.rend()};
}

// Whether an access to one memory can touch bytes of the other.
inline bool may_alias(const Program& p, MemoryId a, MemoryId b) { return p.overlap_class(a) == p.overlap_class(b); }

// What a front end makes, and the text form holds.
struct Module {
    Interface interface;
    Program program;
};

}  // namespace heddle
