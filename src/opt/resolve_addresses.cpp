// A traced address gets two companions of 32 bits: its index, and which memory it is in. Indices wrap, which is
// harmless: one that is in bounds is exact, and any other still reaches only the same memory.
#include <algorithm>

#include "opt/addresses.h"
#include "opt/analysis.h"
#include "opt/companions.h"
#include "opt/origins.h"
#include "opt/passes.h"

namespace heddle {
namespace {

// Each round frees the pointers of one more level of private structs.
constexpr unsigned most_rounds = 8;
constexpr uint32_t outside = limits::buffer_bytes + 1;

// The builder takes a raw access to be apart from private, shared and disjoint memories, and would merge loads across
// it. So one that may yet turn out to reach them stands between two of these.
constexpr Inst provisional_fence{.op = Op::fence, .imm = 1};

// Byte scale * index + constant of some memory.
struct Place {
    Value index = 0;
    uint32_t scale = 0;
    int64_t constant = 0;
};

// An index may be negative while the whole is not, so only what is below the scale can be the offset.
Inst placed(Builder& b, Inst access, const Place& at) {
    if (at.scale == 0) {
        access.args[0] = b.i32(0);
        access.imm = Inst::pair(std::min<uint64_t>(at.constant, outside), access.bytes);
        return access;
    }
    const int64_t scale = at.scale, rest = ((at.constant % scale) + scale) % scale;
    access.args[0] = b.op_imm(Op::add, at.index, (at.constant / scale) - (at.constant % scale < 0 ? 1 : 0));
    access.imm = Inst::pair(rest, at.scale);
    return access;
}

Value access_by_bytes(Builder& b, const Inst& access, Place at) {
    const Type word = int_type(8 * access.bytes);
    const bool loads = access.op == Op::load;
    Value bits = loads ? b.constant(word, 0) : b.convert(Op::bitcast, word, access.args[2]);
    for (unsigned i = 0; i < access.bytes; ++i, ++at.constant) {
        Inst byte = placed(b, access, at);
        byte.bytes = 1;
        if (loads) {
            byte.type = Type::i8;
            bits = b.op(Op::or_, bits, b.op_imm(Op::shl, b.convert(Op::zext, word, b.append(byte)), 8 * i));
        } else {
            byte.args[2] = b.convert(Op::trunc, Type::i8, b.op_imm(Op::lshr, bits, 8 * i));
            b.append(byte);
        }
    }
    return loads ? b.convert(Op::bitcast, access.type, bits) : 0;
}

Value nothing(Builder& b, const Inst& access) { return access.type != Type::none ? b.constant(access.type, 0) : 0; }

Value access_memory(Builder& b, Inst access, MemoryId memory, const Place& at) {
    const bool is_private = b.memory(memory).space == Space::private_;
    if ((access.op != Op::load && b.memory(memory).invariant) || (is_atomic(access.op) && is_private))
        return nothing(b, access);
    access.memory = memory;
    const bool aligned = at.scale % access.bytes == 0 && at.constant % access.bytes == 0;
    return is_private && !aligned ? access_by_bytes(b, access, at) : b.append(placed(b, access, at));
}

// Goes to the memory whose key(memory) equals `chosen`, or else gives otherwise().
template <class Key, class Otherwise>
Value dispatch(Builder& b, const Inst& access, const Place& at, std::span<const MemoryId> memories, Value chosen,
               const Key& key, const Otherwise& otherwise) {
    const size_t results = access.type != Type::none ? 1 : 0;
    const Label done = b.begin_block();
    for (const MemoryId memory : memories) {
        b.begin_if(b.op_imm(Op::eq, chosen, key(memory)));
        const Value result = access_memory(b, access, memory, at);
        b.break_to(done, {&result, results});
        b.end();
    }
    const Value last = otherwise();
    const Values merged = b.end({&last, results});
    return merged.empty() ? 0 : merged[0];
}

class Tracer final : public CompanionRewriter {
public:
    Tracer(const Program& source, const std::vector<Origin>& origins)
        : CompanionRewriter(source), origins_(origins), indices_(source.size()), memories_(source.size()) {}

private:
    bool follows(Value v) const { return origins_[v].needed && !origins_[v].is_own_index; }

    Value index(Value v) {
        if (origins_[v].is_own_index) return b.convert(Op::trunc, Type::i32, map[v]);
        return origins_[v].scale != 0 ? indices_[v] : b.i32(0);
    }

    Value memory(Value v) {
        if (!origins_[v].is_traced()) return b.i32(0);
        return origins_[v].count == 1 ? b.i32(origins_[v].memories[0]) : memories_[v];
    }

    // The index of `part`, times `factor`, in the units of `whole`.
    Value scaled(Value part, int64_t factor, Value whole) {
        return b.op_imm(Op::mul, index(part), factor * origins_[part].scale / origins_[whole].scale);
    }

    // `index` counts from `constant`; the result counts from the constant of `whole`.
    Value rebased(Value index, uint64_t constant, Value whole) {
        const Origin& to = origins_[whole];
        return b.op_imm(Op::add, index, static_cast<int64_t>(constant - to.constant) / to.scale);
    }

    Value index_of_choice(Value choice, Value whole) {
        if (origins_[whole].scale == 0) return b.i32(0);
        if (!origins_[choice].is_traced()) return b.i32(outside);
        return rebased(scaled(choice, 1, whole), origins_[choice].constant, whole);
    }

