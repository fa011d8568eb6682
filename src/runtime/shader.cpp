#include "runtime/shader.h"

#include <fmt/core.h>

#include "ir/text.h"
#include "runtime/settings.h"
#include "support/files.h"

namespace heddle {
namespace {

uint32_t next_number() {
    static std::atomic<uint32_t> last = 0;
    return ++last;
}

void save_file(uint32_t number, std::string_view suffix, std::string_view contents) {
    const std::string& folder = settings().save;
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw Error(fmt::format("HEDDLE_SAVE: cannot make the folder {}: {}", folder, error.message()));
    OutputFiles files;
    files.write(fmt::format("{}/{:04}{}", folder, number, suffix), {contents});
    files.commit();
}

}  // namespace

Ticket::Ticket(std::span<const uint32_t> spirv, CompileOptions wanted)
    : number_(next_number()),
      is_chosen_(settings().only.holds(number_) && !settings().skip.holds(number_)),
      options_(std::move(wanted)) {
    if (!is_chosen_) options_.level = Level::none;
    if (!settings().save.empty())
        save_file(number_, ".spv", {reinterpret_cast<const char*>(spirv.data()), spirv.size_bytes()});
}

void Ticket::log(std::string_view name) const {
    if (settings().log) fmt::print(stderr, "heddle: shader {}: {}{}\n", number_, name, is_chosen_ ? "" : " (skipped)");
}

void Ticket::save(const Module& module) const {
    if (!settings().save.empty()) save_file(number_, ".hir", print(module.program, module.interface));
}

Shader::Shader(std::span<const uint32_t> spirv, const std::function<Module()>& read)
    : ticket_(spirv, settings().compile) {
    Module module = read();
    ticket_.log(module.interface.name);
    ticket_.save(module);
    if (settings().perf) module.interface.name += fmt::format("#{}", ticket_.number());  // most are called main
    if (settings().fallback && ticket_.options().level != Level::none) source_ = module;
    try {
        current_ = &first_.emplace(std::move(module), ticket_.options());
    } catch (const Error& error) {
        if (!source_) throw;
        give_up(error);
    }
}

const Kernel& Shader::unoptimised() const {
    const std::scoped_lock lock(making_);
    if (unoptimised_) return *unoptimised_;
    CompileOptions options = ticket_.options();
    options.level = Level::none;
    options.specialise = Specialise::never;
    return unoptimised_.emplace(source_.value(), options);
}

void Shader::give_up(const Error& reason) const {
    const Kernel* const plain = &unoptimised();
    if (current_.exchange(plain) == plain) return;
    fmt::print(stderr, "heddle: shader {} ({}) runs unoptimised: {}\n", ticket_.number(), plain->interface().name,
               reason.what());
}

// A launch compiles all that it needs before it runs anything. If the launch itself is at fault, the second try throws.
void Shader::launch(const Launch& launch) const {
    const Kernel* const kernel = current_;
    try {
        kernel->launch(launch);
    } catch (const Error& error) {
        if (!source_ || !first_ || kernel != &*first_) throw;
        unoptimised().launch(launch);
        give_up(error);
    }
}

}  // namespace heddle
