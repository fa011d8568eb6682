// The generator's state. Programs are deterministic by construction:
// - Memory that is written is divided into cells, and only a cell's owner touches it. A phase between two barriers
//   may instead freeze it, so that the whole group reads it, or open it to one commutative atomic.
// - Barriers stand only where control flow is converged: every work-item that has not returned gets there.
// - A NaN is made canonical before its bits are seen.
// "Uniform" here means equal across the group in fact, whether or not a compiler can prove it.
#pragma once
#include <functional>

#include "ir/builder.h"
#include "random/fuzz/dice.h"
#include "random/fuzz/sample.h"

namespace heddle::fuzz {

// What launches must bind to a slot.
struct Slot {
    uint32_t bytes_per_item = 4;
    Fill fill = Fill::edges;
    bool may_be_short = true;
    bool has_atomics = false;
    std::optional<uint32_t> same_as{};
};

struct Plan {
    Extent group_size{1, 1, 1};
    unsigned dimensions = 1;
    bool is_blind = false;  // the kernel cannot observe its groups
    // If it cuts its flat index into coordinates, they start again after this many work-items.
    uint32_t period = 1;
    bool period_has_divisor = false;  // as a further factor
    std::vector<Slot> slots{};
    std::optional<uint32_t> pointer_slot{};
    uint64_t cost = 0;  // roughly, the instructions that one work-item runs
};

std::vector<Run> plan_runs(Dice& dice, const Plan& plan);

class Generator {
public:
    explicit Generator(uint64_t seed);
    Sample generate() &&;

private:
    using Body = std::function<void()>;

    struct Kind {
        Type type = Type::i32;
        bool uniform = false;
    };
    struct Known {
        Value value = 0;
        bool uniform = false, used = false;
    };
    struct Target {
        Label label{};
        std::vector<Kind> results{};
        bool converged = false;  // so only converged flow may break to it
        Body ending{};           // if set, every way to its end finishes with this
    };
    struct Cells {
        MemoryId memory = 0, alias = 0;
        Type element = Type::i32;
        uint32_t stride = 4;
        Value index = 0;       // of this work-item's cell
        Value guard = 0;       // if set, the cell is its own only where this holds
        Value period = 0;      // if set, the cells at index + n * period are its own too
        Value group_base = 0;  // if set, the group's cells start here
        Value pointer = 0;     // if set, the address of cell 0
        bool frozen = false;
    };
    // A loop runs while `counter compare bound` holds, and then applies `counter advance step`.
    struct Count {
        Value start = 0, bound = 0, step = 0;
        Op compare = Op::ult, advance = Op::add;
        bool swapped = false, tests_at_bottom = false, uniform = true;
        uint32_t trips = 4;  // a guess
    };
    struct Statement {
        void (Generator::*make)();
        uint32_t weight;
    };

    // generator.cpp
    void choose_features();
    void compute_ids();
    void statements(uint32_t most = 4);
    void as_statement(const Body& body);
    std::vector<Value> region(const std::vector<Kind>& results, const Body& body);
    void observe(Value v);
    void finish_item();

    // values.cpp
    Type number_type();
    Kind any_kind();
    Value argument(size_t offset, Type type = Type::i32);
    Value remember(Value v, bool uniform);
    Value recall(Kind kind);
    Value value(Kind kind, unsigned depth = 2);
    Value fresh_value(Kind kind, unsigned depth);
    Value operation(Kind kind, unsigned depth);
    Value subgroup_operation(Type type, unsigned depth);
    Value conversion(Kind kind, unsigned depth);
    Value id(bool uniform);
    Value size();
    Value index(bool uniform, unsigned depth = 2);
    Value wild_index();
    Value condition(bool uniform);
    Value disguise(Value v);
    Value canonical(Value v);
    Value as_i32(Value v);
    void define();
    void assign();
    void crowd();
    void maybe_undefined();

    // idioms.cpp
    std::pair<Value, Value> divide(Value x, Value divisor);
    void split_index();
    Value spelled_out(Kind kind, unsigned depth);
    Value range_test(Value at);
    void read_in_range();
    void read_transposed();
    Count window_count();
    Count strided_count();
    Body common_ending();
    void end_way_out(const Body& ending);

    // memory.cpp
    MemoryId add_buffer(Slot slot, bool may_be_disjoint = true);
    void declare_inputs();
    void declare_outputs();
    void declare_shared();
    void declare_private();
    Cells shape_cells();
    void map_cells(Cells& cells);
    Type field_type(const Cells& cells);
    Address field_address(const Cells& cells, Value cell, Type type, uint32_t field);
    Address private_address(Type type);
    Value load(Kind kind, unsigned depth);
    void store(Address at, Type type);
    void own_atomic(const Cells& cells, Value cell);
    void touch_cell(const Cells& cells, Value cell);
    Cells* owned_cells(bool of_group);
    void read_neighbours();
    void update_cell();
    void sweep_cells();
    void walk_cell();
    void update_private();
    void contend();
    void broadcast();
    void exchange();
    void reduce_tree();

    // control.cpp
    std::vector<Kind> result_kinds(bool converged);
    std::vector<Value> values_for(const std::vector<Kind>& kinds);
    void enter(Label label, const std::vector<Kind>& results, bool converged, Body ending = {});
    void leave(Values values);
    void guarded(Value condition, const Body& body);
    void jump(const Target& target);
    const Target* any_target();
    Count random_count();
    void bound_count(Count& count, Value trips, int64_t step);
    void exit_unless(const Count& count, Value counter, const Body& exit);
    void plain_loop(const Count& count, const std::function<void(Value)>& body);
    void branch();
    void block();
    void loop();
    void early_exit();
    void synchronise();

    Dice dice_;
    Plan plan_;
    Builder b_;
    Sample sample_;

    // Each program has only some of the features, so that the rest meet more often.
    std::vector<Type> types_{Type::i32};
    std::vector<Statement> menu_;
    uint32_t uniform_chance_ = 0, checksum_chance_ = 0, ending_chance_ = 0, disguise_chance_ = 0;
    bool divergent_returns_ = false, has_math_ = false;
    int budget_ = 0;  // statements

    Value x_ = 0, row_ = 0, rows_ = 0, flat_ = 0, total_ = 0, group_ = 0, local_ = 0, checksum_ = 0;
    std::vector<Value> coordinates_;  // cut from x_
    MemoryId arguments_ = 0, checksums_ = 0;
    std::optional<MemoryId> raw_, broadcasts_;
    std::array<std::optional<MemoryId>, 9> observations_{};  // by width
    std::vector<MemoryId> inputs_, privates_;
    std::vector<Cells> cells_;
    std::vector<std::pair<MemoryId, Op>> counters_;

    std::vector<Known> known_, variables_;
    std::vector<Target> targets_;  // the first is for returning
    size_t nearest_barred_ = 0;    // a break to this target or beyond would skip a barrier
    bool converged_ = true;
    uint32_t repeats_ = 1;  // roughly, how often the code being built runs
};

}  // namespace heddle::fuzz
