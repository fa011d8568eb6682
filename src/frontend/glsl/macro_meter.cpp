#include "frontend/glsl/macro_meter.h"

#include <algorithm>
#include <cctype>

namespace heddle::glsl {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Takes words and single characters from the text, as far as the end of a directive or the start of the next.
std::vector<std::string_view> take_tokens(std::string_view& text) {
    std::vector<std::string_view> tokens;
    const auto skip = [&](size_t length) { text.remove_prefix(std::min(length, text.size())); };
    while (!text.empty()) {
        const bool in_directive = !tokens.empty() && tokens[0] == "#";
        if (in_directive ? text[0] == '\n' : text[0] == '#' && !tokens.empty()) break;
        if (text.starts_with("//")) {
            skip(text.find('\n'));
        } else if (text.starts_with("/*")) {
            skip(std::min(text.find("*/", 2), text.size()) + 2);
        } else if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
            skip(text.find('\n') + 1);
        } else {
            const size_t length = std::max<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin(), 1);
            if (std::isspace(static_cast<unsigned char>(text[0])) == 0) tokens.push_back(text.substr(0, length));
            skip(length);
        }
    }
    return tokens;
}

}  // namespace

// The line starts at the macro's name.
void MacroMeter::define(Tokens line) {
    Macro& macro = macros_[line[0]] = {};
    macro.takes_arguments = line.size() > 1 && line[1] == "(" && line[1].begin() == line[0].end();
    auto next = line.begin() + 1;
    for (bool is_open = macro.takes_arguments; is_open && next != line.end(); is_open = *next++ != ")") {
        if (is_in_word(next->front())) macro.parameters.push_back(*next);
    }
    macro.body.assign(next, line.end());
}

size_t MacroMeter::expand(std::string_view name, Macro& macro, std::span<const size_t> sizes, size_t depth) {
    macro.is_expanding = true;
    const size_t size = count(macro.body, macro.parameters, sizes, depth + 1);
    macro.is_expanding = false;
    expanded_ += macro.body.size() + 1;
    if (std::max(size, expanded_) > most_tokens || depth >= deepest) culprit_ = name;
    return size;
}

// Each parameter stands for as many tokens as `sizes` says.
size_t MacroMeter::count(Tokens tokens, Tokens parameters, std::span<const size_t> sizes, size_t depth) {
    size_t total = 0;
    for (size_t at = 0; at < tokens.size() && culprit_.empty() && depth <= deepest; ++at) {
        const std::string_view name = tokens[at];
        const size_t parameter = std::ranges::find(parameters, name) - parameters.begin();
        total += parameter < std::min(parameters.size(), sizes.size()) ? sizes[parameter] : 1;
        const auto found = parameter < parameters.size() ? macros_.end() : macros_.find(name);
        if (found == macros_.end() || found->second.is_expanding) continue;
        std::vector<size_t> arguments;
        if (found->second.takes_arguments) {
            if (at + 1 == tokens.size() || tokens[at + 1] != "(") continue;
            for (size_t open = 1, first = ++at + 1; open != 0 && ++at < tokens.size(); ++expanded_) {
                open = tokens[at] == "(" ? open + 1 : tokens[at] == ")" ? open - 1 : open;
                if (open > 1 || (open == 1 && tokens[at] != ",")) continue;
                if (expanded_ > most_tokens) culprit_ = name;
                arguments.push_back(count(tokens.subspan(first, at - first), parameters, sizes, depth + 1));
                first = at + 1;
            }
        }
        const size_t size = expand(name, found->second, arguments, depth);
        total += size;
        if (depth == 0) expanded_ += size;
    }
    return total;
}

std::string_view MacroMeter::add(std::string_view text) {
    if (macros_.empty() && text.find("define") == std::string_view::npos) return {};
    std::vector<std::string_view> defined;
    while (!text.empty() && culprit_.empty()) {
        const std::vector<std::string_view> tokens = take_tokens(text);
        if (tokens.size() > 2 && tokens[0] == "#" && tokens[1] == "define") {
            define(Tokens(tokens).subspan(2));
            defined.push_back(tokens[2]);
        } else {
            count(tokens, {}, {}, 0);
        }
    }
    for (const std::string_view name : defined) {
        if (culprit_.empty()) expand(name, macros_[name], {}, 0);
    }
    return culprit_;
}

}  // namespace heddle::glsl
