// Shaders as the drivers and the optimiser compile them: numbered, so that a miscompile can be bisected.
#pragma once
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "heddle/error.h"
#include "runtime/kernel.h"

namespace heddle {

// One compile of a shader. They are numbered from 1, in the order in which they start in this process.
class Ticket {
public:
    // Saves the SPIR-V if HEDDLE_SAVE asks for that.
    Ticket(std::span<const uint32_t> spirv, CompileOptions wanted);

    uint32_t number() const { return number_; }
    bool is_chosen() const { return is_chosen_; }               // by HEDDLE_DEBUG's `only` and `skip`
    const CompileOptions& options() const { return options_; }  // Level::none unless it is chosen

    void log(std::string_view name) const;
    void save(const Module& module) const;

private:
    uint32_t number_;
    bool is_chosen_;
    CompileOptions options_;
};

// A driver's kernel. If an optimised compile fails, now or in a launch, it says so and goes on unoptimised.
class Shader {
public:
    Shader(std::span<const uint32_t> spirv, const std::function<Module()>& read);  // throws Error

    const Interface& interface() const { return current_.load()->interface(); }
    void launch(const Launch& launch) const;

private:
    const Kernel& unoptimised() const;
    void give_up(const Error& reason) const;

    const Ticket ticket_;
    std::optional<Module> source_;  // if it may fall back
    std::optional<Kernel> first_;
    mutable std::optional<Kernel> unoptimised_;
    mutable std::mutex making_;
    mutable std::atomic<const Kernel*> current_ = nullptr;
};

}  // namespace heddle
