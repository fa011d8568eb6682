// From the program of one work-item to the program of a thread, in the order that the passes run.
#pragma once
#include <vector>

#include "spmd/gang.h"

namespace heddle {

// Leaves only ballots and shuffles, which from here on see every lane. Needs a program without variables.
void lower_subgroups(Program& p);

// Rewrites local and group ids in terms of global ones, for gangs that span groups.
void detach_groups(Program& p);

// Rewrites a counter that starts at a varying value but takes uniform steps as that value plus a uniform counter.
void split_inductions(Program& p);

// Rewrites each run-time index into a short private array as selects among all its elements, where lanes would
// otherwise have to gather and scatter. Says whether it did, in which case split_arrays can follow.
bool select_elements(Program& p);

// Unrolls by four the counted loops in which each work-item walks along a row of its own.
void unroll_rows(Program& p);

// For a gang of one work-item: runs `width` iterations at once, one in each lane, of the loops that allow it.
bool can_spread_loops(const Program& p);
void spread_loops(Program& p, uint32_t width);

// Interleaves the work-items' copies of each private array in one shared array, so that a uniform index is a
// contiguous access. There are `copies` of each: one per item of the group if it has barriers, else one per lane.
void lower_private(Program& p, uint32_t copies);

// Leaves only uniform branches. Where lanes part ways, accesses get masks and results become selects.
void lower_masks(Program& p, const Gang& gang);

// Leaves control flow that the whole group shares, around `each` constructs that hold the work between barriers.
// Values that cross from one to another are recomputed or saved.
void split_at_barriers(Program& p, const Gang& gang, uint32_t padded_items);

struct Widened {
    Program program;
    std::vector<uint8_t> tables;  // the program holds this buffer's address
    uint32_t scratch_bytes = 0;
    CodeTraits traits{};
};

// Makes the function of frame.h: loops over a box, around vector code for a gang.
Widened widen(const Program& p, const Machine& machine, const Gang& gang);

}  // namespace heddle
