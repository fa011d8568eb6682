// The builder's values: appending, and value numbering. builder_structure.cpp has its control flow.
#include "ir/builder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "ir/error.h"
#include "ir/evaluate.h"
#include "ir/peephole.h"

namespace heddle {
namespace {

// An entry of the table is a value, with some bits of its hash above.
constexpr uint32_t value_bits = limits::instructions - 1;

uint32_t hash(const Inst& inst) {
    const auto words = std::bit_cast<std::array<uint64_t, 4>>(inst);
    uint64_t h = 0;
    for (const uint64_t word : words) h = (std::rotl(h, 29) ^ word) * 0x9e3779b97f4a7c15ULL;
    return static_cast<uint32_t>(h >> 32);
}

}  // namespace

Builder::Builder(Extent group_size, Mode mode) : mode_(mode), table_(256) { program_.group_size = group_size; }

Builder::Builder(const Program& like, Mode mode) : mode_(mode), table_(std::bit_ceil(2 * like.size() + 64)) {
    program_.group_size = like.group_size;
    program_.memories = like.memories;
    program_.subgroup_size = like.subgroup_size;
    program_.tables = like.tables;
    program_.strings = like.strings;
    program_.samplers = like.samplers;
    last_write_.resize(like.memories.size());
    const size_t room = like.size() + (like.size() / 4) + 16;
    program_.insts.reserve(room);
    program_.lines.reserve(room);
    program_.lists.reserve(like.lists.size());
    region_of_.reserve(room);
}

Program Builder::finish() {
    ensure(frames_.empty(), "a construct was left open");
    return std::move(program_);
}

MemoryId Builder::add_memory(Memory memory) {
    if (program_.memories.size() >= limits::memories) {
        throw Error("the kernel has more than " + std::to_string(limits::memories) + " buffers and arrays");
    }
    memory.invariant |= is_read_only(memory.space);
    program_.memories.push_back(std::move(memory));
    last_write_.push_back(0);
    return static_cast<MemoryId>(program_.memories.size() - 1);
}

uint32_t Builder::add_string(std::string_view text) {
    auto& strings = program_.strings;
    const auto recent = strings.end() - std::min<std::ptrdiff_t>(std::ssize(strings), 256);
    const auto position = static_cast<uint32_t>(std::find(recent, strings.end(), text) - strings.begin());
    if (position == strings.size()) strings.emplace_back(text);
    return position;
}

uint32_t Builder::add_sampler(const SamplerSource& source) {
    program_.samplers.push_back(source);
    return static_cast<uint32_t>(program_.samplers.size() - 1);
}

bool Builder::visible(Value v) const {
    uint32_t region = region_of_[v];
    while (region != closed && region_links_[region] != region) region = region_links_[region];
    if (region != region_of_[v]) region_links_[region_of_[v]] = region;
    return region != closed;
}

Value Builder::push(const Inst& inst) {
    if (program_.size() >= limits::instructions) {
        throw Error("the kernel has more than " + std::to_string(limits::instructions) + " instructions");
    }
    program_.insts.push_back(inst);
    program_.lines.push_back(line_);
    region_of_.push_back(is_leaf(inst.op) ? 0 : region_);
    return program_.size() - 1;
}

// The entry of an equal instruction, or else the empty one where it belongs. The first few tries are close to the
// entries of its newest operand's other users, so that a large program's table is not missing from the cache.
uint32_t& Builder::find_entry(const Inst& inst, uint32_t scattered) {
    constexpr unsigned near_tries = 6, nearby = 512;
    const uint32_t mask = table_.size() - 1, newest = std::ranges::max(inst.args);
    uint32_t slot = newest != 0 ? (2 * newest) + (scattered % nearby) : scattered;
    for (unsigned tries = 1;; ++tries) {
        uint32_t& entry = table_[slot & mask];
        const bool is_alike = (entry ^ scattered) <= value_bits;
        if (entry == 0 || (is_alike && std::memcmp(&program_[entry & value_bits], &inst, sizeof inst) == 0))
            return entry;
        slot = tries < near_tries ? slot + 1 : scattered + (tries * (tries + 1) / 2);
    }
}

void Builder::grow_table() {
    std::vector<uint32_t> old(table_.size() * 4);
    old.swap(table_);
    for (const uint32_t entry : old) {
        if (const Inst& inst = program_[entry & value_bits]; entry != 0) find_entry(inst, hash(inst)) = entry;
    }
}

// Finds an equal, visible instruction from position `since` on, or appends this one.
Value Builder::merge(const Inst& inst, uint32_t since) {
    if (2 * size_t{table_used_} > table_.size()) grow_table();
    const uint32_t scattered = hash(inst);
    uint32_t& entry = find_entry(inst, scattered);
    if (const Value v = entry & value_bits; v != 0 && v >= since && visible(v)) return v;
    const Value added = push(inst);
    if (entry == 0) ++table_used_;
    entry = (scattered & ~value_bits) | added;
    return added;
}

uint32_t& Builder::last_write(MemoryId memory) {
    return program_.memories[memory].may_overlap() ? last_aliased_write_ : last_write_[memory];
}

void Builder::note_write(const Inst& inst) {
    const bool orders_others =
        inst.op == Op::barrier || inst.op == Op::fence || inst.op == Op::call || inst.op == Op::foreign_effect;
    (orders_others ? last_clobber_ : last_write(inst.memory)) = program_.size();
}

Value Builder::append(Inst inst) {
    if (is_leaf(inst.op)) return merge(inst, 0);
    if (!reachable_) return inst.type == Type::none ? 0 : undef(inst.type);
    if (mode_ == Mode::verbatim) return push(inst);
    if (const Value simpler = peephole(*this, inst)) return simpler;
    if (inst.op == Op::nop) return 0;
    if (has(inst.op, property::pure)) return merge(inst, 0);
    // Until a program is widened, two places in it need not have the same gangs.
    if (inst.op == Op::any) return is_vector(type(inst.args[0])) ? merge(inst, 0) : push(inst);
    if (inst.op == Op::foreign_read) return merge(inst, last_clobber_);
    if (has(inst.op, property::effect)) {
        if (inst.op != Op::set && inst.op != Op::print) note_write(inst);
    } else if (info(inst.op).imm == Imm::address && (inst.flags & flag::volatile_) == 0) {
        const bool invariant = program_.memories[inst.memory].invariant;
        return merge(inst, invariant ? 0 : std::max(last_write(inst.memory), last_clobber_));
    }
    return push(inst);
}

Value Builder::chain(Values values) {
    Value link = i32(0);
    for (const Value value : values) link = append({.op = Op::operands, .type = Type::i32, .args = {link, value}});
    return link;
}

Value Builder::constant(Type type, uint64_t bits) {
    return merge({.op = Op::constant, .type = type, .imm = bits & all_ones(type)}, 0);
}

Value Builder::lanes(Type type, const Lanes& table) {
    auto& tables = program_.tables;
    // Looking only at the latest keeps this linear; a miss costs a second copy of the constant.
    const auto recent = tables.end() - std::min<std::ptrdiff_t>(std::ssize(tables), 256);
    const auto position = static_cast<uint64_t>(std::find(recent, tables.end(), table) - tables.begin());
    if (position == tables.size()) tables.push_back(table);
    return append({.op = Op::lanes, .type = type, .imm = position});
}

Value Builder::floating(Type type, double value) { return constant(type, float_bits(type, value)); }

Value Builder::op(Op op, Value a, Value b, Value c, uint8_t flags) {
    const Type result = op == Op::select ? type(b) : is_comparison(op) ? condition_type(type(a)) : type(a);
    return append({.op = op, .type = op == Op::any ? Type::b1 : result, .flags = flags, .args = {a, b, c}});
}

Value Builder::access(Op op, Type type, Address at, Value value, Value expected, uint8_t flags) {
    return append({.op = op,
                   .type = op == Op::store ? Type::none : type,
                   .flags = flags,
                   .bytes = static_cast<uint8_t>(byte_width(type)),
                   .memory = at.memory,
                   .args = {at.index != 0 ? at.index : i32(0), boolean(true), value, expected},
                   .imm = Inst::pair(at.offset, at.scale)});
}

}  // namespace heddle
