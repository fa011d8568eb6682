// A short private array that is indexed at run time becomes selects.
#include <algorithm>

#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/private_arrays.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

// By memory, whether selects cost less than gathers and scatters.
std::vector<bool> choose_selected(const Program& p) {
    constexpr uint32_t longest = 64;  // bytes
    constexpr int64_t gather_cost = 14, scatter_cost = 22, excluded = INT32_MIN;
    const Uniformity uniformity(p);
    std::vector<int64_t> gains(p.memories.size());
    for (const Inst& inst : p.insts) {
        if (!p.accesses(inst, Space::private_)) continue;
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

}  // namespace

bool select_elements(Program& p) {
    if (!has_private(p)) return false;
    const std::vector<bool> chosen = choose_selected(p);
    if (std::ranges::find(chosen, true) == chosen.end()) return false;
    p = ElementSelector(p, chosen).run();
    return true;
}

}  // namespace heddle
