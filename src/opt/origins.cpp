#include "opt/origins.h"

#include <algorithm>
#include <numeric>

#include "opt/analysis.h"
#include "opt/links.h"

namespace heddle {
namespace {

constexpr uint32_t largest_scale = 1U << 30;

uint64_t magnitude(int64_t n) { return n < 0 ? 0 - static_cast<uint64_t>(n) : n; }
int64_t wrapping_sum(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }

// Any divisor of a scale is a scale too.
uint32_t limited(uint64_t scale) { return scale <= largest_scale ? scale : std::gcd(scale, largest_scale); }

class OriginFinder {
public:
    explicit OriginFinder(const Program& p)
        : p_(p), users_(p.size()), sources_(p.size()), states_(p.size()), origins_(p.size()) {}

    std::vector<Origin> run() {
        link();
        spread(bases_, State::reached);
        for (Value v = 1; v < p_.size(); ++v) {
            if (p_[v].type == Type::i64 && states_[v] == State::integer) origins_[v] = integer(v);
        }
        spread(mixtures(), State::lost);
        spread(settle(), State::lost);
        for (Value v = 1; v < p_.size(); ++v) {
            if (states_[v] == State::lost) origins_[v] = {};
        }
        mark_needed();
        return std::move(origins_);
    }

private:
    enum class State : uint8_t { integer, reached, lost };

    // An address flows through sums, selects and phis.
    void link() {
        const auto add = [&](Value from, Value to) {
            if (p_[to].type != Type::i64) return;
            users_.add(from, to);
            sources_.add(to, from);
        };
        for (Value v = 1; v < p_.size(); ++v) {
            const Inst& inst = p_[v];
            if (inst.op == Op::pointer) bases_.push_back(v);
            if (inst.op == Op::add || inst.op == Op::select) {
                for (const Value operand : p_.operands(v).last(2)) add(operand, v);
            } else if (has(inst.op, property::list)) {
                for (Value phi = p_.receiver(v); const Value operand : p_.operands(v)) add(operand, phi++);
            }
        }
    }

    void spread(std::vector<Value> work, State state) {
        while (!work.empty()) {
            const Value v = work.back();
            work.pop_back();
            if (states_[v] == state) continue;
            states_[v] = state;
            users_.each(v, [&](Value user) { work.push_back(user); });
        }
    }

    // Sums of two addresses, and choices between an address and a number.
    std::vector<Value> mixtures() const {
        std::vector<Value> found;
        for (Value v = 1; v < p_.size(); ++v) {
            if (states_[v] != State::reached) continue;
            unsigned addresses = 0, numbers = 0;
            sources_.each(v, [&](Value source) {
                if (states_[source] == State::reached) {
                    ++addresses;
                } else if (!is_null(p_, source)) {
                    ++numbers;
                }
            });
            if (p_[v].op == Op::add ? addresses == 2 : numbers != 0) found.push_back(v);
        }
        return found;
    }

    static Origin sum(Origin a, const Origin& b) {
        a.is_own_index = false;
        a.scale = std::gcd(a.scale, b.scale);
        a.constant = wrapping_sum(a.constant, b.constant);
        return a;
    }

    Origin integer(Value v) const {
        const Inst& inst = p_[v];
        const Origin& x = origins_[inst.args[0]];
        if (inst.op == Op::constant)
            return {.is_own_index = false, .scale = 0, .constant = static_cast<int64_t>(inst.imm)};
        if (inst.op == Op::add) return sum(x, origins_[inst.args[1]]);
        const int64_t factor = constant_factor(p_, inst);
        if (factor == 0 || states_[inst.args[0]] != State::integer) return {};
        return {.is_own_index = false,
                .scale = limited(magnitude(factor) * x.scale),
                .constant = static_cast<int64_t>(static_cast<uint64_t>(x.constant) * factor)};
    }

    // Gives false if there are too many memories.
    static bool join(Origin& all, const Origin& one) {
        if (!all.is_traced()) {
            all = one;
            return true;
        }
        std::array<MemoryId, 2 * Origin::most_memories> both{};
        const MemoryId* end = std::set_union(all.memories.data(), all.memories.data() + all.count, one.memories.data(),
                                             one.memories.data() + one.count, both.data());
        if (end > both.data() + Origin::most_memories) return false;
        all.count = static_cast<uint8_t>(end - both.data());
        std::copy_n(both.begin(), all.count, all.memories.begin());
        const auto difference = static_cast<int64_t>(static_cast<uint64_t>(all.constant) - one.constant);
        all.scale = limited(std::gcd(uint64_t{std::gcd(all.scale, one.scale)}, magnitude(difference)));
        return true;
    }

    // A value's origin changes only when its scale shrinks to a divisor or it gains a memory, so at most 40 times.
    // Gives the values that have too many memories.
    std::vector<Value> settle() {
        std::vector<Value> work = bases_, overfull;
        for (const Value v : bases_)
            origins_[v] = {
                .memories = {static_cast<MemoryId>(p_[v].imm)}, .count = 1, .is_own_index = false, .scale = 0};
        while (!work.empty()) {
            const Value v = work.back();
            work.pop_back();
            users_.each(v, [&](Value user) {
                if (states_[user] == State::lost) return;
                const Inst& inst = p_[user];
                Origin origin = origins_[user];
                const Value other = inst.args[inst.args[0] == v ? 1 : 0];
                if (!join(origin, inst.op == Op::add ? sum(origins_[v], origins_[other]) : origins_[v])) {
                    overfull.push_back(user);
                } else if (origin != origins_[user]) {
                    origins_[user] = origin;
                    work.push_back(user);
                }
            });
        }
        return overfull;
    }

    void mark_needed() {
        std::vector<Value> work;
        const std::vector<uint8_t> live = find_live(p_);
        for (Value v = 1; v < p_.size(); ++v) {
            const Value address = p_[v].args[0];
            if (live[v] != 0 && p_.accesses(p_[v], Space::raw) && origins_[address].is_traced())
                work.push_back(address);
        }
        while (!work.empty()) {
            const Value v = work.back();
            work.pop_back();
            if (origins_[v].needed) continue;
            origins_[v].needed = true;
            if (origins_[v].is_own_index) continue;
            if (constant_factor(p_, p_[v]) != 0) work.push_back(p_[v].args[0]);
            sources_.each(v, [&](Value source) { work.push_back(source); });
        }
    }

    const Program& p_;
    Links users_, sources_;
    std::vector<Value> bases_;
    std::vector<State> states_;
    std::vector<Origin> origins_;
};

}  // namespace

int64_t constant_factor(const Program& p, const Inst& inst) {
    if ((inst.op != Op::mul && inst.op != Op::shl) || !p.is_constant(inst.args[1])) return 0;
    const uint64_t operand = p[inst.args[1]].imm;
    const auto factor = static_cast<int64_t>(inst.op == Op::mul ? operand : 1ULL << operand % 64);
    return magnitude(factor) <= largest_scale ? factor : 0;
}

std::vector<Origin> find_origins(const Program& p) { return OriginFinder(p).run(); }

}  // namespace heddle
