#include "frontend/opencl_c/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "ir/error.h"

namespace heddle::opencl_c {
namespace {

enum Property : uint8_t {
    compiling = 1,
    linking = 2,
    for_clang = 4,  // the others are permissions that Heddle has no use for
    relaxes_math = 8,
};

struct Flag {
    std::string_view name;
    uint8_t properties;
};

// Section 5.8.6 and 5.8.7 of the OpenCL 3.0 API specification.
constexpr auto flags = std::to_array<Flag>({
    {"-cl-std=CL1.0", compiling | for_clang},
    {"-cl-std=CL1.1", compiling | for_clang},
    {"-cl-std=CL1.2", compiling | for_clang},
    {"-cl-std=CL2.0", compiling | for_clang},
    {"-cl-std=CL3.0", compiling | for_clang},
    {"-w", compiling | for_clang},
    {"-Werror", compiling | for_clang},
    {"-cl-single-precision-constant", compiling | for_clang},
    {"-cl-fast-relaxed-math", compiling | linking | for_clang | relaxes_math},
    {"-cl-unsafe-math-optimizations", compiling | linking | relaxes_math},
    {"-cl-finite-math-only", compiling | linking},
    {"-cl-denorms-are-zero", compiling | linking},
    {"-cl-no-signed-zeros", compiling | linking},
    {"-cl-no-signed-zeroes", compiling | linking},
    {"-cl-no-subgroup-ifp", compiling | linking},
    {"-cl-fp32-correctly-rounded-divide-sqrt", compiling},
    {"-cl-mad-enable", compiling},
    {"-cl-opt-disable", compiling},
    {"-cl-strict-aliasing", compiling},
    {"-cl-uniform-work-group-size", compiling},
    {"-cl-kernel-arg-info", compiling},
    {"-g", compiling},
    {"-create-library", linking},
    {"-enable-link-options", linking},
});

std::vector<std::string> split(std::string_view text) {
    const auto is_blank = [](unsigned char c) { return std::isspace(c) != 0; };
    std::vector<std::string> words(1);
    bool quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
        const char next = i + 1 < text.size() ? text[i + 1] : '\0';
        if (text[i] == '\\' && (next == '"' || next == '\\' || next == ' '))
            words.back() += text[++i];
        else if (text[i] == '"')
            quoted = !quoted;
        else if (quoted || !is_blank(text[i]))
            words.back() += text[i];
        else
            words.emplace_back();
    }
    if (quoted) throw Error("the options have a quotation mark that is not closed");
    std::erase(words, "");
    return words;
}

}  // namespace

Options parse_options(std::string_view text, Stage stage, bool keeps_lines) {
    const std::vector<std::string> words = split(text);
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        std::string word = words[i];
        if (stage == Stage::compile && (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I"))) {
            if (word.size() == 2 && ++i == words.size()) throw Error(fmt::format("the option {} needs a value", word));
            options.clang.push_back(word.size() == 2 ? word + words[i] : word);
            continue;
        }
        const auto flag = std::ranges::find(flags, word, &Flag::name);
        if (flag == flags.end() || (flag->properties & (stage == Stage::compile ? compiling : linking)) == 0)
            throw Error(fmt::format("'{}' is not a {} option", word, stage == Stage::compile ? "compiler" : "linker"));
        options.relaxed_math |= (flag->properties & relaxes_math) != 0;
        if (word.starts_with("-cl-std=")) options.is_version_1 = word.starts_with("-cl-std=CL1");
        if ((flag->properties & for_clang) != 0) options.clang.push_back(std::move(word));
    }
    if (keeps_lines || has("-g")) options.clang.emplace_back("-debug-info-kind=line-tables-only");
    options.argument_info = has("-cl-kernel-arg-info");
    options.uniform_groups = has("-cl-uniform-work-group-size");
    options.create_library = has("-create-library");
    if (has("-enable-link-options") && !options.create_library)
        throw Error("the option -enable-link-options needs -create-library");
    return options;
}

}  // namespace heddle::opencl_c