    void follow(Value v) {
        const auto [x, y, z, unused] = in[v].args;
        if (in[v].op == Op::select) {
            const Value taken = index_of_choice(y, v);
            indices_[v] = b.select(map[x], taken, index_of_choice(z, v));
            const Value taken_memory = memory(y);
            memories_[v] = b.select(map[x], taken_memory, memory(z));
        } else if (origins_[v].scale != 0 && in[v].op != Op::add) {
            indices_[v] = scaled(x, constant_factor(in, in[v]), v);
        } else if (origins_[v].scale != 0) {
            const Value first = scaled(x, 1, v);
            indices_[v] = rebased(b.op(Op::add, first, scaled(y, 1, v)),
                                  static_cast<uint64_t>(origins_[x].constant) + origins_[y].constant, v);
        }
        if (in[v].op == Op::add) memories_[v] = memory(origins_[x].is_traced() ? x : y);
    }

    void pass_companions(Value phi, Value operand, std::vector<Value>& values) override {
        if (!follows(phi)) return;
        values.push_back(index_of_choice(operand, phi));
        values.push_back(memory(operand));
    }

    void take_companions(Value phi, Values& values) override {
        if (!follows(phi)) return;
        indices_[phi] = take(values);
        memories_[phi] = take(values);
    }

    void visit_value(Value v) override {
        const Value address = in[v].args[0];
        if (in[v] == provisional_fence) return;
        if (!in.accesses(in[v], Space::raw)) {
            copy(v);
            if (follows(v)) follow(v);
        } else if (origins_[address].is_traced()) {
            trace(v);
        } else {
            b.append(provisional_fence);
            copy(v);
            b.append(provisional_fence);
        }
    }

    void trace(Value v) {
        const Value address = in[v].args[0];
        const Origin& origin = origins_[address];
        const Inst access = mapped(v);
        const Place at{index(address), origin.scale,
                       static_cast<int64_t>(static_cast<uint64_t>(origin.constant) + access.offset())};
        map[v] = dispatch(
            b, access, at, std::span(origin.memories).first(origin.count - 1), memory(address),
            [](MemoryId id) { return id; },
            [&] { return access_memory(b, access, origin.memories[origin.count - 1], at); });
    }

    const std::vector<Origin>& origins_;
    std::vector<Value> indices_, memories_;
};

// Makes addresses numbers, and lets each access that was not traced tell at run time what its address stands for.
class Locator final : public Rewriter {
public:
    Locator(const Program& source, const AddressMap& addresses, const std::vector<bool>& taken)
        : Rewriter(source), addresses_(addresses) {
        for (size_t i = 0; i < taken.size(); ++i) {
            if (taken[i] && !is_bound(i)) pretended_.push_back(i);
        }
    }

private:
    bool is_bound(MemoryId memory) const { return has_slot(in.memories[memory].space); }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (inst.op == Op::pointer) {
            const auto memory = static_cast<MemoryId>(inst.imm);
            map[v] = is_bound(memory) ? addresses_.real_address(b, memory)
                                      : b.constant(Type::i64, pretended_address(in, memory));
        } else if (in.accesses(inst, Space::raw)) {
            map[v] = locate(mapped(v));
        } else if (inst != provisional_fence) {
            copy(v);
        }
    }

    Value locate(const Inst& access) {
        const uint32_t spaces = std::ranges::find(addresses_.reaches, access.memory, &Reach::raw)->spaces;
        std::vector<MemoryId> candidates;
        std::ranges::copy_if(pretended_, std::back_inserter(candidates),
                             [&](MemoryId memory) { return (spaces & space_bit(in.memories[memory].space)) != 0; });
        const Value address = b.op_imm(Op::add, access.args[0], access.offset());
        const Value upper = b.convert(Op::trunc, Type::i32, b.op_imm(Op::lshr, address, 32));
        return dispatch(
            b, access, {b.convert(Op::trunc, Type::i32, address), 1, 0}, candidates, upper,
            [&](MemoryId memory) { return pretended_address(in, memory) >> 32; },
            [&] { return (spaces & space_bit(Space::raw)) != 0 ? b.append(access) : nothing(b, access); });
    }

    const AddressMap& addresses_;
    std::vector<MemoryId> pretended_;
};

bool has_untraced_access(const Program& p) { return std::ranges::find(p.insts, provisional_fence) != p.insts.end(); }

// A raw access may reach any buffer whose address is taken, so that buffer is no longer apart from the others.
void note_overlaps(Program& p, const std::vector<bool>& taken) {
    if (!has_untraced_access(p)) return;
    for (size_t i = 0; i < taken.size(); ++i) p.memories[i].disjoint &= !taken[i];
}

}  // namespace

std::vector<bool> find_taken_addresses(const Program& p) {
    const std::vector<uint8_t> live = find_live(p);
    std::vector<bool> taken(p.memories.size());
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op == Op::pointer && live[v] != 0) taken[p[v].imm] = true;
    }
    return taken;
}

void resolve_addresses(Program& p, const AddressMap& addresses) {
    std::vector<bool> taken;
    build_ssa(p);
    for (unsigned round = 1;; ++round) {
        p = Tracer(p, find_origins(p)).run();
        taken = find_taken_addresses(p);
        if (round == most_rounds || !split_arrays(p, taken)) break;
        build_ssa(p);
        if (std::ranges::find(taken, true) == taken.end()) break;
    }
    for (const MemoryId memory : addresses.in_tables) taken[memory] = true;
    if (has_untraced_access(p) || std::ranges::find(taken, true) != taken.end()) {
        note_overlaps(p, taken);
        p = Locator(p, addresses, taken).run();
    }
}

}  // namespace heddle
