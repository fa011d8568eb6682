// Memory accesses for the lanes of one register, with their bounds checks.
#pragma once
#include <functional>
#include <span>
#include <vector>

#include "spmd/parts.h"

namespace heddle {

// An access of the work-item program, with its operands as parts.
struct Access {
    Inst inst;
    Type type = Type::none;  // of what it loads or stores
    Part index, mask, value, expected;
    int32_t addend = 0;  // by which its index is above that of the first of its neighbours
};

// Picks the cheapest form that the index's shape allows: a scalar access, one vector, vectors and shuffles, a row of
// words for each lane, a gather, or a scalar access for each lane.
class AccessBuilder {
public:
    // Lays out the memories that `source` uses.
    AccessBuilder(PartBuilder& parts, const Program& source, const Gang& gang);

    // This takes neighbouring loads or stores with one mask, whose indices differ by constants.
    std::vector<Part> move(std::span<const Access> accesses);
    // This takes one access for each register of the gang.
    std::vector<Part> atomic(std::span<const Access> accesses, bool result_is_used);
    Part scalar_atomic(const Access& access);

    // Whether it is worth looking for its neighbours.
    bool is_strided(const Access& access) const;

    Value argument(uint32_t offset, Type type = Type::i32);
    Value box_bound(uint32_t offset);
    Value size_of(MemoryId id);

    bool could_guess() const { return could_guess_; }
    uint32_t scratch_bytes() const { return scratch_bytes_; }
    std::vector<uint8_t> take_tables() { return std::move(tables_); }

private:
    // base + index * scale + displacement
    struct Place {
        MemoryId memory = 0;
        Value base = 0, index = 0;
        uint32_t scale = 1;
        int64_t displacement = 0;

        Place operator+(int64_t bytes) const { return {memory, base, index, scale, displacement + bytes}; }
    };
    struct Windows;
    struct Rows;
    struct Fields;
    using LaneBody = std::function<Value(const Place& place, Value value, Value expected)>;
    using Emitter = std::function<std::vector<Part>()>;

    // accesses.cpp
    Space space(const Access& access) const { return b.memory(access.inst.memory).space; }
    bool needs_check(const Access& access) const;
    bool are_in_bounds(std::span<const Access> accesses) const;
    Lanes known_lanes(const Part& mask) const;
    Value pointer(unsigned which);
    Place scratch(size_t offset);
    Place origin(MemoryId id);
    Place place_of(const Inst& inst, Value root, uint32_t addend, Op extend = Op::sext);
    Place vector_place(const Inst& inst, const Part& index);
    Value index_limit(const Inst& inst, uint64_t reach);
    Part checked_mask(const Access& access);
    Value machine_access(Op op, Type type, unsigned bytes, const Place& place, Value third, Value value,
                         uint8_t flags = 0);
    Place safe_place(const Access& access, size_t otherwise);
    bool is_contiguous(const Access& access) const;
    Value register_mask(const Part& mask, Type type, unsigned half);
    void write_masked(const Place& place, unsigned bytes, Value mask, Value value, bool cannot_fault = false);
    std::vector<Part> choose(Value condition, std::span<const Access> accesses, const Emitter& fast,
                             const Emitter& slow, uint8_t flags = 0);
    std::vector<Part> choose_likely(Value condition, std::span<const Access> accesses, const Emitter& fast);
    Part move_contiguous(const Access& access, const Part& mask);
    Part contiguous(const Access& access);
    Part gather_from(Place place, const Access& access, const Part& mask);
    Part gather(const Access& access);
    Part load_if_inside(const Access& access);
    Part load_one(const Access& access);
    void store_one(const Access& access);
    std::vector<Part> move_singly(std::span<const Access> accesses);

    // accesses_strided.cpp
    bool plan_windows(std::span<const Access> accesses, Windows& windows) const;
    Place first_place(const Access& leader, const Windows& windows);
    std::vector<Part> move_structs(std::span<const Access> accesses, const Windows& windows);
    std::vector<Part> load_windows(std::span<const Access> accesses, const Windows& planned);
    void store_windows(std::span<const Access> accesses, const Windows& windows, const Part& mask);
    bool can_mask_windows(std::span<const Access> accesses, const Windows& windows) const;
    std::vector<Part> move_strided(std::span<const Access> accesses);

    // accesses_rows.cpp
    std::vector<Place> lane_places(const Inst& inst, const Part& index);
    Value read_lanes(std::span<const Place> places, int64_t offset);

    std::vector<Part> load_rows(std::span<const Access> accesses, const Rows& rows, const Part& index);
    void write_words(const Place& place, Value words, int64_t count);
    void store_rows(std::span<const Access> accesses, const Rows& rows, const Part& index);
    Value fill_lanes(const Access& access, int64_t reach, Part& index);
    bool suits_rows(std::span<const Access> accesses) const;
    std::vector<Part> move_rows(std::span<const Access> accesses);

    // accesses_narrow.cpp
    Part extract(const Part& word, const Part& shift, unsigned bytes);
    std::vector<Part> look_up(const Access& access);
    std::vector<Part> load_fields(std::span<const Access> accesses, const Fields& fields, const Part& index);
    void store_packed(const Place& place, const Part& words, uint32_t stride);
    void store_fields(std::span<const Access> accesses, const Fields& fields, const Part& index);
    bool fills_words(std::span<const Access> accesses, const Fields& fields) const;
    std::vector<Part> move_narrow(std::span<const Access> accesses);

    // accesses_tables.cpp
    Lookup lookup_of(const Access& access) const;
    bool suits_registers(std::span<const Access> accesses) const;
    Part permute_table(const Access& access);

    // accesses_unmasked.cpp
    Part contiguous_unmasked(const Access& access);
    Part gather_unmasked(const Access& access);

    // accesses_guessed.cpp
    Value leading_index(const Access& access, uint32_t step);
    Value holds_where_on(const Access& access, const Part& condition);
    std::vector<Part> guess_close(const Access& access, const Emitter& otherwise);
    std::vector<Part> guess_step(std::span<const Access> accesses, uint32_t step, const Emitter& otherwise);
    std::vector<Part> move_anywhere(std::span<const Access> accesses);

    // accesses_by_lane.cpp
    Access unmasked(Access access);
    Part by_lane(const Access& access, const LaneBody& body);
    Part move_by_lane(Access access);
    bool needs_lock(const Access& access) const;
    Value update(const Access& access, const Place& place, Value value, Value expected, bool locked);
    Value reduce(Op op, Type type, Part part);
    std::vector<Part> combine_atomics(std::span<const Access> accesses, bool result_is_used);

    PartBuilder& parts_;
    Builder& b;
    bool thorough_;  // false in code that hardly ever runs
    const bool guesses_;
    const bool branches_;  // around an access that is out of bounds, rather than change its address
    bool could_guess_ = false;
    const uint32_t constant_bytes_;
    MemoryId arguments_, scratch_;
    std::vector<uint32_t> offsets_;  // of each memory in the scratch area or the tables
    std::vector<uint8_t> tables_;
    uint32_t scratch_bytes_ = 0;
};

}  // namespace heddle
