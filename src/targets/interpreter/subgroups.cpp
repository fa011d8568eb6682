#include "targets/interpreter/subgroups.h"

#include "ir/evaluate.h"

namespace heddle {

SubgroupWords run_in_subgroup(const Inst& inst, uint32_t size, uint32_t active, SubgroupWords x,
                              const SubgroupWords& y) {
    const bool combines = info(inst.op).imm == Imm::reduction;
    const uint64_t nothing = combines ? identity(inst.combiner(), inst.type).value_or(0) : 0;
    const auto step = [&](const auto& value_for) {
        SubgroupWords next{};
        for (uint32_t l = 0; l < size; ++l) next[l] = value_for(l);
        x = next;
    };
    const auto combine = [&](uint32_t left, uint32_t right) {
        return evaluator(inst.combiner())(inst.type, inst.type, x[left], x[right], 0);
    };
    step([&](uint32_t l) { return (active >> l & 1) != 0 ? x[l] : nothing; });
    const uint32_t cluster = inst.low();
    if (inst.op == Op::ballot) {
        uint64_t bits = 0;
        for (uint32_t l = 0; l < size; ++l) bits |= x[l] << l;
        x.fill(bits);
    } else if (inst.op == Op::subgroup_shuffle) {
        step([&](uint32_t l) { return x[y[l] % size]; });
    } else if (inst.op == Op::subgroup_reduce) {
        for (uint32_t d = cluster / 2; d > 0; d /= 2) step([&](uint32_t l) { return combine(l & ~d, l | d); });
    } else {
        for (uint32_t d = 1; d < cluster; d *= 2)
            step([&](uint32_t l) { return (l & d) != 0 ? combine((l & (0 - d)) - 1, l) : x[l]; });
        if (inst.op == Op::subgroup_prefix) step([&](uint32_t l) { return l % cluster != 0 ? x[l - 1] : nothing; });
    }
    return x;
}

}  // namespace heddle
