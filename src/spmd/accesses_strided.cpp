// Accesses whose lanes are at constant distances: arrays of structures, rows of a small group, reversed runs.
// A few whole vectors, the windows, cover all that the neighbouring accesses touch, and shuffles sort it out.
#include <algorithm>

#include "spmd/accesses.h"
#include "spmd/route.h"

namespace heddle {

// Places count 32-bit words from the first one touched.
struct AccessBuilder::Windows {
    uint32_t least_addend = 0;  // of the index, over all lanes and accesses
    int64_t first_byte = 0;     // from the place of that index
    int64_t words = 0;          // up to the last one touched
    std::vector<int64_t> starts;
    unsigned length = 0;  // of each: a vector, or a quad if loading whole vectors would take no fewer
    // For each vector loaded or stored, two for a 64-bit access, the word in each of its lanes; -1 if the lane is off.
    std::vector<std::array<int64_t, 16>> vectors;

    bool are_distinct = false;  // no word is touched twice
    unsigned fields = 0;        // if the machine can move them as a struct of this many words for each lane

    unsigned count_fields(unsigned width, bool loads) const {
        const int64_t count = words / width;
        if (words % width != 0 || count < 2 || count > 4) return 0;
        unsigned touched = 0;
        for (const auto& vector : vectors) {
            for (unsigned l = 0; l < width; ++l) {
                if (vector[0] < 0 || vector[l] != vector[0] + (count * l)) return 0;
            }
            touched |= 1U << vector[0];
        }
        return loads || touched + 1 == 1U << count ? count : 0;
    }

    void cover(std::span<const int64_t> sorted_bytes, unsigned window_length) {
        length = window_length;
        starts.clear();
        for (const int64_t byte : sorted_bytes) {
            const int64_t word = (byte - sorted_bytes[0]) / 4;
            if (starts.empty() || word >= starts.back() + length) starts.push_back(word);
        }
    }

