// Widening: each value becomes a part for each register of the gang, and value numbering merges what they share.
// All control flow is uniform by now, so it is copied as it is.
#include <algorithm>
#include <bit>
#include <cstddef>

#include "opt/analysis.h"
#include "opt/companions.h"
#include "spmd/accesses.h"
#include "spmd/frame.h"
#include "spmd/neighbours.h"
#include "spmd/passes.h"
#include "spmd/subgroups.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

// An `each` that comes to no more instructions than this is unrolled, which makes its local ids constants.
constexpr uint32_t unrolled_size = 320;

// A fence binds only the compiler, unless the kernel has a way to synchronise with another thread: then it is volatile.
// It is also atomic if that may be a store, which even x86 lets later loads overtake.
uint8_t fence_flags(const Program& p) {
    uint8_t flags = 0;
    for (const Inst& inst : p.insts) {
        const bool signals = is_atomic(inst.op) || (is_access(inst.op) && (inst.flags & flag::volatile_) != 0);
        if (!signals || p.memories[inst.memory].space == Space::shared) continue;
        flags |= flag::volatile_ | (inst.op == Op::store ? flag::atomic : 0);
    }
    return flags;
}

class Widener final : public CompanionRewriter {
public:
    Widener(const Program& source, const Machine& machine, const Gang& gang)
        : CompanionRewriter(source),
          gang_(gang),
          fence_flags_(fence_flags(source)),
          uniformity_(gang.scalar && gang.loop_registers == 0 ? Uniformity(source.size())
                                                              : Uniformity(source, gang.axes)),
          parts_(b, machine),
          accesses_(parts_, source, gang),
          first_part_(source.size()),
          grouped_(source.size()),
          used_(source.size()) {
        uint32_t count = 1;
        for (Value v = 1; v < in.size(); ++v) {
            first_part_[v] = count;
            count += uniformity_.varies(v) ? value_registers() : 1;
            for (const Value operand : in.operands(v)) used_[operand] = used_[operand] || live[v] != 0;
        }
        values_.resize(count);
    }

    Widened run_whole() {
        for (Value v = 1; v < in.size(); ++v) {
            if (live[v] != 0 && is_leaf(in[v].op)) part(v, 0) = parts_.of(b.constant(in[v].type, in[v].imm));
        }
        gang_.scalar && !gang_.spans_groups ? run_gang(1, 1) : loop_over_box(2);
        return {.program = b.finish(),
                .tables = accesses_.take_tables(),
                .scratch_bytes = accesses_.scratch_bytes(),
                .traits = {.widest_registers = widest_, .could_guess = accesses_.could_guess()}};
    }

private:
    using Waiting = std::pair<Value, std::vector<Value>>;  // accesses, and the one at whose place they run

    Part& part(Value v, unsigned r) { return values_[first_part_[v] + (uniformity_.varies(v) ? r : 0)]; }
    unsigned value_registers() const { return std::max(gang_.register_count(), gang_.loop_registers); }
    unsigned copies(Value v) const { return uniformity_.varies(v) ? registers_ : 1; }

    Value box_begin(unsigned axis) { return accesses_.box_bound(offsetof(Box, begin) + (4 * axis)); }
    Value box_end(unsigned axis) { return accesses_.box_bound(offsetof(Box, end) + (4 * axis)); }

    // Runs `body` at least once, for a counter that is always a multiple of `multiple`.
    template <class Body>
    void count(Value first, Value end, uint32_t step, uint32_t multiple, const Body& body) {
        const Label loop = b.begin_loop({&first, 1});
        const Value counter = b.parameter(loop, 0);
        parts_.note_zeros(counter, std::countr_zero(multiple));
        body(counter);
        const Value next = b.op_imm(Op::add, counter, step);
        b.break_if(b.op(Op::ule, end, next), loop);
        b.end({&next, 1});
    }

