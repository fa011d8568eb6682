#include "spmd/route.h"

#include <algorithm>

namespace heddle {
namespace {

struct Piece {
    Value value = 0;
    Lanes holds{};
};

class Router {
public:
    Router(Builder& builder, unsigned width, size_t elements) : b_(builder), width_(width), needed_(elements) {}

    void solve(const std::vector<Piece>& available, std::span<const Lanes> wanted, std::vector<Value>& results) {
        std::fill(needed_.begin(), needed_.end(), false);
        for (const Lanes& lanes : wanted) {
            for (unsigned l = 0; l < width_; ++l) {
                if (lanes[l] != unwanted) needed_[lanes[l]] = true;
            }
        }
        std::vector<Piece> pieces;
        std::ranges::copy_if(available, std::back_inserter(pieces),
                             [&](const Piece& piece) { return count(piece) > 0; });
        if (wanted.size() == 1) return results.push_back(assemble(std::move(pieces), wanted[0]));
        if (pieces.size() > std::max<size_t>(wanted.size(), 2)) {
            pieces = pack_pairs(pieces, {});
        } else if (wanted.size() >= 2 * pieces.size() && is_scattered(wanted[0], pieces)) {
            // Elements are wanted in several lanes. The fewer pieces hold them, the fewer shuffles each result takes.
            pieces = pack_pairs(pieces, pieces.size() == 2 ? wanted : std::span<const Lanes>());
        }
        solve(pieces, wanted.first(wanted.size() / 2), results);
        solve(pieces, wanted.subspan(wanted.size() / 2), results);
    }

private:
    bool is_needed(uint32_t element) const { return element != unwanted && needed_[element]; }

    unsigned count(const Piece& piece) const {
        return std::count_if(piece.holds.begin(), piece.holds.begin() + width_,
                             [&](uint32_t e) { return is_needed(e); });
    }

    bool is_scattered(const Lanes& lanes, const std::vector<Piece>& pieces) const {
        const auto contributes = [&](const Piece& piece) {
            return std::any_of(lanes.begin(), lanes.begin() + width_, [&](uint32_t e) {
                return e != unwanted && std::count(piece.holds.begin(), piece.holds.begin() + width_, e) != 0;
            });
        };
        return std::ranges::count_if(pieces, contributes) > 1;
    }

    // The needed elements of two pieces. Each goes to a lane where a result wants it, if one is free, since what is
    // then left to do is mostly a shuffle that the CPU has an instruction for.
    Lanes arrange(const Piece& x, const Piece& y, std::span<const Lanes> results) const {
        Lanes layout;
        layout.fill(unwanted);
        const auto lacks = [&](uint32_t e) { return is_needed(e) && std::ranges::find(layout, e) == layout.end(); };
        for (const Lanes& lanes : results) {
            for (unsigned l = 0; l < width_; ++l) {
                if (layout[l] == unwanted && lacks(lanes[l])) layout[l] = lanes[l];
            }
        }
        for (const Piece* piece : {&x, &y}) {
            for (const uint32_t e : std::span(piece->holds).first(width_)) {
                if (lacks(e)) *std::ranges::find(layout, unwanted) = e;
            }
        }
        return layout;
    }

    // As much of `wanted` as the two pieces hold, each element in its lane.
    Piece combine(const Piece& x, const Piece& y, const Lanes& wanted) {
        Piece result{.holds = wanted};
        Lanes table{};
        bool in_place = true;
        for (unsigned l = 0; l < width_; ++l) {
            const auto lane_in = [&](const Piece& piece) {
                return static_cast<uint32_t>(std::find(piece.holds.begin(), piece.holds.begin() + width_, wanted[l]) -
                                             piece.holds.begin());
            };
            table[l] = wanted[l] == unwanted ? 2 * width_ : x.holds[l] == wanted[l] ? l : lane_in(x);
            if (table[l] == width_) table[l] += lane_in(y);
            if (table[l] == 2 * width_) {
                table[l] = l;
                result.holds[l] = unwanted;
            }
            in_place &= table[l] == l;
        }
        const Value lanes = b_.lanes(Type::vi32, table);
        result.value = in_place   ? x.value
                       : &x == &y ? b_.op(Op::permute, x.value, lanes)
                                  : b_.op(Op::shuffle, x.value, y.value, lanes);
        return result;
    }

    std::vector<Piece> pack_pairs(const std::vector<Piece>& pieces, std::span<const Lanes> results) {
        std::vector<Piece> packed;
        for (size_t i = 0; i < pieces.size(); ++i) {
            if (i + 1 == pieces.size() || count(pieces[i]) + count(pieces[i + 1]) > width_) {
                packed.push_back(pieces[i]);
                continue;
            }
            packed.push_back(combine(pieces[i], pieces[i + 1], arrange(pieces[i], pieces[i + 1], results)));
            ++i;
        }
        return packed;
    }

    Value assemble(std::vector<Piece> pieces, const Lanes& wanted) {
        if (pieces.empty()) return b_.constant(Type::vi32, 0);
        if (pieces.size() == 1) return combine(pieces[0], pieces[0], wanted).value;
        while (pieces.size() > 1) {
            std::vector<Piece> merged;
            for (size_t i = 0; i < pieces.size(); i += 2) {
                merged.push_back(i + 1 < pieces.size() ? combine(pieces[i], pieces[i + 1], wanted) : pieces[i]);
            }
            pieces = std::move(merged);
        }
        return pieces[0].value;
    }

    Builder& b_;
    const unsigned width_;
    std::vector<bool> needed_;
};

}  // namespace

Value with_quad(Builder& b, Value vector, unsigned position, Value quad) {
    if (position == 0) return quad;
    return b.append({.op = Op::insert_quad, .type = Type::vi32, .args = {vector, quad}, .imm = position});
}

std::vector<Value> route(Builder& b, unsigned width, Values sources, std::span<const Lanes> wanted) {
    std::vector<Piece> pieces(sources.size());
    for (uint32_t i = 0; i < sources.size(); ++i) {
        pieces[i].value = sources[i];
        for (unsigned l = 0; l < width; ++l) pieces[i].holds[l] = (i * width) + l;
    }
    std::vector<Value> results;
    Router(b, width, sources.size() * width).solve(pieces, wanted, results);
    return results;
}

}  // namespace heddle
