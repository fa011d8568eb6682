// Branches, loops and jumps.
#include <algorithm>
#include <utility>

#include "ir/evaluate.h"
#include "random/fuzz/generator.h"

namespace heddle::fuzz {

// Only converged flow can bring uniform values together.
std::vector<Generator::Kind> Generator::result_kinds(bool converged) {
    const bool crowded = dice_.percent(3);
    const uint32_t usual = dice_.percent(10) ? dice_.between(4, 7) : dice_.one_of({0, 0, 1, 1, 2, 3});
    std::vector<Kind> kinds(crowded ? dice_.between(8, 24) : usual, any_kind());
    for (Kind& kind : kinds) {
        if (!crowded) kind = any_kind();
        kind.uniform &= converged;
    }
    return kinds;
}

std::vector<Value> Generator::values_for(const std::vector<Kind>& kinds) {
    std::vector<Value> values;
    for (size_t i = 0; i < kinds.size() && b_.reachable(); ++i)
        values.push_back(value(kinds[i], dice_.one_of({0, 0, 1})));
    return values;
}

void Generator::enter(Label label, const std::vector<Kind>& results, bool converged, Body ending) {
    targets_.push_back({label, results, converged, std::move(ending)});
    converged_ = converged;
}

void Generator::leave(Values values) {
    const Values results = b_.end(values);
    for (size_t i = 0; i < results.size(); ++i) remember(results[i], targets_.back().results[i].uniform);
    targets_.pop_back();
    converged_ = targets_.size() <= 1 || targets_.back().converged;
}

// For bodies without jumps.
void Generator::guarded(Value condition, const Body& body) {
    const bool converged = std::exchange(converged_, false);
    b_.begin_if(condition);
    region({}, body);
    b_.end();
    converged_ = converged;
}

const Generator::Target* Generator::any_target() {
    const size_t open = targets_.size() - 1 - nearest_barred_;
    const Target& target =
        open == 0 || dice_.percent(10) ? targets_[0] : targets_[targets_.size() - 1 - dice_.below(open)];
    return converged_ || !target.converged ? &target : nullptr;
}

void Generator::jump(const Target& target) {
    if (target.label == targets_[0].label) finish_item();
    const std::vector<Value> values = values_for(target.results);
    end_way_out(target.ending);
    b_.break_to(target.label, values);
}

void Generator::early_exit() {
    const Target* chosen = any_target();
    if (chosen == nullptr) return;
    const Target target = *chosen;
    const bool uniform = target.converged || dice_.percent(uniform_chance_);
    Value taken = value({Type::b1, uniform}, 1);
    // Exits are rare, so that the code after them runs too.
    if (dice_.percent(60)) taken = b_.op(Op::and_, taken, condition(uniform));
    enter(b_.begin_if(taken), {}, converged_ && uniform);
    region({}, [&] {
        if (dice_.percent(30)) statements(2);
    });
    region({}, [&] { jump(target); });
    leave({});
}

void Generator::branch() {
    const bool uniform = dice_.percent(uniform_chance_ + 10), converged = converged_ && uniform && dice_.percent(80);
    const Value taken = dice_.percent(50) ? fresh_value({Type::b1, uniform}, 0) : value({Type::b1, uniform});
    const std::vector<Kind> results = result_kinds(converged);
    const Body ending = common_ending();
    const auto arm = [&](uint32_t chance) {
        std::vector<Value> values = region(results, [&] {
            if (dice_.percent(chance)) statements();
            const Target* target = b_.reachable() && dice_.percent(10) ? any_target() : nullptr;
            if (target != nullptr && (target != targets_.data() || dice_.percent(30))) jump(*target);
        });
        end_way_out(ending);
        return values;
    };
    enter(b_.begin_if(taken), results, converged, ending);
    b_.begin_else(arm(90));
    leave(arm(45));
}

void Generator::block() {
    const bool converged = converged_ && dice_.percent(50);
    const std::vector<Kind> results = result_kinds(converged);
    const Body ending = common_ending();
    enter(b_.begin_block(), results, converged, ending);
    const std::vector<Value> values = region(results, [&] {
        statements(2);
        if (b_.reachable()) as_statement([&] { early_exit(); });
        statements(2);
    });
    end_way_out(ending);
    leave(values);
}

void Generator::synchronise() { converged_&& dice_.percent(80) ? b_.barrier() : b_.fence(); }

// A counter that lands on its bound always stops. One that steps over it does only if that doesn't wrap.
void Generator::bound_count(Count& count, Value trips, int64_t step) {
    const Type type = b_.type(count.start);
    const bool is_small =
        b_[count.start].op == Op::local_index || (b_.program().is_constant(count.start) && b_[count.start].imm < 16);
    const bool is_known = b_.program().is_constant(count.start) && b_.program().is_constant(trips);
    const uint64_t exact = b_[count.start].imm + (b_[trips].imm * step);
    const Op loose = dice_.one_of({Op::slt, Op::sle, Op::ult, Op::ule});
    uint64_t slack = dice_.below(std::abs(step)) * (step < 0 ? ~0ULL : 1);
    bool stops = is_small && type != Type::i8 && (step > 0 || loose == Op::slt || loose == Op::sle);
    for (uint64_t i = count.tests_at_bottom ? 1 : 0; is_known && i < 12 && !stops; ++i) {
        const uint64_t at = (b_[count.start].imm + (i * step)) & all_ones(type),
                       bound = (exact + slack) & all_ones(type);
        stops = evaluator(loose)(Type::b1, type, step < 0 ? bound : at, step < 0 ? at : bound, 0) == 0;
    }
    count.compare = loose;
    if (!stops || dice_.percent(50)) {
        count.compare = dice_.one_of({Op::slt, Op::slt, Op::ult, Op::ult, Op::ne});
        slack = 0;
    }
    if (type != Type::i32) trips = b_.convert(type == Type::i64 ? Op::zext : Op::trunc, type, trips);
    count.swapped = step < 0;
    count.step = b_.constant(type, step);
    count.bound = b_.op_imm(Op::add, b_.op(Op::add, count.start, b_.op(Op::mul, trips, count.step)), slack);
}

Generator::Count Generator::random_count() {
    if (dice_.percent(30)) {
        Count count = dice_.percent(60) ? window_count() : strided_count();
        count.tests_at_bottom = dice_.percent(20);
        return count;
    }
    Count count{.tests_at_bottom = dice_.percent(30), .uniform = dice_.percent(70)};
    const Type other = number_type(), type = is_int(other) && dice_.percent(30) ? other : Type::i32;
    Value trips = b_.i32(
        count.trips = dice_.between(count.tests_at_bottom ? 1 : 0, dice_.percent(repeats_ == 1 ? 8 : 0) ? 36 : 6));
    if (dice_.percent(count.uniform ? 50 : 90)) {
        trips = count.uniform && dice_.percent(70)
                    ? argument(offsetof(Arguments, trips))
                    : b_.op_imm(Op::and_, value({Type::i32, count.uniform}, 1), dice_.one_of({3, 7}));
        if (dice_.percent(10)) trips = disguise(trips);
        if (count.tests_at_bottom) trips = b_.op_imm(Op::add, trips, 1);
        count.trips = 4;
    }
    const uint64_t edge = dice_.one_of<uint64_t>({0, sign_bit(type)}) + dice_.below(17) - 8;
    count.start = b_.constant(type, dice_.one_of<uint64_t>({0, 0, 0, 0, 1, 7, edge, edge}));
    if (dice_.percent(25))
        count.start = !count.uniform && type == Type::i32 && !plan_.is_blind && dice_.percent(50)
                          ? b_.id(Op::local_index)
                          : value({type, count.uniform}, 0);
    bound_count(count, trips, dice_.one_of({1, 1, 1, 1, 2, 3, 4, 16, -1, -1, -2, -3}));
    return count;
}

void Generator::exit_unless(const Count& count, Value counter, const Body& exit) {
    const Value stays =
        count.swapped ? b_.op(count.compare, count.bound, counter) : b_.op(count.compare, counter, count.bound);
    const bool in_else = dice_.percent(50);
    b_.begin_if(in_else ? stays : b_.invert(stays));
    if (in_else) b_.begin_else();
    region({}, exit);
    b_.end();
}

// For bodies without jumps.
void Generator::plain_loop(const Count& count, const std::function<void(Value)>& body) {
    const bool converged = std::exchange(converged_, converged_ && count.uniform);
    const Value first = b_.program().size();
    const Label label = b_.begin_loop(std::array{count.start});
    const Value counter = b_.parameter(label, 0);
    exit_unless(count, counter, [&] { b_.break_to(label); });
    region({}, [&] {
        known_.push_back({counter, count.uniform, true});
        body(counter);
    });
    b_.end(std::array{b_.op(count.advance, counter, count.step)});
    plan_.cost += uint64_t{b_.program().size() - first} * count.trips * repeats_;
    converged_ = converged;
}

// The counter is a variable or the last phi. The body is a block, so that a break from it continues the loop.
void Generator::loop() {
    if (repeats_ > 20) return branch();
    const Count count = random_count();
    const bool converged = converged_ && count.uniform && dice_.percent(70),
               body_converged = converged && dice_.percent(80);
    const std::vector<Kind> carried = result_kinds(body_converged);
    std::vector<Kind> results = carried;
    results.push_back({b_.type(count.start), converged});
    std::vector<Value> values = values_for(carried);
    const Value variable = dice_.percent(40) ? b_.var(count.start) : 0, first = b_.program().size();
    if (variable == 0) values.push_back(count.start);
    const Label label = b_.begin_loop(values);
    const Body ending = common_ending();
    enter(label, results, converged, ending);
    const uint32_t repeats = std::exchange(repeats_, repeats_ * std::max(count.trips, 1U));
    Value counter = variable != 0 ? b_.get(variable) : b_.parameter(label, carried.size());
    const auto exit = [&] {
        values.resize(carried.size());
        values.push_back(counter);
        end_way_out(ending);
        b_.break_to(label, values);
    };
    const size_t known = known_.size();
    for (unsigned i = 0; i < carried.size(); ++i) values[i] = remember(b_.parameter(label, i), carried[i].uniform);
    remember(counter, count.uniform);
    if (!count.tests_at_bottom) exit_unless(count, counter, exit);
    enter(b_.begin_block(), carried, body_converged);
    leave(region(carried, [&] { statements(5); }));
    for (size_t i = 0; i < carried.size(); ++i) values[i] = known_[known_.size() - carried.size() + i].value;
    known_.resize(known);
    counter = b_.op(count.advance, counter, count.step);
    if (count.tests_at_bottom) exit_unless(count, counter, exit);
    values.resize(carried.size());
    variable != 0 ? b_.set(variable, counter) : values.push_back(counter);
    plan_.cost += uint64_t{b_.program().size() - first} * std::exchange(repeats_, repeats);
    leave(values);
}

}  // namespace heddle::fuzz