    void loop_over_box(unsigned axis) {
        const uint32_t lanes = gang_.spans_groups ? gang_.lanes[axis] : 1;
        const Value first = b.op_imm(Op::and_, box_begin(axis), 0 - lanes);
        count(first, box_end(axis), gang_.spans_groups ? gang_.length(axis) : 1, lanes, [&](Value counter) {
            position_[axis] = counter;
            if (axis > 0) {
                loop_over_box(axis - 1);
            } else if (gang_.spans_groups) {
                run_gang(1, value_registers());
            } else if (in.uses(Op::each)) {
                visit_program();
            } else {
                loop_over_group(0);
            }
        });
    }

    void run_gang(Value first, unsigned registers) {
        widest_ = std::max(widest_, registers_ = registers);
        const Label body = b.begin_block();
        if (first > 1) name(first - 1, body);
        visit_region(first);
        b.end();
        registers_ = 1;
    }

    // A uniform n such that the mask is false from local index n on, or 0.
    Value bound_of(Value mask, Value each, unsigned depth = 0) {
        const Inst& inst = in[mask];
        if (inst.op == Op::and_ && depth < 4) {
            const Value left = bound_of(inst.args[0], each, depth + 1);
            return left != 0 ? left : bound_of(inst.args[1], each, depth + 1);
        }
        const Inst& id = in[inst.args[0]];
        const bool linear =
            id.op == Op::local_index || (id.op == Op::local_id && id.imm == 0 && in.group_items() == in.group_size[0]);
        const Value limit = inst.args[1];
        if (!is_comparison(inst.op) || inst.op == Op::ne || !linear || (limit > each && !in.is_constant(limit)))
            return 0;
        const bool is_signed = inst.op == Op::slt || inst.op == Op::sle;
        Value bound = parts_.scalar(part(limit, 0), Type::i32);
        bound = b.op_imm(Op::umin, is_signed ? b.op_imm(Op::smax, bound, 0) : bound, in.group_items());
        return b.op_imm(Op::add, bound, inst.op == Op::slt || inst.op == Op::ult ? 0 : 1);
    }

    // How many of the group's items have something to do in an `each`: `if (lid < n)` is a loop bound.
    Value busy_items(Value each) {
        const Value all = b.i32(in.group_items());
        Value busy = b.i32(0);
        for (Value v = each + 1; each != 0 && v < in[each].end(); ++v) {
            if (!has(in[v].op, property::effect) || in[v].op == Op::fence) continue;
            const Value bound = bound_of(in[v].args[1], each);
            if (bound == 0) return all;
            busy = b.op(Op::umax, busy, bound);
        }
        return each != 0 ? b.op(Op::umin, busy, all) : all;
    }

    void loop_over_group(Value each) {
        const Value busy = busy_items(each);
        const bool known = b.program().is_constant(busy);
        const uint32_t filled = padded(known ? b[busy].low() : in.group_items(), in, parts_.machine) / parts_.width;
        unsigned registers = gang_.register_count();
        if (each != 0 && gang_.per_region)
            registers = std::min(registers, choose_registers(in, each, parts_.machine, filled));
        registers = std::max(registers, subgroup_registers(in, parts_.machine));
        while (filled % registers != 0) registers /= 2;
        const uint32_t lanes = registers * parts_.width, size = (each != 0 ? in[each].end() : in.size()) - each;
        const auto run_from = [&](Value first_item) {
            first_item_ = first_item;
            run_gang(each + 1, registers);
        };
        if (known && (filled <= registers || (gang_.thorough && filled * size <= unrolled_size))) {
            for (uint32_t item = 0; item < filled * parts_.width; item += lanes) run_from(b.i32(item));
        } else {
            count(b.i32(0), busy, lanes, lanes, run_from);
        }
    }

    // A coordinate along one axis, for each lane of register r: its place in the gang, plus `scalar`.
    Part coordinate(unsigned axis, unsigned r, Value scalar) {
        const auto digit = [axis](const Extent& radix, unsigned n) {
            return (axis == 0 ? n : axis == 1 ? n / radix[0] : n / radix[0] / radix[1]) % radix[axis];
        };
        Lanes constants{};
        for (unsigned l = 0; l < parts_.width; ++l)
            constants[l] = (digit(gang_.registers, r) * gang_.lanes[axis]) + digit(gang_.lanes, l);
        return parts_.of_lanes(constants, scalar);
    }

