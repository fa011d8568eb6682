// heddle compile
#include "compiler/compile.h"

#include "cli/fail.h"
#include "cli/report.h"
#include "cli/source.h"
#include "ir/text.h"
#include "targets/arm64/arm64.h"

namespace heddle::cli {

void compile(const KernelFlags& flags) {
    CompileOptions options = compile_options(flags);
    options.back_end = arm64::find_target(options.target);
    Source source = load_source(flags);
    if (!source.values.empty()) {
        fail("--set: the kernel has no specialisation constant named '{}'; other constants need `heddle run`",
             source.values[0].name);
    }
    const Listing listing = at(flags.file, [&] { return compile_listing(std::move(source.module.program), options); });
    for (const std::string& view : flags.emit.empty() ? std::vector<std::string>{"stats"} : flags.emit) {
        if (view == "ir") {
            fmt::print("{}", print(listing.optimised, source.module.interface));
        } else {
            print_view(view, options.target, listing.code, listing.stats, source.read_ms);
        }
    }
}

}  // namespace heddle::cli
