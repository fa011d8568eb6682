// How work-items are laid over lanes and registers, and what the SPMD passes know of a CPU.
#pragma once
#include <algorithm>

#include "ir/launch.h"
#include "opt/passes.h"

namespace heddle {

// In the units of the opcode table's costs.
struct AccessCosts {
    double whole = 1.5;         // of one vector, or one scalar
    double piece = 2;           // of each vector or lane of an access that takes several
    double shuffle = 1.5;       // of each step in sorting the words of several vectors
    unsigned table_words = 16;  // the most that permutations look up faster than a gather does
};

struct Machine {
    unsigned lanes = 0;  // 32-bit lanes in a register
    unsigned vector_registers = 0;
    unsigned mask_registers = 0;  // with none, masks fill vector registers, and masked stores are slow and only wide
    Supports supports = nullptr;
    bool masked_accesses = true;  // without them, a gather is a load for each lane, which may be narrow
    bool interleaves = false;     // one access can move the fields of a register's structs, of two to four words
    bool permutes_pairs = false;  // Op::shuffle takes lane numbers that are not constants
    bool prefetches = false;      // it heeds Gang::prefetches
    AccessCosts access_costs{};
};

inline constexpr unsigned most_registers = 16, most_loop_registers = 4;

struct Gang {
    // If so, it covers a box of work-items, wherever their groups end. If not, it is a run of one group's items.
    bool spans_groups = false;
    Extent lanes{1, 1, 1};      // of one register, along each axis
    Extent registers{1, 1, 1};  // per value, along each axis
    bool always_full = false;   // every lane has a work-item
    bool thorough = false;      // worth larger, faster code
    bool scalar = false;   // one work-item, so nothing varies. Unless it spans groups, it is a function and runs once.
    bool guesses = false;  // it tests whether indices that could be anything are equal or close
    bool untangles = false;       // the scheduler may take independent chains a few at a time
    bool per_region = false;      // each stretch between barriers takes as many of the registers as suit it
    bool prefetches = false;      // its whole-vector accesses ask for what lies a page further on
    unsigned loop_registers = 0;  // if scalar: per value in the loops whose iterations are spread over lanes
    unsigned axes = 7;            // a bit for each axis along which its work-items' ids may differ

    bool operator==(const Gang&) const = default;
    unsigned register_count() const { return registers[0] * registers[1] * registers[2]; }
    unsigned width() const { return register_count() * lanes[0] * lanes[1] * lanes[2]; }
    uint32_t length(unsigned axis) const { return lanes[axis] * registers[axis]; }
};

inline constexpr Gang spreading_gang{.spans_groups = true, .thorough = true, .scalar = true, .loop_registers = 1};

// What came of widening for a gang, as far as it bears on trying another.
struct CodeTraits {
    unsigned widest_registers = 1;
    bool could_guess = false;   // Gang::guesses makes a difference
    bool is_tangled = false;    // and Gang::untangles
    bool could_spread = false;  // and Gang::loop_registers
    uint32_t instructions = 0;
};

// The largest part of a box that is whole gangs, each starting at a multiple of its lanes. All zeros if there is none.
Box whole_gangs_in(Box box, const Gang& gang);

// The fewest registers that a gang can have, since it holds whole subgroups.
inline unsigned subgroup_registers(const Program& p, const Machine& machine) {
    return std::max(p.subgroup_size / machine.lanes, 1U);
}

// Some of a group's items, with the idle lanes that fill their last register and subgroup.
inline uint32_t padded(uint32_t items, const Program& p, const Machine& machine) {
    const uint32_t unit = machine.lanes * subgroup_registers(p, machine);
    return (items + unit - 1) / unit * unit;
}

inline uint32_t padded_items(const Program& p, const Machine& machine) { return padded(p.group_items(), p, machine); }

// Whether the kernel's gangs should span groups: it cannot tell, or it can but its groups are too small to fill one.
// Its subgroups must then be runs along x, and so must a gang's lanes, of a subgroup or more.
bool should_span_groups(const Program& p, const Machine& machine);

struct GangRequest {
    bool spans_groups = false;
    bool thorough = false;
    unsigned registers = 0;       // per value, or 0 to choose
    Extent items{};               // of the box that it will run on, when it spans groups
    Box room{};                   // that box, if only whole gangs in it will run
    const Gang* exact = nullptr;  // if set, there is nothing to choose
};

// Weighs memory strides, sharing between rows and columns, latency and register pressure.
Gang choose_gang(const Program& p, const Machine& machine, const GangRequest& request);

// The same for one `each` of a kernel with barriers, which fills `filled` registers in all.
unsigned choose_registers(const Program& p, Value each, const Machine& machine, unsigned filled);

// For Gang::axes.
unsigned varying_axes(const Program& p, const Gang& gang);

}  // namespace heddle