    Part linear(unsigned r, Value scalar) {
        Lanes constants{};
        for (unsigned l = 0; l < parts_.width; ++l) constants[l] = (r * parts_.width) + l;
        return parts_.of_lanes(constants, scalar);
    }

    Part apply(Op op, const Part& x, uint32_t y) { return parts_.apply(op, Type::i32, x, {.offset = y}); }

    // Exact for a dividend and a divisor within a group's size.
    Part divide(const Part& x, uint32_t by) {
        if (std::has_single_bit(by)) return apply(Op::lshr, x, std::countr_zero(by));
        return apply(Op::lshr, apply(Op::mul, x, (1U << 20) / by + 1), 20);
    }

    // The local index divided by the items in the first `axes` axes.
    Part local_quotient(unsigned axes, unsigned r) {
        uint32_t items = 1;
        for (unsigned axis = 0; axis < axes; ++axis) items *= in.group_size[axis];
        if (items == in.group_items()) return {};
        if (items % parts_.width != 0) return divide(linear(r, first_item_), items);
        Part first_lane = parts_.of(first_item_);
        first_lane.offset += r * parts_.width;
        return divide(first_lane, items);
    }

    Part local_id(unsigned axis, unsigned r) {
        const uint32_t size = in.group_size[axis];
        if (size == 1) return {};
        const Part whole = local_quotient(axis, r), carried = local_quotient(axis + 1, r);
        if (carried == Part{}) return whole;
        return std::has_single_bit(size) ? apply(Op::and_, whole, size - 1)
                                         : parts_.apply(Op::sub, Type::i32, whole, apply(Op::mul, carried, size));
    }

    Part is_item(unsigned r) {
        if (!gang_.spans_groups) return apply(Op::ult, linear(r, first_item_), in.group_items());
        Part inside{.offset = 1};
        for (unsigned axis = 0; axis < 3; ++axis) {
            if (gang_.length(axis) == 1) continue;
            const Value begin = box_begin(axis);
            const Part distance = coordinate(axis, r, b.op(Op::sub, position_[axis], begin));
            const Part length = parts_.of(b.op(Op::sub, box_end(axis), begin));
            inside = parts_.apply(Op::and_, Type::b1, inside, parts_.apply(Op::ult, Type::i32, distance, length));
        }
        return inside;
    }

    // A value in each register of the subgroup that register r is in.
    std::vector<Part> across_subgroup(Value v, unsigned r) {
        const unsigned count = subgroup_registers(in, parts_.machine);
        std::vector<Part> all(count);
        for (unsigned i = 0; i < count; ++i) all[i] = part(v, r - (r % count) + i);
        return all;
    }

