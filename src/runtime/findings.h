// Turns what a checked kernel has found into messages.
#pragma once
#include <atomic>

#include "checks/checks.h"
#include "compiler/options.h"
#include "ir/launch.h"

namespace heddle {

// Any number of threads may use it at once.
class Reporter {
public:
    // Adds the checks to the program, unless checking is off.
    Reporter(Program& program, const Interface& interface, Checking checking);

    uint32_t slot() const { return table_.slot; }
    size_t sites() const { return table_.sites.size(); }

    // Prints each site's finding once in the kernel's life; with Checking::fail, throws them all as an Error.
    void report(std::span<const Finding> findings, const Launch& launch);

private:
    std::string describe_place(const CheckSite& site, const Finding& finding, const Launch& launch) const;
    std::string describe(const CheckSite& site, const Finding& finding, const Launch& launch) const;

    const Checking checking_;
    const Interface& interface_;
    const Program& program_;
    const CheckTable table_;
    std::vector<std::atomic_flag> printed_;
};

}  // namespace heddle
