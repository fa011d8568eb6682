#include "frontend/opencl_c/compile.h"

#include <fmt/core.h>

#include "frontend/opencl_c/cache.h"
#include "frontend/opencl_c/features.h"
#include "frontend/opencl_c/helper_process.h"
#include "frontend/opencl_c/protocol.h"
#include "ir/error.h"

namespace heddle::opencl_c {
namespace {

Record clang_arguments(const Options& options) {
    std::string offered = "-cl-ext=-all";
    for (const std::string_view name : extensions) offered.append(",+").append(name);
    for (const std::string_view name : features) offered.append(",+").append(name);
    Record arguments{"-cl-std=CL1.2", "-D__OPENCL_VERSION__=300", "-I.", offered};
    arguments.insert(arguments.end(), options.clang.begin(), options.clang.end());
    return arguments;
}

// The helper holds the prelude and the rest of the arguments, so a new helper makes new keys.
std::string helper_identity() {
    std::error_code missing;
    return fmt::format("{} {}", std::filesystem::file_size(helper_path(), missing),
                       std::filesystem::last_write_time(helper_path(), missing).time_since_epoch().count());
}

Record reply_to(const Record& request) {
    try {
        return ask_helper(request);
    } catch (const Error& error) {
        return failure(error.what());
    }
}

Output output_of(const Record& reply) { return {as_words(reply[answer::spirv]), reply[answer::log]}; }

}  // namespace

Output compile(std::span<const SourceFile> files, const Options& options, const std::string& cache_folder) {
    Record named_texts;
    for (const SourceFile& file : files) named_texts.insert(named_texts.end(), {file.name, file.text});
    const std::string arguments = pack(clang_arguments(options)), texts = pack(named_texts);
    std::error_code removed;
    const Record request{"compile", std::filesystem::current_path(removed), arguments, texts};
    if (cache_folder.empty() || mentions_clock(arguments) || mentions_clock(texts)) return output_of(reply_to(request));

    // The working directory is not in the key: dependencies keep their relative paths, and are checked from here.
    const CacheEntry entry(cache_folder, pack({helper_identity(), arguments, texts}));
    if (const std::optional<Record> kept = entry.load()) return output_of(*kept);
    const Record reply = reply_to(request);
    if (!reply[answer::spirv].empty()) entry.store(reply);
    return output_of(reply);
}

Output link(std::span<const std::vector<uint32_t>> modules) {
    if (modules.size() == 1) return {modules[0]};
    Record request{"link"};
    for (const std::vector<uint32_t>& module : modules) request.emplace_back(as_text(module));
    return output_of(reply_to(request));
}

}  // namespace heddle::opencl_c