    Part compute(Value v, unsigned r) {
        const Inst& inst = in[v];
        const unsigned axis = inst.low();
        switch (inst.op) {
        case Op::global_id:
            if (gang_.spans_groups) return coordinate(axis, r, position_[axis]);
            return parts_.apply(Op::add, Type::i32, apply(Op::mul, parts_.of(position_[axis]), in.group_size[axis]),
                                local_id(axis, r));
        case Op::local_id: return local_id(axis, r);
        case Op::local_index: return linear(r, first_item_);
        case Op::gang_lane: return uniformity_.varies(v) ? linear(r, 0) : Part{};
        case Op::group_id: return parts_.of(position_[axis]);
        case Op::group_count:
            return parts_.of(accesses_.argument(offsetof(frame::Arguments, group_count) + (4 * axis)));
        case Op::buffer_size: return parts_.of(accesses_.size_of(static_cast<MemoryId>(inst.imm)));
        case Op::is_item: return is_item(r);
        case Op::is_active: return {.offset = 1};
        case Op::clock: return r == 0 ? parts_.of(b.clock()) : part(v, 0);
        case Op::ballot: return ballot_of(parts_, in.subgroup_size, across_subgroup(inst.args[0], r));
        case Op::subgroup_shuffle:
            return shuffle_of(parts_, in.subgroup_size, inst.type, across_subgroup(inst.args[0], r),
                              part(inst.args[1], r));
        case Op::any: {
            Part anyone;
            for (unsigned i = 0; i < copies(inst.args[0]); ++i)
                anyone = parts_.apply(Op::or_, Type::b1, anyone, part(inst.args[0], i));
            return parts_.of(parts_.any(anyone));
        }
        case Op::quad_swap: {
            Lanes sources{};
            for (unsigned l = 0; l < parts_.width; ++l) sources[l] = l ^ inst.low();
            return parts_.permute(part(inst.args[0], r), inst.type, sources);
        }
        case Op::call:
            b.append({.op = Op::call, .args = {part(inst.args[0], r).value, part(inst.args[1], r).value}});
            return {};
        default:
            return parts_.apply(inst, in[inst.args[0]].type,
                                {part(inst.args[0], r), part(inst.args[1], r), part(inst.args[2], r)});
        }
    }

    Access access(Value v, unsigned r) {
        const auto& [index, mask, value, expected] = in[v].args;
        return {in[v],          in[v].op == Op::store ? in[value].type : in[v].type,
                part(index, r), part(mask, r),
                part(value, r), part(expected, r)};
    }

    // Whether the registers touch consecutive words in each lane, as in a transposition.
    bool registers_are_neighbours(Value v) {
        if (registers_ == 1 || !uniformity_.varies(v)) return false;
        const Access first = access(v, 0);
        bool adjacent = false;
        for (unsigned r = 1; r < registers_; ++r) {
            const Access other = access(v, r);
            const uint32_t distance = other.index.offset - first.index.offset;
            if (other.index.value != first.index.value || other.index.pattern != first.index.pattern ||
                other.mask != first.mask || distance > 1U << 16)
                return false;
            adjacent |= distance * first.inst.scale() == 4;
        }
        return adjacent && accesses_.is_strided(first);
    }

    // Some registers of some neighbouring loads or stores. A later one's index may not have been computed yet.
    void move_together(const std::vector<Value>& members, unsigned first, unsigned last) {
        std::vector<Access> group;
        const Value leading = in[members[0]].args[0];
        for (unsigned r = first; r < last; ++r) {
            for (const Value member : members) {
                Access& added = group.emplace_back(access(member, r));
                added.addend = static_cast<int32_t>(split_offset(in, in[member].args[0]).addend -
                                                    split_offset(in, leading).addend +
                                                    (part(leading, r).offset - part(leading, first).offset));
                if (group.size() > 1) added.index = apply(Op::add, group[0].index, added.addend);
            }
        }
        std::vector<Part> results;
        if (!PartBuilder::is_false(group[0].mask)) results = accesses_.move(group);
        for (size_t i = 0; i < group.size() && group[i].inst.op == Op::load; ++i) {
            part(members[i % members.size()], first + (i / members.size())) =
                results.empty() ? parts_.of(b.constant(group[i].type, 0)) : results[i];
        }
    }

    // Neighbouring loads all run at the first one's place, and stores at the last one's.
    void visit_load_or_store(Value v) {
        if (!grouped_[v]) {
            std::vector<Value> members = accesses_.is_strided(access(v, 0)) ? find_neighbours(in, v) : std::vector{v};
            std::erase_if(members, [&](Value member) { return live[member] == 0 || grouped_[member]; });
            // Stores that wait for their last neighbour have not happened yet, so no load may rise above that one.
            for (const auto& [last, stores] : waiting_) {
                if (in[v].op == Op::load && may_alias(in, in[last].memory, in[v].memory))
                    members.erase(std::ranges::upper_bound(members, last), members.end());
            }
            for (const Value member : members) grouped_[member] = true;
            const Value due = in[v].op == Op::load ? v : members.back();
            waiting_.emplace_back(due, std::move(members));
        }
        grouped_[v] = false;
        const auto group = std::ranges::find(waiting_, v, &Waiting::first);
        if (group == waiting_.end()) return;
        const bool varies =
            std::ranges::any_of(group->second, [&](Value member) { return uniformity_.varies(member); });
        const unsigned step = registers_are_neighbours(group->second[0]) ? registers_ : 1;
        for (unsigned r = 0; r < (varies ? registers_ : 1); r += step) move_together(group->second, r, r + step);
        waiting_.erase(group);
    }

