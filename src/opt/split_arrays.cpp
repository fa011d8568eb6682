// Scalar replacement of aggregates: a private array becomes one variable for each cell. Accesses are aligned, so they
// nest, and a cell is as wide as the widest access to its bytes.
#include <algorithm>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr uint32_t most_elements = 1024;

// For each memory, the width of its narrowest access, or 0 if it cannot be split.
std::vector<uint8_t> find_units(const Program& p, const std::vector<bool>& pinned) {
    std::vector<uint8_t> units(p.memories.size()), widest(units.size());
    std::vector<bool> kept = pinned;
    kept.resize(units.size());
    for (const Inst& inst : p.insts) {
        if (!p.accesses(inst, Space::private_)) continue;
        if (is_atomic(inst.op) || !p.is_constant(inst.args[0]) || !p.is_true(inst.args[1])) kept[inst.memory] = true;
        uint8_t& unit = units[inst.memory];
        unit = unit == 0 ? inst.bytes : std::min(unit, inst.bytes);
        widest[inst.memory] = std::max(widest[inst.memory], inst.bytes);
    }
    for (size_t i = 0; i < units.size(); ++i) {
        if (units[i] != 0 && (kept[i] || p.memories[i].size / widest[i] > most_elements)) units[i] = 0;
    }
    return units;
}

class ArraySplitter final : public Rewriter {
public:
    ArraySplitter(const Program& source, const std::vector<uint8_t>& units)
        : Rewriter(source), units_(units), cells_(units.size()) {
        for (size_t i = 0; i < units.size(); ++i) {
            if (units[i] != 0) cells_[i].resize(in.memories[i].size / units[i]);
        }
        each_access([&](const Inst& access) {
            for (uint32_t at = 0; at < access.bytes; at += units[access.memory]) {
                uint8_t& bytes = unit(access, offset(access) + at).bytes;
                bytes = std::max(bytes, access.bytes);
            }
        });
        each_access([&](const Inst& access) {
            Cell& whole = cell(access);
            if (access.bytes < whole.bytes) {
                whole.type = whole.bytes == 8 ? Type::i64 : Type::i32;
            } else if (whole.type == Type::none) {
                whole.type = access.op == Op::load ? access.type : in[access.args[2]].type;
            }
        });
        each_access([&](const Inst& access) {
            if (Cell& whole = cell(access); whole.var == 0) whole.var = b.var(b.constant(whole.type, 0));
        });
    }

private:
    // One for each unit. All the units of a cell have its width, and the first has the rest.
    struct Cell {
        Value var = 0;
        Type type = Type::none;
        uint8_t bytes = 0;
    };

    bool is_split(const Inst& inst) const { return is_access(inst.op) && units_[inst.memory] != 0; }
    uint64_t offset(const Inst& access) const { return (in[access.args[0]].imm * access.scale()) + access.offset(); }
    bool in_bounds(const Inst& access) const {
        return offset(access) + access.bytes <= in.memories[access.memory].size;
    }
    Cell& unit(const Inst& access, uint64_t at) { return cells_[access.memory][at / units_[access.memory]]; }
    Cell& cell(const Inst& access) {
        return unit(access, offset(access) & -uint64_t{unit(access, offset(access)).bytes});
    }

    template <class Visit>
    void each_access(const Visit& visit) const {
        for (const Inst& inst : in.insts) {
            if (is_split(inst) && in_bounds(inst)) visit(inst);
        }
    }

    // The same bits, cut or extended with zeros.
    Value recast(Value v, Type to) {
        const unsigned from = bit_width(b.type(v));
        if (from == bit_width(to)) return b.convert(Op::bitcast, to, v);
        const Value bits = b.convert(Op::bitcast, int_type(from), v);
        return recast(b.convert(from < bit_width(to) ? Op::zext : Op::trunc, int_type(bit_width(to)), bits), to);
    }

    void visit(Value v) override {
        const Inst& access = in[v];
        if (!is_split(access)) return copy(v);
        if (!in_bounds(access)) {
            if (access.op == Op::load) map[v] = b.constant(access.type, 0);
            return;
        }
        const Cell whole = cell(access);
        const uint64_t shift = 8 * (offset(access) % whole.bytes), mask = all_ones(int_type(8 * access.bytes));
        const bool is_part = access.bytes < whole.bytes;
        if (access.op == Op::load) {
            const Value held = b.get(whole.var);
            map[v] = recast(is_part ? b.op_imm(Op::and_, b.op_imm(Op::lshr, held, shift), mask) : held, access.type);
            return;
        }
        Value value = recast(map[access.args[2]], whole.type);
        if (is_part) {
            const Value others = b.op_imm(Op::and_, b.get(whole.var), ~(mask << shift));
            value = b.op(Op::or_, others, b.op_imm(Op::shl, b.op_imm(Op::and_, value, mask), shift));
        }
        b.set(whole.var, value);
    }

    const std::vector<uint8_t>& units_;
    std::vector<std::vector<Cell>> cells_;
};

}  // namespace

bool split_arrays(Program& p, const std::vector<bool>& pinned) {
    const std::vector<uint8_t> units = find_units(p, pinned);
    if (std::ranges::all_of(units, [](uint8_t unit) { return unit == 0; })) return false;
    p = ArraySplitter(p, units).run();
    return true;
}

}  // namespace heddle
