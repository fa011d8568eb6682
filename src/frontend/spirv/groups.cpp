#include "frontend/spirv/groups.h"

#include <algorithm>
#include <bit>

#include "builtins/numeric.h"
#include "builtins/subgroup.h"
#include "ir/evaluate.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using namespace lang;

struct Combiner {
    spv::Op spirv;
    Op op;
};

constexpr Combiner combiners[] = {
    {OpGroupIAdd, Op::add},
    {OpGroupFAdd, Op::fadd},
    {OpGroupFMin, Op::fmin},
    {OpGroupUMin, Op::umin},
    {OpGroupSMin, Op::smin},
    {OpGroupFMax, Op::fmax},
    {OpGroupUMax, Op::umax},
    {OpGroupSMax, Op::smax},
    {OpGroupNonUniformIAdd, Op::add},
    {OpGroupNonUniformFAdd, Op::fadd},
    {OpGroupNonUniformIMul, Op::mul},
    {OpGroupNonUniformFMul, Op::fmul},
    {OpGroupNonUniformSMin, Op::smin},
    {OpGroupNonUniformUMin, Op::umin},
    {OpGroupNonUniformFMin, Op::fmin},
    {OpGroupNonUniformSMax, Op::smax},
    {OpGroupNonUniformUMax, Op::umax},
    {OpGroupNonUniformFMax, Op::fmax},
    {OpGroupNonUniformBitwiseAnd, Op::and_},
    {OpGroupNonUniformBitwiseOr, Op::or_},
    {OpGroupNonUniformBitwiseXor, Op::xor_},
    {OpGroupNonUniformLogicalAnd, Op::and_},
    {OpGroupNonUniformLogicalOr, Op::or_},
    {OpGroupNonUniformLogicalXor, Op::xor_},
};

UInt all_lanes(Builder& b) { return {b, b.constant(Type::i32, (1ULL << b.program().subgroup_size) - 1)}; }
UInt lanes_below(Builder& b) { return (1 << subgroup_lane(b)) - 1; }
UInt lanes_up_to(Builder& b) { return (2 << subgroup_lane(b)) - 1; }

// One instruction. Its first operand is its scope.
class GroupOperation {
public:
    GroupOperation(Translator& translator, const Instruction& inst) : t_(translator), b_(t_.builder()), inst_(inst) {
        const auto scope = static_cast<spv::Scope>(t_.constant_operand(inst[0]));
        of_group_ = scope == spv::Scope::Workgroup && inst.op <= OpGroupSMax;
        if (!of_group_ && scope != spv::Scope::Subgroup) unsupported(name_of(inst.op) + " in this scope");
        t_.use_subgroups();
    }

    void translate() {
        const Combiner* combiner = std::ranges::find(combiners, inst_.op, &Combiner::spirv);
        if (combiner != std::end(combiners)) return fold(combiner->op);
        if (inst_.op == OpGroupNonUniformBallot) {
            const std::span<Value> words = t_.room(4);
            std::ranges::fill(words, b_.i32(0));
            words[0] = ballot(condition()).value;
            return t_.define(inst_, words);
        }
        if (inst_.op == OpGroupNonUniformBroadcastFirst) return for_each(inst_[1], broadcast_first);
        if (inst_.op == OpGroupBroadcast && of_group_)
            return for_each(inst_[1], [&](Handle x) { return group_broadcast(x, local_index()); });
        if (const std::optional<UInt> lane = source_lane())
            return for_each(inst_[1], [&](Handle x) { return shuffle(x, *lane); });
        const Handle result = scalar();
        const Type wanted = t_.result_type(inst_).only;
        t_.define(inst_, is_int(wanted) && is_int(result.type()) ? UInt(result).resize(bit_width(wanted)).value
                                                                 : result.value);
    }

private:
    Bool condition() const { return {b_, t_.number(inst_[1], is_bool)}; }
    UInt integer(size_t operand) const { return UInt(b_, t_.number(inst_[operand], is_int)).resize(32); }

    // A subgroup's bits are all in the first word of a ballot.
    UInt mask(size_t operand) const {
        const Value word = t_.numbers(inst_[operand])[0];
        check(b_.type(word) == Type::i32, "a ballot has the wrong type");
        return UInt(b_, word) & all_lanes(b_);
    }

    template <class Function>
    void for_each(Id operand, const Function& function) {
        const Values given = t_.numbers(operand);
        const std::span<Value> results = t_.room(given.size());
        std::ranges::transform(given, results.begin(), [&](Value v) { return function(Handle{&b_, v}).value; });
        t_.define(inst_, results);
    }

    Fold kind_of_fold() const {
        check(inst_[1] <= static_cast<uint32_t>(spv::GroupOperation::ClusteredReduce),
              "a group operation does not exist");
        return std::array{Fold::reduce, Fold::inclusive_scan, Fold::exclusive_scan, Fold::reduce}[inst_[1]];
    }

    uint32_t cluster(size_t operand) const {
        const uint64_t size = inst_.size() > operand ? t_.constant_operand(inst_[operand]) : limits::subgroup_size;
        check(std::has_single_bit(size), "a cluster's size is not a power of two");
        return static_cast<uint32_t>(std::min<uint64_t>(size, b_.program().subgroup_size));
    }

