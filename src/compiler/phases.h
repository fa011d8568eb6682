// The one place where passes are switched off, timed, dumped and validated.
#pragma once
#include <atomic>
#include <chrono>
#include <string_view>

#include "compiler/options.h"
#include "ir/program.h"

namespace heddle {

class Phases {
public:
    // Throws Error if the options name a pass that does not exist, or disable one that cannot be left out.
    explicit Phases(const CompileOptions& options);

    // Runs `pass`, which may change `program`.
    template <class Pass>
    void run(std::string_view name, const Program& program, const Pass& pass) const {
        if (!watched_) {
            pass();
        } else if (take_turn(name)) {
            const auto start = std::chrono::steady_clock::now();
            pass();
            report(name, program, std::chrono::steady_clock::now() - start);
        }
    }

    void run(std::string_view name, Program& program, void (&pass)(Program&)) const {
        run(name, program, [&] { pass(program); });
    }

    // For a pass that says whether it did anything. False if it is switched off.
    template <class Pass>
    bool changes(std::string_view name, const Program& program, const Pass& pass) const {
        bool changed = false;
        run(name, program, [&] { changed = pass(); });
        return changed;
    }

    bool is_enabled(std::string_view name) const;
    bool is_dumped(std::string_view name) const;

private:
    bool take_turn(std::string_view name) const;
    void report(std::string_view name, const Program& program, std::chrono::duration<double, std::micro> time) const;

    const CompileOptions& options_;
    const bool watched_;
    mutable std::atomic<uint32_t> turns_ = 0;  // of optional passes
};

}  // namespace heddle
