#include "runtime/accumulators.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "ir/evaluate.h"
#include "ir/slots.h"
#include "spmd/frame.h"

namespace heddle {
namespace {

constexpr size_t largest_copies = 1 << 20;  // bytes
constexpr double items_per_word = 4;

uint64_t neutral(const Accumulator& accumulator) { return identity(accumulator.op, accumulator.type).value_or(0); }

template <class Word>
void fill(std::span<std::byte> bytes, Word word) {
    std::ranges::fill(std::span(reinterpret_cast<Word*>(bytes.data()), bytes.size() / sizeof word), word);
}

// Other threads, and other launches, may be merging too.
template <class Word>
void merge_words(const Accumulator& accumulator, std::span<const std::byte> bytes, Word* shared) {
    const Evaluator combine = evaluator(accumulator.op);
    const auto untouched = static_cast<Word>(neutral(accumulator));
    for (const Word own : std::span(reinterpret_cast<const Word*>(bytes.data()), bytes.size() / sizeof(Word))) {
        const std::atomic_ref<Word> target(*shared++);
        if (own == untouched) continue;
        if (accumulator.op == Op::add) {
            target.fetch_add(own, std::memory_order_relaxed);
            continue;
        }
        for (Word old = target.load(std::memory_order_relaxed); !target.compare_exchange_weak(
                 old, static_cast<Word>(combine(accumulator.type, accumulator.type, old, own, 0)));) {
        }
    }
}

bool is_bound(const Program& p, const Inst& inst) {
    return is_access(inst.op) && has_slot(p.memories[inst.memory].space);
}

}  // namespace

std::vector<Accumulator> find_accumulators(const Program& p) {
    if (std::ranges::none_of(p.insts, is_atomic, &Inst::op)) return {};
    std::vector<bool> used(p.size()), excluded(count_slots(p));
    for (Value v = 1; v < p.size(); ++v) {
        for (const Value operand : p.operands(v)) used[operand] = true;
    }
    std::vector<Accumulator> found(excluded.size());
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        if (!is_bound(p, inst)) continue;
        const uint32_t slot = p.memories[inst.memory].slot;
        const Op op = is_atomic(inst.op) && !used[v] && is_int(inst.type) ? atomic_operation(inst.op) : Op::nop;
        const bool differs = found[slot].op != Op::nop && (found[slot].op != op || found[slot].type != inst.type);
        if (op == Op::nop || differs || (inst.offset() | inst.scale()) % inst.bytes != 0) excluded[slot] = true;
        found[slot] = {slot, frame::slot_offset(count_constant_bytes(p), slot), op, inst.type};
    }
    std::erase_if(found, [&](const Accumulator& one) { return one.op == Op::nop || excluded[one.slot]; });
    return found;
}

bool are_worth_copying(std::span<const Accumulator> accumulators, const Launch& launch, double items) {
    size_t bytes = 0;
    for (const Accumulator& accumulator : accumulators)
        bytes += std::min(launch.buffers[accumulator.slot].size, 2 * largest_copies);
    return !accumulators.empty() && bytes <= largest_copies && items_per_word * static_cast<double>(bytes) <= 4 * items;
}

void own_accumulators(Program& p, std::span<const Accumulator> accumulators) {
    for (Inst& inst : p.insts) {
        if (is_bound(p, inst) &&
            std::ranges::count(accumulators, p.memories[inst.memory].slot, &Accumulator::slot) != 0)
            inst.flags |= flag::owned;
    }
}

OwnCopies::OwnCopies(std::span<const Accumulator> accumulators, std::span<const std::byte> arguments)
    : arguments_(arguments.begin(), arguments.end()) {
    for (const Accumulator& accumulator : accumulators) {
        frame::Slot slot{};
        std::memcpy(&slot, &arguments_[accumulator.slot_offset], sizeof slot);
        Copy& copy = copies_.emplace_back(Copy{accumulator, slot.data, std::vector<std::byte>(slot.size)});
        const uint64_t word = neutral(accumulator);
        byte_width(accumulator.type) == 8 ? fill(copy.bytes, word) : fill(copy.bytes, static_cast<uint32_t>(word));
        slot.data = copy.bytes.data();
        std::memcpy(&arguments_[accumulator.slot_offset], &slot, sizeof slot);
    }
}

void OwnCopies::merge() const {
    for (const auto& [accumulator, shared, bytes] : copies_) {
        if (byte_width(accumulator.type) == 8) {
            merge_words(accumulator, bytes, static_cast<uint64_t*>(shared));
        } else {
            merge_words(accumulator, bytes, static_cast<uint32_t*>(shared));
        }
    }
}

}  // namespace heddle