    void visit_atomic(Value v) {
        if (gang_.scalar) {
            part(v, 0) = accesses_.scalar_atomic(access(v, 0));
            return;
        }
        std::vector<Access> all;
        for (unsigned r = 0; r < registers_; ++r) all.push_back(access(v, r));
        std::ranges::copy(accesses_.atomic(all, used_[v]), &part(v, 0));
    }

    // Phis go along jumps as the vectors or scalars of their parts, in place of the plain copy's values.
    bool is_kept(Value /*phi*/) const override { return false; }

    void pass_companions(Value phi, Value operand, std::vector<Value>& values) override {
        const Type type = in[phi].type;
        for (unsigned r = 0; live[phi] != 0 && r < copies(phi); ++r) {
            values.push_back(uniformity_.varies(phi) ? parts_.vector(part(operand, r), type)
                                                     : parts_.scalar(part(operand, 0), type));
            if (uniformity_.varies(phi) && bit_width(type) == 64)
                values.push_back(parts_.vector(part(operand, r), type, 1));
        }
    }

    void note_alignment(Value phi) {
        const Value loop = in[phi].construct();
        const Value step = in[phi].type == Type::i32 && in.contains(loop, phi) ? find_induction(in, phi).step : 0;
        if (step == 0) return;
        const Value start = in.operands(loop)[in[phi].position()];
        parts_.note_zeros(part(phi, 0).value,
                          std::min(parts_.low_zeros(part(start, 0)), parts_.low_zeros(part(step, 0))));
    }

    void take_companions(Value phi, Values& values) override {
        for (unsigned r = 0; live[phi] != 0 && r < copies(phi); ++r) {
            part(phi, r) = parts_.of(take(values));
            if (uniformity_.varies(phi) && bit_width(in[phi].type) == 64) part(phi, r).upper = take(values);
        }
        if (live[phi] != 0 && !uniformity_.varies(phi)) note_alignment(phi);
    }

    void visit_value(Value v) override {
        const Inst& inst = in[v];
        if (inst.op == Op::each) {
            loop_over_group(v);
        } else if (inst.op == Op::fence) {
            b.append({.op = Op::fence, .flags = fence_flags_});
        } else if (info(inst.op).imm == Imm::structure) {
            if (inst.op == Op::if_) map[inst.args[0]] = parts_.scalar(part(inst.args[0], 0), Type::b1);
            copy(v);
        } else if (is_atomic(inst.op)) {
            visit_atomic(v);
        } else if (is_access(inst.op)) {
            visit_load_or_store(v);
        } else {
            for (unsigned r = 0; r < copies(v); ++r) part(v, r) = compute(v, r);
        }
    }

    const Gang gang_;
    const uint8_t fence_flags_;
    const Uniformity uniformity_;
    PartBuilder parts_;
    AccessBuilder accesses_;
    std::vector<uint32_t> first_part_;
    std::vector<Part> values_;
    std::vector<bool> grouped_;  // an access that goes with its neighbours
    std::vector<bool> used_;
    std::vector<Waiting> waiting_;
    Extent position_{};     // the values that count work-items or groups
    Value first_item_ = 0;  // the local index of the gang's first lane
    unsigned registers_ = 1, widest_ = 1;
};

}  // namespace

Widened widen(const Program& p, const Machine& machine, const Gang& gang) {
    return Widener(p, machine, gang).run_whole();
}

}  // namespace heddle
