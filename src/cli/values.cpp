#include "cli/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/fail.h"
#include "ir/evaluate.h"

namespace heddle::cli {
namespace {

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 1, text.size()))) {
        end = text.find_first_of(separators);
        parts.push_back(trimmed(text.substr(0, end)));
    }
    return parts;
}

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
    Number number{};
    const char* const end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number, base...);
    return result.ec == std::errc{} && result.ptr == end ? std::optional(number) : std::nullopt;
}

uint64_t parse_float(std::string_view text, Type type) {
    const bool has_suffix = text.ends_with('f') && !text.ends_with("inf");
    const auto value = whole_text_as<double>(text.substr(0, text.size() - has_suffix));
    if (!value) fail("'{}' is not a number", text);
    const uint64_t bits = float_bits(type, *value);
    if (std::isfinite(*value) && !std::isfinite(float_value(type, bits))) {
        fail("{} is too large for {}", text, type_name(type));
    }
    return bits;
}

uint64_t parse_integer(std::string_view text, Type type, bool is_signed) {
    const bool negative = text.starts_with('-');
    std::string_view digits = text.substr(negative);
    if (digits.ends_with('u')) digits.remove_suffix(1);
    const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    const auto magnitude = whole_text_as<uint64_t>(digits.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
    const uint64_t lowest = is_signed ? sign_bit(type) : 0;
    const uint64_t highest = is_signed && !is_hex ? sign_bit(type) - 1 : all_ones(type);
    if (!magnitude || *magnitude > (negative ? lowest : highest)) {
        fail("'{}' is not a whole number from {} to {}", text, as_signed(type, lowest), highest);
    }
    return (negative ? -*magnitude : *magnitude) & all_ones(type);
}

// "origin.x" and "weights[2]" are parts of "origin" and "weights".
bool is_part_of(std::string_view part, std::string_view whole) {
    return part.starts_with(whole) && (part == whole || part[whole.size()] == '.' || part[whole.size()] == '[');
}

[[noreturn]] void fail_unknown(const Interface& interface, const std::string& name) {
    std::vector<std::string_view> names;
    for (const Parameter& parameter : interface.parameters) {
        const auto root = std::string_view(parameter.name).substr(0, parameter.name.find_first_of(".["));
        if (names.empty() || names.back() != root) names.push_back(root);
    }
    if (names.empty()) fail("the kernel has no constant named '{}'", name);
    fail("the kernel has no constant named '{}'; it has {}", name, fmt::join(names, ", "));
}

}  // namespace

Assignment parse_assignment(std::string_view text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals >= text.size() - 1 || text.empty()) fail("'{}' is not of the form NAME=VALUE", text);
    return {std::string(trimmed(text.substr(0, equals))), std::string(text.substr(equals + 1))};
}

uint64_t parse_scalar(std::string_view text, Type type, bool is_signed) {
    text = trimmed(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    if (is_float(type)) return parse_float(text, type);
    // A bool in a block is stored as an integer.
    if (text == "true" || text == "false") return text == "true";
    return parse_integer(text, type, is_signed && !is_bool(type));
}

std::optional<uint64_t> take_scalar(std::vector<Assignment>& assignments, std::initializer_list<std::string_view> names,
                                    Type type, bool is_signed) {
    const auto is_for_it = [&](const Assignment& one) { return std::ranges::count(names, one.name) != 0; };
    const auto last = std::find_if(assignments.rbegin(), assignments.rend(), is_for_it);
    if (last == assignments.rend()) return std::nullopt;
    const uint64_t bits = at("--set " + last->name, [&] { return parse_scalar(last->value, type, is_signed); });
    std::erase_if(assignments, is_for_it);
    return bits;
}

std::optional<std::vector<uint64_t>> parse_sizes(std::string_view text) {
    std::vector<uint64_t> sizes;
    for (const std::string_view part : split(text, ",xX")) {
        const auto size = whole_text_as<uint64_t>(part);
        if (!size) return std::nullopt;
        sizes.push_back(*size);
    }
    return sizes;
}

Extent parse_extent(std::string_view text, unsigned axes, uint32_t limit) {
    const auto sizes = parse_sizes(text);
    if (!sizes || sizes->size() > axes) fail("'{}' is not up to {} whole numbers, such as 640x480", text, axes);
    Extent extent{1, 1, 1};
    std::ranges::transform(*sizes, extent.begin(), [&](uint64_t size) {
        if (size == 0 || size > limit) fail("{} is not from 1 to {}", size, limit);
        return static_cast<uint32_t>(size);
    });
    return extent;
}

std::vector<ParameterValue> resolve_parameters(const Interface& interface, std::span<const Assignment> assignments) {
    std::vector<ParameterValue> values;
    for (const Assignment& assignment : assignments) {
        std::vector<const Parameter*> parts;
        for (const Parameter& parameter : interface.parameters) {
            if (is_part_of(parameter.name, assignment.name)) parts.push_back(&parameter);
        }
        if (parts.empty()) fail_unknown(interface, assignment.name);
        at("--set " + assignment.name, [&] {
            const auto texts = split(assignment.value, ",");
            if (texts.size() != parts.size()) {
                fail("it takes {} value{}, not {}", parts.size(), parts.size() == 1 ? "" : "s", texts.size());
            }
            for (size_t i = 0; i < parts.size(); ++i) {
                values.push_back({parts[i], parse_scalar(texts[i], parts[i]->type, parts[i]->is_signed)});
            }
        });
    }
    return values;
}

}  // namespace heddle::cli