    uint32_t element_at(int64_t word) const {
        const auto window = std::ranges::upper_bound(starts, word) - starts.begin() - 1;
        return static_cast<uint32_t>((window * length) + word - starts[window]);
    }
};

bool AccessBuilder::plan_windows(std::span<const Access> accesses, Windows& windows) const {
    const unsigned width = parts_.width;
    const Access& leader = accesses[0];
    const Lanes on = known_lanes(leader.mask);
    int64_t least = INT64_MAX;
    std::vector<int64_t> bytes;
    for (const Access& access : accesses) {
        const Lanes addends = parts_.constants_of(access.index);
        const unsigned words = access.inst.bytes / 4;
        for (unsigned i = 0; i < words * width; ++i) {
            const int64_t addend = static_cast<int32_t>(addends[i / words] - leader.index.offset);
            if (std::abs(addend) > 1 << 26) return false;
            if (on[i / words] != 0) least = std::min(least, addend);
            bytes.push_back(on[i / words] != 0
                                ? (addend * access.inst.scale()) + access.inst.offset() + (4 * (i % words))
                                : INT64_MAX);
        }
    }
    std::vector<int64_t> sorted = bytes;
    std::erase(sorted, INT64_MAX);
    std::ranges::sort(sorted);
    const int64_t first = sorted.front();
    windows.least_addend = leader.index.offset + static_cast<uint32_t>(least);
    windows.first_byte = first - (least * leader.inst.scale());
    windows.words = ((sorted.back() - first) / 4) + 1;
    if (windows.first_byte + (4 * windows.words) > 1 << 28) return false;
    if (std::ranges::any_of(sorted, [&](int64_t byte) { return (byte - first) % 4 != 0; })) return false;
    const bool loads = leader.inst.op == Op::load;
    windows.cover(sorted, width);
    if (const size_t vectors = windows.starts.size(); loads && vectors > 1) {
        windows.cover(sorted, 4);
        if (windows.starts.size() > vectors) windows.cover(sorted, width);
    }
    windows.vectors.resize(bytes.size() / width);
    for (size_t i = 0; i < bytes.size(); ++i)
        windows.vectors[i / width][i % width] = bytes[i] == INT64_MAX ? -1 : (bytes[i] - first) / 4;
    if (parts_.machine.interleaves && windows.vectors.size() == accesses.size())
        windows.fields = windows.count_fields(width, loads);
    if (windows.fields != 0) return true;
    if (2 * windows.starts.size() > sorted.size() + 1) return false;
    const auto words = static_cast<size_t>(sorted.size() - std::ranges::unique(sorted).size());
    windows.are_distinct = words == sorted.size();
    const bool needs_mask =
        loads ? windows.words < width : words < windows.starts.size() * width && space(leader) != Space::shared;
    if (needs_mask && !parts_.machine.masked_accesses) return false;
    if (parts_.machine.mask_registers != 0 || leader.inst.bytes != 4 || !suits_rows(accesses)) return true;
    // Without them, shuffles across quads are dear, and so are stores that leave gaps.
    return windows.starts.size() < 4 && (loads || !needs_mask);
}

AccessBuilder::Place AccessBuilder::first_place(const Access& leader, const Windows& windows) {
    Inst inst = leader.inst;
    inst.imm = Inst::pair(0, inst.scale());
    return place_of(inst, leader.index.value, windows.least_addend) + windows.first_byte;
}

std::vector<Part> AccessBuilder::move_structs(std::span<const Access> accesses, const Windows& windows) {
    const Place place = first_place(accesses[0], windows);
    const unsigned bytes = 4 * windows.words;
    std::vector<Part> results;
    if (accesses[0].inst.op == Op::load) {
        const Value all = machine_access(Op::read, Type::vi32, bytes, place, 0, 0);
        for (size_t i = 0; i < accesses.size(); ++i) {
            const auto number = static_cast<uint64_t>(windows.vectors[i][0]);
            const Value field = b.append({.op = Op::quad_of, .type = Type::vi32, .args = {all}, .imm = number});
            results.push_back({.value = b.convert(Op::bitcast, vector_of(accesses[i].type), field)});
        }
        return results;
    }
    std::array<Value, 4> fields{};
    for (size_t i = 0; i < accesses.size(); ++i)
        fields[windows.vectors[i][0]] =
            b.convert(Op::bitcast, Type::vi32, parts_.vector(accesses[i].value, accesses[i].type));
    Value all = fields[0];
    for (unsigned n = 1; n < windows.fields; ++n)
        all = b.append({.op = Op::insert_quad, .type = Type::vi32, .args = {all, fields[n]}, .imm = n});
    machine_access(Op::write, Type::none, bytes, place, 0, all);
    return results;
}

std::vector<Part> AccessBuilder::load_windows(std::span<const Access> accesses, const Windows& planned) {
    const unsigned width = parts_.width;
    Windows windows = planned;
    // The last window moves back, or is masked, so as not to read past the last word.
    Lanes on{};
    for (unsigned l = 0; l < width; ++l) on[l] = l < windows.words ? 1 : 0;
    windows.starts.back() = std::max<int64_t>(std::min(windows.starts.back(), windows.words - windows.length), 0);
    const Value mask = register_mask(parts_.of_lanes(on), Type::i32, 0);
    const Place place = first_place(accesses[0], windows);
    std::vector<Value> sources;
    for (size_t i = 0; i < windows.starts.size(); ++i) {
        const unsigned position = i % (width / windows.length), bytes = windows.length < width ? 16 : 4;
        const Value window = machine_access(Op::read, Type::vi32, bytes, place + (4 * windows.starts[i]), mask, 0);
        if (position == 0) sources.emplace_back();
        sources.back() = with_quad(b, sources.back(), position, window);
    }
    std::vector<Lanes> wanted(windows.vectors.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
        for (unsigned l = 0; l < width; ++l)
            wanted[i][l] = windows.vectors[i][l] < 0 ? unwanted : windows.element_at(windows.vectors[i][l]);
    }
    const std::vector<Value> routed = route(b, width, sources, wanted);
    std::vector<Part> results;
    for (size_t taken = 0; const Access& access : accesses) {
        const auto take = [&] { return b.convert(Op::bitcast, vector_of(access.type), routed[taken++]); };
        results.push_back({.value = take(), .upper = access.inst.bytes == 8 ? take() : 0});
    }
    return results;
}

// The mask is that of the lanes, beyond those that the plan knows to be off.
void AccessBuilder::store_windows(std::span<const Access> accesses, const Windows& windows, const Part& mask) {
    const unsigned width = parts_.width;
    std::vector<Value> sources;
    for (const Access& access : accesses) {
        for (unsigned half = 0; half < access.inst.bytes / 4U; ++half) {
            sources.push_back(b.convert(Op::bitcast, Type::vi32, parts_.vector(access.value, access.type, half)));
        }
    }
    Lanes nothing;
    nothing.fill(unwanted);
    std::vector<Lanes> wanted(windows.starts.size(), nothing);
    for (uint32_t element = 0; element < sources.size() * width; ++element) {
        const int64_t word = windows.vectors[element / width][element % width];
        if (word >= 0) wanted[windows.element_at(word) / width][windows.element_at(word) % width] = element;
    }
    const std::vector<Value> routed = route(b, width, sources, wanted);
    const Place place = first_place(accesses[0], windows);
    for (size_t i = 0; i < routed.size(); ++i) {
        Lanes on{}, owners{};
        for (unsigned l = 0; l < width; ++l) {
            on[l] = wanted[i][l] != unwanted ? 1 : 0;
            owners[l] = wanted[i][l] % width;
        }
        const Part words =
            parts_.apply(Op::and_, Type::b1, parts_.of_lanes(on), parts_.permute(mask, Type::b1, owners));
        write_masked(place + (4 * windows.starts[i]), 4, register_mask(words, Type::i32, 0), routed[i]);
    }
}

// Where masked stores are quick, some lanes being off is no reason to store the others one by one. No two lanes may
// share a word, since the plan gives it to one that may be off.
bool AccessBuilder::can_mask_windows(std::span<const Access> accesses, const Windows& windows) const {
    return accesses[0].inst.op == Op::store && parts_.is_varying(accesses[0].mask) && windows.are_distinct &&
           parts_.machine.mask_registers != 0 &&
           std::ranges::all_of(accesses, [](const Access& access) { return access.inst.bytes == 4; });
}

std::vector<Part> AccessBuilder::move_strided(std::span<const Access> accesses) {
    const Access& leader = accesses[0];
    const bool loads = leader.inst.op == Op::load;
    Windows windows;
    if (!plan_windows(accesses, windows)) return suits_rows(accesses) ? move_rows(accesses) : move_singly(accesses);
    if (can_mask_windows(accesses, windows)) {
        Part strays;
        for (const Access& access : accesses) {
            const Part outside = parts_.apply(Op::xor_, Type::b1, access.mask, checked_mask(access));
            if (needs_check(access)) strays = parts_.apply(Op::or_, Type::b1, strays, outside);
        }
        return choose_likely(b.invert(parts_.any(strays)), accesses, [&] {
            store_windows(accesses, windows, leader.mask);
            return std::vector<Part>();
        });
    }
    const bool known_mask = leader.mask.value == 0;
    Value allowed = loads || known_mask ? b.boolean(true) : parts_.all(leader.mask);
    if (!are_in_bounds(accesses) || (loads && !known_mask)) {
        const Value least = parts_.scalar({.value = leader.index.value, .offset = windows.least_addend}, Type::i32);
        allowed = b.op(Op::and_, allowed,
                       b.op(Op::ult, least, index_limit(leader.inst, windows.first_byte + (4 * windows.words))));
    }
    const Emitter together = [&] {
        if (windows.fields != 0) return move_structs(accesses, windows);
        if (loads) return load_windows(accesses, windows);
        store_windows(accesses, windows, {.offset = 1});
        return std::vector<Part>();
    };
    return choose_likely(allowed, accesses, together);
}

}  // namespace heddle
