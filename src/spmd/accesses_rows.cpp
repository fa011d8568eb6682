// Accesses whose lanes are far apart, or anywhere. The neighbouring words that one lane touches are its row. A row of
// up to four words is one 128-bit access, and the rows of four lanes are a matrix that shuffles transpose. A row of
// two 64-bit values is one access too, and makes a matrix with that of the next lane.
#include <algorithm>
#include <cstddef>

#include "spmd/accesses.h"
#include "spmd/frame.h"
#include "spmd/route.h"

namespace heddle {
namespace {

using Quartet = std::array<Value, 4>;

// In each quad: two lanes of x, then two of y.
Value pick_pairs(Builder& b, unsigned width, Value x, Value y, unsigned first, unsigned second) {
    Lanes table{};
    for (unsigned l = 0; l < width; ++l) table[l] = (l & ~3U) + (l % 2 == 0 ? first : second) + (l % 4 < 2 ? 0 : width);
    return b.op(Op::shuffle, x, y, b.lanes(Type::vi32, table));
}

Quartet transposed(Builder& b, unsigned width, const Quartet& m) {
    Quartet result{};
    for (unsigned i = 0; i < 4; i += 2) {
        const Value top = pick_pairs(b, width, m[0], m[1], i, i + 1),
                    bottom = pick_pairs(b, width, m[2], m[3], i, i + 1);
        result[i] = pick_pairs(b, width, top, bottom, 0, 2);
        result[i + 1] = pick_pairs(b, width, top, bottom, 1, 3);
    }
    return result;
}

// Of 64-bit values, in each quad.
std::array<Value, 2> transposed(Builder& b, unsigned width, Value x, Value y) {
    return {pick_pairs(b, width, x, y, 0, 1), pick_pairs(b, width, x, y, 2, 3)};
}

Value quad_of(Builder& b, Value matrix, unsigned position) {
    return position == 0 ? matrix
                         : b.append({.op = Op::quad_of, .type = Type::vi32, .args = {matrix}, .imm = position});
}

}  // namespace

// Offsets count bytes from the place of the least index.
struct AccessBuilder::Rows {
    struct Word {
        int64_t offset;
        size_t access;

        auto operator<=>(const Word&) const = default;
    };
    struct Row {
        int64_t start;
        std::span<const Word> words;

        bool is_single() const { return words.front().offset == words.back().offset; }
    };

    Rows(std::span<const Access> accesses, bool loads)
        : least(*std::ranges::min_element(accesses, {}, &Access::addend)) {
        for (size_t i = 0; i < accesses.size(); ++i) {
            const int64_t steps = accesses[i].addend - least.addend;
            words.push_back({(steps * least.inst.scale()) + accesses[i].inst.offset(), i});
        }
        std::ranges::sort(words);
        least.inst.imm = Inst::pair(0, least.inst.scale());
        const int64_t bytes = least.inst.bytes;
        reach = words.back().offset + bytes;
        for (auto first = words.begin(), last = first; first != words.end(); first = last) {
            // A load may span gaps, but a store must not.
            while (last != words.end() && last->offset <= first->offset + 16 - bytes &&
                   (loads || last == first || last->offset <= last[-1].offset + bytes))
                ++last;
            Row& row = rows.emplace_back(Row{first->offset, {first, last}});
            if (!loads || (bytes == 4 && row.is_single())) continue;
            row.start = std::min(row.start, std::max(reach - 16, words.front().offset));
            overhang = std::max(overhang, row.start + 16 - reach);
        }
    }

