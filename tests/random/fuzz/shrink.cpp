#include "random/fuzz/shrink.h"

#include <algorithm>

#include "random/fuzz/rewrite.h"

namespace heddle::fuzz {
namespace {

class Shrinker {
public:
    Shrinker(const Sample& sample, const std::function<bool(const Sample&)>& fails)
        : original_(sample), fails_(fails), best_(sample), edits_(sample.module.program.size()) {}

    Sample shrink() && {
        for (size_t run = best_.runs.size(); run-- > 0 && best_.runs.size() > 1;) {
            Sample candidate = best_;
            candidate.runs.erase(candidate.runs.begin() + static_cast<ptrdiff_t>(run));
            if (fails_(candidate)) best_ = std::move(candidate);
        }
        for (const Builder::Mode mode : {Builder::Mode::verbatim, Builder::Mode::simplify}) {
            mode_ = mode;
            attempt(edits_);
            for (Value before = 0; before != best_.module.program.size();) {
                before = best_.module.program.size();
                drop_statements();
                replace_values();
            }
        }
        return std::move(best_);
    }

private:
    // Edits always apply to the original, whose instructions the sample's lists name.
    bool attempt(std::vector<Edit> edits) {
        Program program = without_dead_code(edited(original_.module.program, edits, mode_));
        if (program.size() >= best_.module.program.size()) return false;
        std::swap(program, best_.module.program);
        if (fails_(best_)) {
            edits_ = std::move(edits);
            return true;
        }
        best_.module.program = std::move(program);
        return false;
    }

    // A statement is listed after those that it holds, so the largest come first.
    void drop_statements() {
        for (size_t i = original_.statements.size(); i-- > 0;) {
            const auto [begin, end] = original_.statements[i];
            if (edits_[begin].dropped && edits_[end - 1].dropped) continue;
            std::vector<Edit> edits = edits_;
            std::fill(edits.begin() + begin, edits.begin() + end, Edit{.dropped = true});
            attempt(std::move(edits));
        }
    }

    void replace_values() {
        const Program& program = original_.module.program;
        for (size_t i = original_.free_values.size(); i-- > 0;) {
            const Value v = original_.free_values[i];
            std::vector<Edit> choices{{.dropped = true}, {.dropped = true, .bits = 1}};
            for (const Value operand : program.operands(v)) {
                const bool is_free = std::ranges::count(original_.free_values, operand) != 0;
                if (is_free && program[operand].type == program[v].type)
                    choices.push_back({.dropped = true, .stand_in = operand});
            }
            for (size_t choice = 0; choice < choices.size() && !edits_[v].dropped; ++choice) {
                std::vector<Edit> edits = edits_;
                edits[v] = choices[choice];
                attempt(std::move(edits));
            }
        }
    }

    const Sample& original_;
    const std::function<bool(const Sample&)>& fails_;
    Sample best_;
    std::vector<Edit> edits_;
    Builder::Mode mode_ = Builder::Mode::verbatim;
};

}  // namespace

Sample shrink(const Sample& sample, const std::function<bool(const Sample&)>& fails) {
    Sample small = Shrinker(sample, fails).shrink();
    small.statements.clear();
    small.free_values.clear();
    return small;
}

}  // namespace heddle::fuzz
