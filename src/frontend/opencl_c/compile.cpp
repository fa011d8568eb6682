#include "frontend/opencl_c/compile.h"

#include "frontend/cache/cache.h"
#include "frontend/opencl_c/features.h"
#include "frontend/opencl_c/helper_process.h"
#include "frontend/opencl_c/protocol.h"
#include "ir/error.h"
#include "support/words.h"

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
    if (cache_folder.empty() || cache::mentions_clock(arguments) || cache::mentions_clock(texts))
        return output_of(reply_to(request));

    // The working directory is not in the key: dependencies keep their relative paths, and are checked from here.
    // The helper holds the prelude and the rest of the arguments.
    const cache::Entry entry(std::filesystem::path(cache_folder) / "opencl-c",
                             pack({cache::identity_of(helper_path()), arguments, texts}));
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
