#include "compiler/compile.h"

#include "compiler/floating_point.h"
#include "compiler/pipeline.h"
#include "opt/lower_images.h"
#include "opt/lower_print.h"

namespace heddle {

Listing compile_listing(Program program, const CompileOptions& options) {
    const DefaultFloatingPoint scope;
    const auto start = std::chrono::steady_clock::now();
    const Pipeline pipeline(options);
    lower_print(program);
    lower_images(program, typical_image_key(program));
    const bool spans_groups = pipeline.prepare(program);
    pipeline.optimise(program);
    Listing listing{.optimised = program, .code = {}, .stats = {.instructions = program.size()}};
    if (pipeline.target() != nullptr) {
        pipeline.apply_facts(program, find_facts(program));
        // Take the launch to be large along each axis that the group is.
        Extent items = program.group_size;
        for (unsigned axis = 0; axis < 3; ++axis) items[axis] = axis == 0 || items[axis] > 1 ? 1024 : 1;
        MachineCode code = pipeline.generate(std::move(program), pipeline.request_gang(spans_groups, items), false);
        listing.code = std::move(code.encoded.bytes);
        listing.stats = code.stats;
    }
    listing.stats.compile_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return listing;
}

}  // namespace heddle
