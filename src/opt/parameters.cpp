#include "opt/parameters.h"

#include <algorithm>

#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr size_t most_parameters = 48;

bool is_fixed_load(const Program& p, const Inst& inst) {
    if (inst.op != Op::load || inst.type != Type::i32 || inst.bytes != 4 || !p.is_constant(inst.args[0], 0))
        return false;
    const Memory& memory = p.memories[inst.memory];
    // The range analysis takes a parameter's value for that of the constants at its offset, in any memory.
    if (memory.space == Space::constants && uint64_t{inst.offset()} + 4 > memory.size) return false;
    return memory.invariant && memory.space != Space::table && (inst.flags & flag::volatile_) == 0;
}

// Whether knowing operand i can make the instruction much cheaper.
bool steers(const Inst& inst, unsigned i) {
    if (is_access(inst.op)) return i == 0;
    switch (inst.op) {
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return i == 1;
    default: return inst.op == Op::if_ || (inst.op == Op::select && i == 0);
    }
}

class ParameterFixer final : public Rewriter {
public:
    ParameterFixer(const Program& source, std::span<const Value> loads, std::span<const std::optional<uint32_t>> values)
        : Rewriter(source), loads_(loads), values_(values) {}

private:
    void visit(Value v) override {
        const size_t i = in[v].op == Op::load ? std::ranges::find(loads_, v) - loads_.begin() : loads_.size();
        const std::optional<uint32_t> value = i < loads_.size() ? values_[i] : std::nullopt;
        if (value) {
            map[v] = b.i32(*value);
        } else {
            copy(v);
        }
    }

    std::span<const Value> loads_;
    std::span<const std::optional<uint32_t>> values_;
};

}  // namespace

std::vector<Value> find_parameters(const Program& p) {
    std::vector<bool> matters(p.size());
    std::vector<Value> loads;
    for (Value v = p.size() - 1; v > 0; --v) {
        const Inst& inst = p[v];
        if (matters[v] && is_fixed_load(p, inst)) loads.push_back(v);
        const std::span<const Value> operands = p.operands(v);
        for (unsigned i = 0; i < operands.size(); ++i) {
            // A loop's parameters come before its repeat, so it is too early to know which of them matter.
            const bool passes_on =
                inst.op == Op::repeat ||
                (has(inst.op, property::list) ? matters[p.receiver(v) + i] : matters[v] && !is_access(inst.op));
            if ((passes_on || steers(inst, i)) && !is_float(p[operands[i]].type)) matters[operands[i]] = true;
        }
    }
    std::ranges::reverse(loads);
    loads.resize(std::min(loads.size(), most_parameters));
    return loads;
}

void fix_parameters(Program& p, std::span<const Value> loads, std::span<const std::optional<uint32_t>> values) {
    if (!loads.empty()) p = ParameterFixer(p, loads, values).run();
}

}  // namespace heddle
