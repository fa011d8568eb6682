// glslang's preprocessor cannot be stopped, and forty macros that each name the last twice would keep it for ever.
// This counts the tokens that macros would yield, without making them. It takes every branch of each #if.
#pragma once
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace heddle::glsl {

class MacroMeter {
public:
    // Counts the uses in a text, and one of each macro that it defines, since those may be used where it is included.
    // Gives the macro that passed the limit, or nothing. The text must outlive the meter.
    std::string_view add(std::string_view text);

    static constexpr size_t most_tokens = 1 << 24, deepest = 2048;

private:
    using Tokens = std::span<const std::string_view>;
    struct Macro {
        std::vector<std::string_view> parameters, body;
        bool takes_arguments = false, is_expanding = false;
    };

    void define(Tokens line);
    size_t count(Tokens tokens, Tokens parameters, std::span<const size_t> sizes, size_t depth);
    size_t expand(std::string_view name, Macro& macro, std::span<const size_t> sizes, size_t depth);

    std::unordered_map<std::string_view, Macro> macros_;
    size_t expanded_ = 0;
    std::string_view culprit_;
};

}  // namespace heddle::glsl
