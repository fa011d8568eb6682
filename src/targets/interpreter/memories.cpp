#include "targets/interpreter/memories.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>

#include "ir/evaluate.h"

namespace heddle {
namespace {

constexpr uint32_t aligned(uint32_t size) { return (size + 7) & ~7U; }

size_t scratch_bytes(const Program& program, const Memory& memory) {
    if (memory.space == Space::shared) return aligned(memory.size);
    return memory.space == Space::private_ ? size_t{aligned(memory.size)} * program.group_items() : 0;
}

uint64_t combine(const Inst& inst, uint64_t old, uint64_t value, uint64_t expected) {
    if (inst.op == Op::atomic_swap) return value;
    if (inst.op == Op::atomic_cas) return old == expected ? value : old;
    return evaluator(atomic_operation(inst.op))(inst.type, inst.type, old, value, 0);
}

template <class Word>
uint64_t update(const Inst& inst, std::byte* at, uint64_t value, uint64_t expected) {
    Word old = 0;
    // No API promises that a misaligned update is atomic.
    if (reinterpret_cast<uintptr_t>(at) % sizeof old != 0) {
        std::memcpy(&old, at, sizeof old);
        const uint64_t updated = combine(inst, old, value, expected);
        std::memcpy(at, &updated, sizeof old);
        return old;
    }
    const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(at));
    old = word.load();
    while (!word.compare_exchange_weak(old, static_cast<Word>(combine(inst, old, value, expected)))) {
    }
    return old;
}

}  // namespace

Memories::Memories(const Program& program, const Launch& launch)
    : constants_(launch.constants.begin(), launch.constants.end()) {
    size_t scratch_size = 1;
    for (const Memory& memory : program.memories) {
        scratch_size += scratch_bytes(program, memory);
        if (memory.space == Space::constants && memory.size > constants_.size()) constants_.resize(memory.size);
    }
    // calloc leaves the pages of a large private array untouched until they are used.
    scratch_.reset(static_cast<std::byte*>(std::calloc(scratch_size, 1)));
    if (!scratch_) throw std::bad_alloc();

    std::byte* scratch = scratch_.get();
    for (const Memory& memory : program.memories) {
        View view{.data = scratch, .size = memory.size, .raw = memory.space == Space::raw};
        scratch += scratch_bytes(program, memory);
        if (memory.space == Space::private_) view.item_stride = aligned(memory.size);
        if (memory.space == Space::constants) view.data = constants_.data();
        if (memory.space == Space::table)
            view.data = reinterpret_cast<std::byte*>(const_cast<uint8_t*>(memory.data.data()));
        if (has_slot(memory.space)) {
            const BufferRange range = memory.slot < launch.buffers.size() ? launch.buffers[memory.slot] : BufferRange{};
            view.data = static_cast<std::byte*>(range.data);
            view.size = range.usable_size();
        }
        views_.push_back(view);
    }
}

// Null if the access is out of bounds.
std::byte* Memories::locate(const Inst& inst, uint32_t item, uint64_t index) const {
    const View& view = views_[inst.memory];
    const uint64_t byte = (index * inst.scale()) + inst.offset();
    if (view.raw) return std::bit_cast<std::byte*>(byte);
    return byte + inst.bytes <= view.size ? view.data + (size_t{item} * view.item_stride) + byte : nullptr;
}

uint64_t Memories::access(const Inst& inst, uint32_t item, uint64_t index, uint64_t value, uint64_t expected) const {
    static_assert(std::endian::native == std::endian::little, "a narrow access copies the first bytes of a word");
    std::byte* at = locate(inst, item, index);
    if (at == nullptr) return 0;
    if (is_atomic(inst.op)) return (inst.bytes == 8 ? update<uint64_t> : update<uint32_t>)(inst, at, value, expected);
    uint64_t loaded = 0;
    if (inst.op == Op::load) {
        std::memcpy(&loaded, at, inst.bytes);
    } else {
        std::memcpy(at, &value, inst.bytes);
    }
    return loaded;
}

}  // namespace heddle
