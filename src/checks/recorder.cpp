#include "checks/recorder.h"

namespace heddle {

using lang::Int;

uint32_t Recorder::number(const CheckSite& site) {
    if (table_.sites.empty())
        findings_ = b_.add_memory({.space = Space::buffer, .slot = table_.slot, .disjoint = true});
    const auto [found, is_new] = numbers_.try_emplace(site, table_.sites.size());
    if (is_new) table_.sites.push_back(site);
    return found->second;
}

void Recorder::record_if(lang::Bool is_faulty, const CheckSite& site, const Details& details) {
    if (b_.program().is_constant(is_faulty.value, 0)) return;
    const size_t start = number(site) * sizeof(Finding);
    const auto field = [&](size_t offset) {
        return Address{.memory = findings_, .offset = static_cast<uint32_t>(start + offset)};
    };
    b_.begin_if((!is_faulty).value, flag::likely);
    b_.begin_else();
    const Value earlier = b_.atomic(Op::atomic_add, field(offsetof(Finding, count)), b_.constant(Type::i64, 1));
    b_.begin_if(b_.op_imm(Op::eq, earlier, 0));
    for (unsigned axis = 0; axis < 3; ++axis)
        b_.store(field(offsetof(Finding, item) + (sizeof(uint32_t) * axis)), b_.id(Op::global_id, axis));
    if (const Inst* access = details.access) {
        const Int byte = (Int(b_, access->args[0]).resize(64) * access->scale()) + access->offset();
        b_.store(field(offsetof(Finding, byte)), byte.value);
    }
    if (details.other != 0) b_.store(field(offsetof(Finding, other)), details.other);
    if (details.other_site != 0) b_.store(field(offsetof(Finding, other_site)), details.other_site);
    b_.end();
    b_.end();
}

}  // namespace heddle
