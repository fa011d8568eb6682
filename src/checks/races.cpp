// Each cell of a shared array has marks in a shadow array: of its last writer, of two of its readers, and of two
// work-items that updated it atomically. Two of a kind are enough, as one of them is not the work-item that asks.
//
//     mark:  a hash of the value written, 16 bits | site, 16 | epoch, 22 | local index, 10
//
// A work-item's epoch counts its barriers. An access races with a mark of its own epoch from beyond its reach: the
// aligned run of local indices that it may have synchronised with since the last barrier. That is the work-item itself;
// after a fence, its subgroup; and after an atomic read and then a fence, the whole group.
#include "checks/races.h"

#include <algorithm>
#include <numeric>

namespace heddle {
namespace {

using lang::UInt;

constexpr uint32_t whole_group = limits::group_size, last_epoch = (1U << 22) - 1, mark_bytes = 8;
enum Plane : uint8_t { writer, reader, second_reader, updater, second_updater };

bool updates(const Inst& inst) { return is_atomic(inst.op) || (inst.flags & flag::atomic) != 0; }

UInt hash_of(lang::Handle value) {
    const UInt bits = UInt(lang::convert(Op::bitcast, int_type(value.width()), value)).resize(64);
    return ((bits ^ (bits >> 32)).resize(32) * 0x9e3779b1U) >> 16;
}

}  // namespace

RaceFinder::RaceFinder(const Program& source, Builder& builder, Recorder& recorder)
    : b_(builder),
      recorder_(recorder),
      shadows_(source.memories.size()),
      epoch_(b_.var(b_.i32(1))),
      reach_(b_.var(b_.i32(1))),
      fenced_reach_(b_.var(b_.i32(source.subgroup_size))) {
    if (source.group_items() == 1) return;
    for (const Inst& inst : source.insts) {
        if (!source.accesses(inst, Space::shared)) continue;
        Shadow& shadow = shadows_[inst.memory];
        const uint32_t scale = source.is_constant(inst.args[0], 0) ? 0 : inst.scale();
        for (const uint32_t step : {scale, inst.offset(), uint32_t{inst.bytes}})
            shadow.cell_bytes = std::gcd(shadow.cell_bytes, step);
        shadow.planes = std::max<uint32_t>(shadow.planes, 1 + (updates(inst) ? second_updater : second_reader));
    }
    for (size_t id = 0; id < shadows_.size(); ++id) {
        if (watches(id)) add_shadow(shadows_[id], source.memories[id].size);
    }
    if (std::ranges::any_of(shadows_, &Shadow::planes)) b_.barrier();
}

// Bounds checks drop the last stores.
void RaceFinder::add_shadow(Shadow& shadow, uint32_t bytes) {
    shadow.cells = bytes / shadow.cell_bytes;
    const uint32_t marks = shadow.cells * shadow.planes;
    shadow.memory = b_.add_memory({.space = Space::shared, .size = marks * mark_bytes});
    const Value zero = b_.i32(0);
    const Label loop = b_.begin_loop({&zero, 1});
    const UInt cleared(b_, b_.parameter(loop, 0));
    b_.break_if((cleared >= 2 * marks).value, loop);
    b_.store({shadow.memory, (cleared + UInt(b_, b_.id(Op::local_index))).value, 4}, zero);
    const Value next = (cleared + b_.program().group_items()).value;
    b_.end({&next, 1});
}

void RaceFinder::pass_barrier() {
    const UInt epoch = min(current(epoch_) + 1, last_epoch);
    b_.set(epoch_, epoch.value);
    b_.set(reach_, select(epoch == last_epoch, whole_group, epoch.constant(1)).value);
    b_.set(fenced_reach_, b_.i32(b_.program().subgroup_size));
}

void RaceFinder::pass_fence() { b_.set(reach_, max(current(reach_), current(fenced_reach_)).value); }

void RaceFinder::pass_atomic_read() { b_.set(fenced_reach_, b_.i32(whole_group)); }

void RaceFinder::remember(Address first, Address second, UInt mark) {
    const auto distance = [&](Value seen) { return (UInt(b_, seen) ^ mark).resize(32); };
    b_.begin_if((distance(b_.load(Type::i64, second)) >= whole_group).value);
    const Value earlier = b_.atomic(Op::atomic_swap, first, mark.value);
    b_.begin_if((distance(earlier) - 1 < whole_group - 1).value);
    b_.store(second, earlier);
    b_.end();
    b_.end();
}

void RaceFinder::check(const Inst& access, Action action, uint32_t line) {
    const Shadow& shadow = shadows_[access.memory];
    const CheckSite site{Fault::race, action, access.memory, line};
    const bool is_plain_write = action == Action::writes && !updates(access);
    const UInt stamp = (current(epoch_) * whole_group) + UInt(b_, b_.id(Op::local_index)), reach = current(reach_);
    UInt upper = stamp.constant(std::min(recorder_.number(site), 0xffffU));
    if (is_plain_write) upper = upper | (hash_of({&b_, access.args[2]}) << 16);
    const UInt mark = stamp.resize(64) | (upper.resize(64) << 32);

    UInt rival = mark.constant(0);
    const auto races = [&](UInt seen) { return (seen.resize(32) ^ stamp) - reach < whole_group - reach; };
    for (uint32_t cell = 0; cell < access.bytes / shadow.cell_bytes; ++cell) {
        const auto at = [&](uint32_t plane) {
            const uint32_t first = (plane * shadow.cells) + (access.offset() / shadow.cell_bytes) + cell;
            const uint32_t step = std::clamp(access.scale() / shadow.cell_bytes, 1U, std::max(shadow.cells, 1U));
            return Address{shadow.memory, access.args[0], step * mark_bytes, first * mark_bytes};
        };
        for (uint32_t plane = 0; plane < shadow.planes; ++plane) {
            const bool conflicts = plane == writer   ? !is_plain_write
                                   : plane < updater ? action != Action::reads
                                                     : !updates(access);
            if (!conflicts) continue;
            const UInt seen(b_, b_.load(Type::i64, at(plane)));
            rival = select(races(seen), seen, rival);
        }
        if (is_plain_write) {
            // Work-items may all write the same value, such as a flag.
            const UInt seen(b_, b_.atomic(Op::atomic_swap, at(writer), mark.value));
            rival = select(races(seen) & (((seen ^ mark) >> 48) != 0), seen, rival);
        } else if (action != Action::reads) {
            remember(at(updater), at(second_updater), mark);
        } else if (!updates(access)) {
            remember(at(reader), at(second_reader), mark);
        }
    }
    const Value other = (rival.resize(32) % whole_group).value;
    recorder_.record_if(rival.resize(32) != 0, site, {&access, other, ((rival >> 32).resize(32) & 0xffff).value});
}

}  // namespace heddle
