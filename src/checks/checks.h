// The checking mode: a kernel is given code that looks for its own faults, and records the first that each site meets.
#pragma once
#include "ir/program.h"

namespace heddle {

enum class Fault : uint8_t { out_of_bounds, race, partial_barrier };
enum class Action : uint8_t { reads, writes, updates };

// The accesses of one source line to one memory share a site, so that a vector's components make one finding.
struct CheckSite {
    Fault fault{};
    Action action{};
    MemoryId memory = 0;
    uint32_t line = 0;

    auto operator<=>(const CheckSite&) const = default;
};

// The buffer of findings has one for each site, and starts as zeros.
struct Finding {
    uint64_t count;
    int64_t byte;    // of an access, with its index read as signed
    uint32_t other;  // of a race, the other work-item's local index; of a barrier, how many arrived
    uint32_t other_site;
    Extent item;  // its global id
    uint32_t unused;
};

struct CheckTable {
    uint32_t slot = 0;  // of the findings, after all of the program's own
    std::vector<CheckSite> sites{};
};

// Needs a program whose images are still whole. Raw addresses and images are not checked.
CheckTable insert_checks(Program& p);

}  // namespace heddle