    void fold(Op op) {
        for_each(inst_[2], [&](Handle x) {
            const bool suits =
                is_bool(x.type()) ? info(op).signature == Signature::bitwise : identity(op, x.type()).has_value();
            check(suits, "a group operation has the wrong type");
            return of_group_ ? group_fold(kind_of_fold(), op, x) : subgroup_fold(kind_of_fold(), op, x, cluster(3));
        });
    }

    UInt local_index() const {
        const Values id = t_.numbers(inst_[2]);
        check(id.size() <= 3 && is_int(b_.type(id[0])), "a local id has the wrong type");
        UInt index(b_, b_.i32(0));
        for (size_t axis = id.size(); axis-- > 0;)
            index = (index * b_.program().group_size[axis]) + UInt(b_, id[axis]).resize(32);
        return index;
    }

    std::optional<UInt> source_lane() const {
        const UInt lane = subgroup_lane(b_);
        switch (inst_.op) {
        case OpGroupBroadcast:
        case OpGroupNonUniformBroadcast:
        case OpGroupNonUniformShuffle: return integer(2);
        case OpGroupNonUniformShuffleXor: return lane ^ integer(2);
        case OpGroupNonUniformShuffleUp: return lane - integer(2);
        case OpGroupNonUniformShuffleDown: return lane + integer(2);
        case OpGroupNonUniformQuadBroadcast: return (lane & ~3U) | (integer(2) & 3);
        case OpGroupNonUniformQuadSwap: return lane ^ (integer(2) + 1);
        case OpGroupNonUniformRotateKHR: return (lane & (0 - cluster(3))) | ((lane + integer(2)) & (cluster(3) - 1));
        default: return {};
        }
    }

    Handle scalar() const {
        switch (inst_.op) {
        case OpGroupNonUniformElect: return elect(b_);
        case OpGroupAll:
        case OpGroupNonUniformAll:
            return of_group_ ? group_fold(Fold::reduce, Op::and_, condition()) : subgroup_all(condition());
        case OpGroupAny:
        case OpGroupNonUniformAny:
            return of_group_ ? group_fold(Fold::reduce, Op::or_, condition()) : subgroup_any(condition());
        case OpGroupNonUniformInverseBallot: return ((mask(1) >> subgroup_lane(b_)) & 1) != 0;
        case OpGroupNonUniformBallotBitExtract: return ((mask(1) >> integer(2)) & 1) != 0;
        case OpGroupNonUniformBallotFindLSB: return find_lsb(mask(1));
        case OpGroupNonUniformBallotFindMSB: return find_umsb(mask(1));
        case OpGroupNonUniformBallotBitCount: {
            const Fold kind = kind_of_fold();
            const UInt counted = kind == Fold::reduce           ? all_lanes(b_)
                                 : kind == Fold::inclusive_scan ? lanes_up_to(b_)
                                                                : lanes_below(b_);
            return apply(Op::popcount, {{mask(2) & counted}});
        }
        default: {
            Bool equal(b_, b_.boolean(true));
            for (const Value v : t_.numbers(inst_[1])) equal = equal & subgroup_all_equal({&b_, v});
            return equal;
        }
        }
    }

    Translator& t_;
    Builder& b_;
    const Instruction& inst_;
    bool of_group_ = false;
};

UInt lane_mask(Builder& b, spv::BuiltIn built_in) {
    using enum spv::BuiltIn;
    switch (built_in) {
    case SubgroupEqMask: return 1 << subgroup_lane(b);
    case SubgroupGeMask: return all_lanes(b) & ~lanes_below(b);
    case SubgroupGtMask: return all_lanes(b) & ~lanes_up_to(b);
    case SubgroupLeMask: return lanes_up_to(b);
    default: return lanes_below(b);
    }
}

}  // namespace

bool translate_group_operation(Translator& t, const Instruction& inst) {
    const bool is_ours = (inst.op >= OpGroupAll && inst.op <= OpGroupSMax) ||
                         (inst.op >= OpGroupNonUniformElect && inst.op <= OpGroupNonUniformQuadSwap) ||
                         inst.op == OpGroupNonUniformRotateKHR;
    if (is_ours) GroupOperation(t, inst).translate();
    return is_ours;
}

Value subgroup_built_in(Translator& t, spv::BuiltIn built_in, unsigned component) {
    using enum spv::BuiltIn;
    const bool is_mask = is_lane_mask(built_in);
    if (!is_mask && (built_in < SubgroupSize || built_in > SubgroupLocalInvocationId)) return 0;
    t.use_subgroups();
    Builder& b = t.builder();
    if (is_mask) return component == 0 ? lane_mask(b, built_in).value : b.i32(0);
    if (built_in == SubgroupId) return subgroup_id(b).value;
    if (built_in == SubgroupLocalInvocationId) return subgroup_lane(b).value;
    if (built_in == NumSubgroups || built_in == NumEnqueuedSubgroups) return b.i32(subgroup_count(b));
    // OpenCL's size is that of this subgroup, which may be partial.
    return built_in == SubgroupSize && t.binary().is_opencl() ? subgroup_items(b).value
                                                              : b.i32(b.program().subgroup_size);
}

}  // namespace heddle::spirv
