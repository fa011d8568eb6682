#include "runtime/gpu/optimiser.h"

#include <chrono>

#include "compiler/phases.h"
#include "inspect/validate_spirv.h"
#include "runtime/settings.h"
#include "runtime/shader.h"

namespace heddle {

Optimised optimise_or_keep(std::span<const uint32_t> words, std::string_view name, const CompileOptions& options,
                           bool may_fall_back) {
    const Phases checks_the_options(options);
    const Ticket ticket(words, options);
    ticket.log(name);
    const std::string obstacle = check_spirv(words);
    Optimised result{{words.begin(), words.end()}};
    if (!ticket.is_chosen()) return result;
    try {
        if (!obstacle.empty()) throw Error(obstacle);
        const auto start = std::chrono::steady_clock::now();
        std::vector<uint32_t> rewritten = rewrite_spirv(words, options);
        result.milliseconds =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        try {
            validate_spirv(rewritten);
        } catch (const Error& error) {
            throw Error(std::string("the optimised module would be ") + error.what());
        }
        result.words = std::move(rewritten);
    } catch (const std::exception& error) {
        if (!may_fall_back || !settings().fallback) throw;
        result.fallback = error.what();
    }
    return result;
}

}  // namespace heddle
