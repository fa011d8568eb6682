// The shape of a whole program, and how its values reach memory.
#include "random/fuzz/generator.h"

#include <algorithm>
#include <tuple>

namespace heddle::fuzz {
namespace {

constexpr size_t deepest_nesting = 7;

Plan choose_group(Dice& dice) {
    constexpr Extent usual[] = {{64, 1, 1},  {64, 1, 1}, {32, 1, 1}, {32, 1, 1}, {16, 1, 1}, {8, 1, 1}, {1, 1, 1},
                                {128, 1, 1}, {8, 8, 1},  {8, 8, 1},  {16, 4, 1}, {32, 2, 1}, {4, 4, 1}, {4, 4, 4}};
    constexpr Extent large[] = {{256, 1, 1}, {256, 1, 1},  {16, 16, 1}, {16, 16, 1},
                                {32, 8, 1},  {1024, 1, 1}, {32, 32, 1}, {8, 8, 8}};
    Extent size = dice.percent(10) ? dice.pick(large) : dice.pick(usual);
    if (dice.percent(40)) {
        uint32_t room = dice.percent(5) ? limits::group_size : 70;
        const uint32_t axes = dice.between(1, 3);
        size = {1, 1, 1};
        for (uint32_t axis = axes; axis-- > 0;)
            room /= size[axis] = dice.between(1, axis == 0 ? room : std::min(room, 7U));
        if (dice.percent(10)) std::swap(size[0], size[dice.between(1, 2)]);
    }
    const unsigned least = size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
    const unsigned dimensions = dice.percent(80) ? least : dice.between(least, 3);
    return {.group_size = size, .dimensions = dimensions, .is_blind = dice.percent(40)};
}

}  // namespace

Generator::Generator(uint64_t seed)
    : dice_(seed), plan_(choose_group(dice_)), b_(plan_.group_size, Builder::Mode::verbatim) {}

void Generator::choose_features() {
    if (dice_.percent(70)) types_.push_back(Type::f32);
    const uint32_t rare_chance = dice_.one_of({0, 0, 30, 70});
    for (const Type type : {Type::i8, Type::i16, Type::i64, Type::f16, Type::f64}) {
        if (dice_.percent(rare_chance)) types_.push_back(type);
    }
    const Statement all[] = {
        {&Generator::define, 6},          {&Generator::read_in_range, 3},   {&Generator::read_transposed, 3},
        {&Generator::update_cell, 6},     {&Generator::read_neighbours, 4}, {&Generator::assign, 4},
        {&Generator::branch, 6},          {&Generator::block, 2},           {&Generator::loop, 5},
        {&Generator::early_exit, 5},      {&Generator::sweep_cells, 2},     {&Generator::update_private, 4},
        {&Generator::contend, 2},         {&Generator::broadcast, 1},       {&Generator::exchange, 4},
        {&Generator::reduce_tree, 1},     {&Generator::synchronise, 1},     {&Generator::crowd, 1},
        {&Generator::maybe_undefined, 1}, {&Generator::walk_cell, 4},
    };
    const uint32_t chance = dice_.one_of({30, 60, 90});
    for (const Statement& statement : all) {
        const bool needs_group = statement.make == &Generator::broadcast || statement.make == &Generator::exchange ||
                                 statement.make == &Generator::reduce_tree || statement.make == &Generator::synchronise;
        if (needs_group && plan_.is_blind) continue;
        if (menu_.empty() || dice_.percent(chance)) menu_.insert(menu_.end(), statement.weight, statement);
    }
    uniform_chance_ = dice_.one_of({10, 25, 25, 70});
    checksum_chance_ = dice_.one_of({0, 50, 100});
    ending_chance_ = dice_.one_of({0, 20, 70});
    disguise_chance_ = dice_.one_of({0, 0, 10, 60});
    divergent_returns_ = dice_.percent(50);
    has_math_ = dice_.percent(5);
    if (!plan_.is_blind && dice_.percent(30)) b_.set_subgroup_size(dice_.one_of({8, 8, 16, 16, 32, 32, 4}));
    budget_ = static_cast<int>(dice_.between(1, dice_.percent(2) ? 120 : dice_.one_of({4, 10, 24})));
}

// Each of flat_, row_ and group_ numbers its things without gaps, even when the first group is not group 0.
void Generator::compute_ids() {
    const auto side = [&](unsigned axis) {
        return b_.op_imm(Op::mul, b_.id(Op::group_count, axis), plan_.group_size[axis]);
    };
    const auto linear = [&](Value major, Value length, Value minor) {
        return b_.op(Op::add, b_.op(Op::mul, major, length), minor);
    };
    flat_ = x_ = b_.id(Op::global_id);
    total_ = side(0);
    group_ = b_.id(Op::group_id);
    local_ = b_.id(plan_.dimensions == 1 ? Op::local_id : Op::local_index);
    row_ = b_.i32(0);
    rows_ = b_.i32(1);
    if (plan_.dimensions == 1) return;
    row_ = b_.id(Op::global_id, 1);
    rows_ = side(1);
    Value group_row = b_.id(Op::group_id, 1);
    if (plan_.dimensions == 3) {
        row_ = linear(b_.id(Op::global_id, 2), rows_, row_);
        rows_ = b_.op(Op::mul, rows_, side(2));
        const Value group_layer = b_.id(Op::group_id, 2);
        group_row = linear(group_layer, b_.id(Op::group_count, 1), group_row);
    }
    flat_ = linear(row_, total_, x_);
    total_ = b_.op(Op::mul, total_, rows_);
    group_ = linear(group_row, b_.id(Op::group_count), group_);
}

void Generator::as_statement(const Body& body) {
    const Value begin = b_.program().size();
    body();
    if (b_.reachable() && b_.program().size() != begin) sample_.statements.push_back({begin, b_.program().size()});
}

void Generator::statements(uint32_t most) {
    for (uint32_t left = dice_.between(1, most); left > 0 && budget_ > 0 && b_.reachable(); --left) {
        --budget_;
        if (variables_.size() < 6 && dice_.percent(15)) {
            const Kind kind = any_kind();
            variables_.push_back({b_.var(value(kind, 1)), kind.uniform});
        }
        as_statement(
            [&] { (this->*(targets_.size() > deepest_nesting ? &Generator::define : dice_.pick(menu_).make))(); });
    }
}

// Builds a scope, and gives values for the jump that ends it. What it computed and did not use is observed.
std::vector<Value> Generator::region(const std::vector<Kind>& results, const Body& body) {
    const size_t known = known_.size(), variables = variables_.size();
    body();
    std::vector<Value> values = values_for(results);
    for (size_t i = known; i < known_.size(); ++i) {
        if (!known_[i].used && dice_.percent(90)) observe(known_[i].value);
    }
    for (size_t i = variables; i < variables_.size(); ++i) observe(b_.get(variables_[i].value));
    known_.resize(known);
    variables_.resize(variables);
    return values;
}

// Mixes a value into the checksum, or stores it in a plane of its own.
void Generator::observe(Value v) {
    constexpr uint32_t most_planes = 12;
    as_statement([&] {
        const Value stored = b_.type(v) == Type::b1 ? as_i32(v) : v;
        const unsigned width = byte_width(b_.type(stored));
        std::optional<MemoryId>& memory = observations_[width];
        if (!memory) memory = add_buffer({.bytes_per_item = 0, .may_be_short = false});
        uint32_t& bytes = plan_.slots[b_.memory(*memory).slot].bytes_per_item;
        if (bytes == most_planes * width || dice_.percent(checksum_chance_)) {
            const Value mixed = b_.op_imm(Op::mul, b_.get(checksum_), 31);
            return b_.set(checksum_, b_.op(Op::add, mixed, as_i32(stored)));
        }
        const Value cell = b_.op(Op::add, flat_, b_.op_imm(Op::mul, total_, bytes / width));
        b_.store({*memory, cell, width}, canonical(stored));
        bytes += width;
    });
}

void Generator::finish_item() {
    as_statement([&] { b_.store({checksums_, flat_, 4}, b_.get(checksum_)); });
}

Sample Generator::generate() && {
    choose_features();
    compute_ids();
    if (plan_.is_blind) std::tie(group_, local_) = divide(flat_, b_.i32(b_.program().group_items()));
    declare_inputs();
    if (plan_.is_blind && plan_.dimensions == 1 && dice_.percent(75)) split_index();
    declare_outputs();
    declare_shared();
    declare_private();
    checksum_ = b_.var(b_.i32(0));
    targets_.push_back({.label = b_.begin_block(), .converged = !divergent_returns_});
    if (divergent_returns_ && dice_.percent(50)) {
        as_statement([&] {
            Value outside = b_.op(dice_.one_of({Op::ule, Op::sle}), argument(offsetof(Arguments, width)), x_);
            if (plan_.dimensions > 1)
                outside = b_.op(Op::or_, outside, b_.op(Op::ule, argument(offsetof(Arguments, height)), row_));
            b_.break_if(outside, targets_[0].label);
        });
    }
    region({}, [&] {
        for (const Value coordinate : coordinates_) remember(coordinate, false);
        while (budget_ > 0 && b_.reachable()) statements();
    });
    finish_item();
    b_.end();

    sample_.module.program = b_.finish();
    sample_.module.interface.bindings.resize(plan_.slots.size(), {.name = "buffer", .written = true});
    plan_.cost += sample_.module.program.size();
    sample_.runs = plan_runs(dice_, plan_);
    sample_.pointer_slot = plan_.pointer_slot;
    return std::move(sample_);
}

Sample generate(uint64_t seed) { return Generator(seed).generate(); }

}  // namespace heddle::fuzz
