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
        if (pieces.size() > std::max<size_t>(wanted.size(), 2)) pieces = pack_pairs(pieces);
        solve(pieces, wanted.first(wanted.size() / 2), results);
        solve(pieces, wanted.subspan(wanted.size() / 2), results);
    }

private:
    bool is_needed(uint32_t element) const { return element != unwanted && needed_[element]; }

    unsigned count(const Piece& piece) const {
        return std::count_if(piece.holds.begin(), piece.holds.begin() + width_,
                             [&](uint32_t e) { return is_needed(e); });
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

    std::vector<Piece> pack_pairs(const std::vector<Piece>& pieces) {
        std::vector<Piece> packed;
        for (size_t i = 0; i < pieces.size(); ++i) {
            if (i + 1 == pieces.size() || count(pieces[i]) + count(pieces[i + 1]) > width_) {
                packed.push_back(pieces[i]);
                continue;
            }
            Lanes wanted;
            wanted.fill(unwanted);
            auto* next = wanted.begin();
            for (const Piece& piece : {pieces[i], pieces[i + 1]}) {
                next = std::copy_if(piece.holds.begin(), piece.holds.begin() + width_, next,
                                    [&](uint32_t e) { return is_needed(e); });
            }
            packed.push_back(combine(pieces[i], pieces[i + 1], wanted));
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