    Access least;
    std::vector<Word> words;
    std::vector<Row> rows;
    int64_t reach = 0;
    int64_t overhang = 0;  // what loads read past that
};

// Needs every lane's index to be in bounds.
std::vector<AccessBuilder::Place> AccessBuilder::lane_places(const Inst& inst, const Part& index) {
    std::vector<Place> places(parts_.width);
    if (!parts_.is_varying(index)) {
        const Lanes addends = parts_.constants_of(index);
        for (unsigned l = 0; l < parts_.width; ++l) places[l] = place_of(inst, index.value, addends[l]);
        return places;
    }
    const Place indexed = vector_place(inst, index), cells = scratch(offsetof(frame::Scratch, lanes));
    machine_access(Op::write, Type::none, 4, cells, 0, indexed.index);
    for (unsigned l = 0; l < parts_.width; ++l) {
        places[l] = indexed;
        places[l].index = b.convert(Op::zext, Type::i64, machine_access(Op::read, Type::i32, 4, cells + (4 * l), 0, 0));
    }
    return places;
}

// A broadcast from memory takes no arithmetic unit, and a blend can take any.
Value AccessBuilder::read_lanes(std::span<const Place> places, int64_t offset) {
    Value result = 0;
    for (unsigned l = 0; l < parts_.width; ++l) {
        const Value word = machine_access(Op::read, Type::f32, 4, places[l] + offset, 0, 0);
        const Value everywhere = b.convert(Op::bitcast, Type::vi32, b.convert(Op::splat, Type::vf32, word));
        Lanes table{};
        for (unsigned i = 0; i < parts_.width; ++i) table[i] = i == l ? i + parts_.width : i;
        result = l == 0 ? everywhere : b.op(Op::shuffle, result, everywhere, b.lanes(Type::vi32, table));
    }
    return result;
}

std::vector<Part> AccessBuilder::load_rows(std::span<const Access> accesses, const Rows& rows, const Part& index) {
    const std::vector<Place> places = lane_places(rows.least.inst, index);
    std::vector<Part> results(accesses.size());
    const auto read_pairs = [&](const Rows::Row& row, unsigned half) {
        const unsigned lanes = parts_.width / 2;
        std::array<Value, 2> matrix{};
        for (unsigned l = 0; l < lanes; ++l) {
            const Value quad = machine_access(Op::read, Type::vi32, 16, places[(half * lanes) + l] + row.start, 0, 0);
            matrix[l % 2] = with_quad(b, matrix[l % 2], l / 2, quad);
        }
        const std::array<Value, 2> columns = transposed(b, parts_.width, matrix[0], matrix[1]);
        for (const auto& [offset, i] : row.words) {
            (half == 0 ? results[i].value : results[i].upper) =
                b.convert(Op::bitcast, vector_of(accesses[i].type), columns[(offset - row.start) / 8]);
        }
    };
    for (const Rows::Row& row : rows.rows) {
        if (rows.least.inst.bytes == 8) {
            for (const unsigned half : {0, 1}) read_pairs(row, half);
            continue;
        }
        if (row.is_single() && parts_.machine.mask_registers != 0) {
            const Place place = vector_place(rows.least.inst, index) + row.start;
            for (const auto& [offset, i] : row.words) results[i] = gather_from(place, accesses[i], {.offset = 1});
            continue;
        }
        Quartet columns{};
        for (unsigned l = 0; l < parts_.width && !row.is_single(); ++l) {
            const Value quad = machine_access(Op::read, Type::vi32, 16, places[l] + row.start, 0, 0);
            columns[l % 4] = with_quad(b, columns[l % 4], l / 4, quad);
        }
        columns = row.is_single() ? Quartet{read_lanes(places, row.start)} : transposed(b, parts_.width, columns);
        for (const auto& [offset, i] : row.words)
            results[i].value = b.convert(Op::bitcast, vector_of(accesses[i].type), columns[(offset - row.start) / 4]);
    }
    return results;
}

// The first `count` words of a vector.
void AccessBuilder::write_words(const Place& place, Value words, int64_t count) {
    const auto write_first = [&](const Place& to, Type type, Value v) {
        const Value first = b.convert(Op::first_lane, type, b.convert(Op::bitcast, vector_of(type), v));
        machine_access(Op::write, Type::none, byte_width(type), to, 0, first);
    };
    if (count == 4) {
        machine_access(Op::write, Type::none, 16, place, 0, words);
        return;
    }
    write_first(place, Type::f64, words);
    if (count == 3) write_first(place + 8, Type::f32, pick_pairs(b, parts_.width, words, words, 2, 3));
}

void AccessBuilder::store_rows(std::span<const Access> accesses, const Rows& rows, const Part& index) {
    const unsigned width = parts_.width;
    const std::vector<Place> places = lane_places(rows.least.inst, index);
    const Lanes on = known_lanes(rows.least.mask);
    const Place cells = scratch(offsetof(frame::Scratch, lanes) + sizeof(frame::Scratch::lanes[0]));
    const auto write_pairs = [&](const Rows::Row& row, unsigned half) {
        std::array<Value, 2> columns{};
        for (const auto& [offset, i] : row.words) {
            const Value values = parts_.vector(accesses[i].value, accesses[i].type, half);
            std::fill(columns.begin() + ((offset - row.start) / 8), columns.end(),
                      b.convert(Op::bitcast, Type::vi32, values));
        }
        const std::array<Value, 2> matrix = transposed(b, width, columns[0], columns[1]);
        for (unsigned l = 0, lane = half * width / 2; l < width / 2; ++l, ++lane) {
            if (on[lane] != 0)
                write_words(places[lane] + row.start, quad_of(b, matrix[l % 2], l / 2), row.is_single() ? 2 : 4);
        }
    };
    for (const Rows::Row& row : rows.rows) {
        if (rows.least.inst.bytes == 8) {
            for (const unsigned half : {0, 1}) write_pairs(row, half);
            continue;
        }
        Quartet columns{};
        for (const auto& [offset, i] : row.words) {
            const Value words = b.convert(Op::bitcast, Type::vi32, parts_.vector(accesses[i].value, accesses[i].type));
            std::fill(columns.begin() + ((offset - row.start) / 4), columns.end(), words);
        }
        if (row.is_single()) machine_access(Op::write, Type::none, 4, cells, 0, columns[0]);
        const Quartet matrix = row.is_single() ? columns : transposed(b, width, columns);
        for (unsigned l = 0; l < width; ++l) {
            if (on[l] == 0) continue;
            if (row.is_single()) {
                const Value word = machine_access(Op::read, Type::i32, 4, cells + (4 * l), 0, 0);
                machine_access(Op::write, Type::none, 4, places[l] + row.start, 0, word);
                continue;
            }
            write_words(places[l] + row.start, quad_of(b, matrix[l % 4], l / 4),
                        ((row.words.back().offset - row.start) / 4) + 1);
        }
    }
}

// Gives the lanes that are off an index too, and says whether `reach` bytes from each index are in bounds.
Value AccessBuilder::fill_lanes(const Access& access, int64_t reach, Part& index) {
    const Value limit = index_limit(access.inst, reach);
    if (parts_.is_varying(access.index)) {
        index = parts_.select(Type::i32, access.mask, access.index, {});
        return parts_.all(parts_.apply(Op::ult, Type::i32, index, parts_.of(limit)));
    }
    const Lanes on = known_lanes(access.mask);
    Lanes addends = parts_.constants_of(access.index);
    const uint32_t some = addends[std::ranges::find(on, 1) - on.begin()];
    int64_t low = 0, high = 0;
    for (unsigned l = 0; l < parts_.width; ++l) {
        if (on[l] == 0) addends[l] = some;
        low = std::min<int64_t>(low, static_cast<int32_t>(addends[l] - some));
        high = std::max<int64_t>(high, static_cast<int32_t>(addends[l] - some));
    }
    index = parts_.of_lanes(addends, access.index.value);
    const Value least = parts_.scalar({.value = index.value, .offset = some + static_cast<uint32_t>(low)}, Type::i32);
    return b.op(Op::ult, least, index_limit(access.inst, reach + ((high - low) * access.inst.scale())));
}

bool AccessBuilder::suits_rows(std::span<const Access> accesses) const {
    const Access& leader = accesses[0];
    const auto is_word = [&](const Access& access) {
        const int64_t offset = (int64_t{access.addend} * leader.inst.scale()) + access.inst.offset();
        const int64_t from_leader = offset - (int64_t{leader.addend} * leader.inst.scale()) - leader.inst.offset();
        return access.inst.bytes == leader.inst.bytes && from_leader % leader.inst.bytes == 0 &&
               std::abs(offset) < 1 << 24;
    };
    if (!std::ranges::all_of(accesses, is_word) || (leader.inst.flags & flag::volatile_) != 0) return false;
    // One word is left to the gather instruction, unless its places are known and few.
    const bool loads = leader.inst.op == Op::load;
    if (leader.inst.bytes != 4) return leader.inst.bytes == 8 && accesses.size() > 1;
    return accesses.size() > 1 || (!parts_.is_varying(leader.index) && (!loads || parts_.machine.mask_registers == 0));
}

std::vector<Part> AccessBuilder::move_rows(std::span<const Access> accesses) {
    const bool loads = accesses[0].inst.op == Op::load;
    const Rows rows(accesses, loads);
    const Access& least = rows.least;
    const int64_t overhang = space(least) == Space::shared ? 0 : rows.overhang;
    const bool known_mask = least.mask.value == 0;
    const bool proved = overhang == 0 && are_in_bounds(accesses) &&
                        (!loads || (parts_.is_varying(least.index) ? PartBuilder::is_true(least.mask) : known_mask));
    Part index;
    const Value in_bounds = fill_lanes(least, rows.reach + overhang, index);
    const Value all_on = loads || known_mask ? b.boolean(true) : parts_.all(least.mask);
    return choose_likely(proved ? all_on : b.op(Op::and_, all_on, in_bounds), accesses, [&] {
        if (loads) return load_rows(accesses, rows, index);
        store_rows(accesses, rows, index);
        return std::vector<Part>();
    });
}

}  // namespace heddle
