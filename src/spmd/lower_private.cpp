// The private arrays that have not become values go in shared memory.
#include <algorithm>

#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/private_arrays.h"

namespace heddle {
namespace {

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
            if (!in.accesses(inst, Space::private_)) continue;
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
        if (!in.accesses(in[v], Space::private_)) return copy(v);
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

void lower_private(Program& p, uint32_t copies) {
    if (has_private(p)) p = PrivateLowering(p, copies).run();
}

}  // namespace heddle
