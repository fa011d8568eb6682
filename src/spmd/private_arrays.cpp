// Private arrays that are indexed at run time: short ones become selects, and the rest shared memory.
#include <algorithm>

#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

bool is_private(const Program& p, const Inst& inst) {
    return is_access(inst.op) && p.memories[inst.memory].space == Space::private_;
}

bool has_private(const Program& p) {
    return std::ranges::any_of(p.insts, [&](const Inst& inst) { return is_private(p, inst); });
}

// How many indices of a private access are in bounds.
uint64_t count_indices(const Program& p, const Inst& inst) {
    const uint64_t size = p.memories[inst.memory].size, reach = uint64_t{inst.offset()} + inst.bytes;
    return reach > size ? 0 : ((size - reach) / inst.scale()) + 1;
}

// By memory, whether selects cost less than gathers and scatters.
std::vector<bool> choose_selected(const Program& p) {
    constexpr uint32_t longest = 64;  // bytes
    constexpr int64_t gather_cost = 14, scatter_cost = 22, excluded = INT32_MIN;
    const Uniformity uniformity(p);
    std::vector<int64_t> gains(p.memories.size());
    for (const Inst& inst : p.insts) {
        if (!is_private(p, inst)) continue;
        if (is_atomic(inst.op) || inst.bytes < 4 || !p.is_true(inst.args[1]) ||
            p.memories[inst.memory].size > longest) {
            gains[inst.memory] += excluded;
        } else if (!p.is_constant(inst.args[0])) {
            const int64_t saved = !uniformity.varies(inst.args[0]) ? 0
                                  : inst.op == Op::load            ? gather_cost
                                                                   : scatter_cost;
            gains[inst.memory] += saved - static_cast<int64_t>(count_indices(p, inst));
        }
    }
    std::vector<bool> chosen(gains.size());
    for (size_t i = 0; i < gains.size(); ++i) chosen[i] = gains[i] > 0;
    return chosen;
}

class ElementSelector final : public Rewriter {
public:
    ElementSelector(const Program& source, const std::vector<bool>& chosen) : Rewriter(source), chosen_(chosen) {}

private:
    void visit(Value v) override {
        if (!is_access(in[v].op) || !chosen_[in[v].memory] || in.is_constant(in[v].args[0])) return copy(v);
        const Inst inst = mapped(v);
        const Type type = inst.op == Op::load ? inst.type : b.type(inst.args[2]);
        map[v] = b.constant(type, 0);
        for (uint32_t i = 0; i < count_indices(in, inst); ++i) {
            const Address element{inst.memory, b.i32(i), inst.scale(), inst.offset()};
            const Value is_it = b.op_imm(Op::eq, inst.args[0], i), held = b.load(type, element);
            if (inst.op == Op::load) {
                map[v] = b.select(is_it, held, map[v]);
            } else {
                b.store(element, b.select(is_it, inst.args[2], held));
            }
        }
    }

    const std::vector<bool>& chosen_;
};

// Byte n of copy c is at (n - n % unit) * copies + c * unit + n % unit, where the unit is the widest access.
// Each copy has two more units, where what is out of bounds goes: one of zeros for loads, and one for stores.
// So no access can fault, whatever its mask.
class PrivateLowering final : public Rewriter {
public:
    PrivateLowering(const Program& source, uint32_t copies)
        : Rewriter(source),
          copies_(copies),
          copy_id_(source.uses(Op::barrier) ? Op::local_index : Op::gang_lane),
          units_(source.memories.size()) {
        std::vector<bool> needs_zeros(units_.size());
        for (const Inst& inst : in.insts) {
            if (!is_private(in, inst)) continue;
            units_[inst.memory] = std::max<uint32_t>(units_[inst.memory], inst.bytes);
            if (inst.op == Op::load && (inst.flags & flag::in_bounds) == 0) needs_zeros[inst.memory] = true;
        }
        for (size_t i = 0; i < units_.size(); ++i) {
            if (units_[i] == 0) continue;
            const auto memory = static_cast<MemoryId>(i);
            b.memory(memory) = {.space = Space::shared, .size = (length(memory) + 2) * units_[i] * copies};
            const uint32_t step = std::min(units_[i], 4U);
            for (uint32_t at = 0; needs_zeros[i] && at < units_[i]; at += step) {
                const Value zero = b.i32(0);
                place({.op = Op::store,
                       .bytes = static_cast<uint8_t>(step),
                       .memory = memory,
                       .args = {0, b.boolean(true), zero}},
                      b.i32(((length(memory) * units_[i]) + at) / step));
            }
        }
    }

private:
    uint32_t length(MemoryId memory) const { return (in.memories[memory].size + units_[memory] - 1) / units_[memory]; }

    // The element is counted in the access's own width.
    Value place(Inst inst, Value element) {
        const uint32_t per_unit = units_[inst.memory] / inst.bytes;
        const Value unit =
            b.op(Op::add, b.op_imm(Op::mul, b.op_imm(Op::udiv, element, per_unit), copies_), b.id(copy_id_));
        inst.args[0] = b.op(Op::add, b.op_imm(Op::mul, unit, per_unit), b.op_imm(Op::urem, element, per_unit));
        inst.imm = Inst::pair(0, inst.bytes);
        inst.flags |= flag::in_bounds | flag::movable;
        return b.append(inst);
    }

    void visit(Value v) override {
        if (!is_private(in, in[v])) return copy(v);
        const Inst inst = mapped(v);
        const Value inside = b.op_imm(Op::ult, inst.args[0], count_indices(in, inst));
        const Value element =
            b.op_imm(Op::add, b.op_imm(Op::mul, inst.args[0], inst.scale() / inst.bytes), inst.offset() / inst.bytes);
        const uint32_t outside =
            (length(inst.memory) + (inst.op == Op::load ? 0 : 1)) * (units_[inst.memory] / inst.bytes);
        const bool is_proved = (inst.flags & flag::in_bounds) != 0;
        map[v] =
            place(inst, is_proved ? b.op_imm(Op::umin, element, outside) : b.select(inside, element, b.i32(outside)));
        if (is_atomic(inst.op)) map[v] = b.select(inside, map[v], b.constant(inst.type, 0));
    }

    const uint32_t copies_;
    const Op copy_id_;
    std::vector<uint32_t> units_;
};

}  // namespace

bool select_elements(Program& p) {
    if (!has_private(p)) return false;
    const std::vector<bool> chosen = choose_selected(p);
    if (std::ranges::find(chosen, true) == chosen.end()) return false;
    p = ElementSelector(p, chosen).run();
    return true;
}

void lower_private(Program& p, uint32_t copies) {
    if (has_private(p)) p = PrivateLowering(p, copies).run();
}

}  // namespace heddle
