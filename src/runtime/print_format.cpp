#include "runtime/print_format.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <optional>

#include "ir/evaluate.h"

namespace heddle {
namespace {

constexpr int widest_field = 4096;
constexpr std::string_view all_flags = "-+ #0";

struct Specification {
    std::string flags{};
    int width = 0, precision = -1, count = 1;
    unsigned bits = 64;  // of an integer, at most
    char conversion = 0;
};

bool take(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
}

// Gives 0 for no digits, and more than widest_field for too many.
int take_number(std::string_view& text) {
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(end - text.data());
    return error == std::errc::result_out_of_range || number > widest_field ? widest_field + 1
                                                                            : static_cast<int>(number);
}

// Reads what follows a percent sign.
std::optional<Specification> take_specification(std::string_view& text) {
    Specification spec;
    const std::string_view given = text.substr(0, text.find_first_not_of(all_flags));
    for (const char flag : all_flags) {
        if (given.find(flag) != std::string_view::npos) spec.flags += flag;
    }
    text.remove_prefix(given.size());
    spec.width = take_number(text);
    if (take(text, ".")) spec.precision = take_number(text);
    if (take(text, "v")) spec.count = take_number(text);
    if (!take(text, "hl") && !take(text, "ll") && !take(text, "l"))
        spec.bits = take(text, "hh") ? 8 : take(text, "h") ? 16 : 64;
    if (text.empty() || std::string_view("diouxXfFeEgGaAcsp").find(text[0]) == std::string_view::npos) return {};
    spec.conversion = text[0];
    text.remove_prefix(1);
    if (std::max(spec.width, spec.precision) > widest_field || spec.count == 0) return {};
    return spec;
}

// The C library sees only a format that is made of checked parts, in the "C" locale.
template <class Number>
void append_number(std::string& out, const Specification& spec, std::string_view length, Number number) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string format = "%" + spec.flags + "*.*" + std::string(length) + spec.conversion;
    char text[widest_field + 400];  // the largest double has 309 digits before its point
    const locale_t callers = uselocale(plain);
    const int size = std::snprintf(text, sizeof text, format.c_str(), spec.width, spec.precision, number);
    uselocale(callers);
    out.append(text, std::max(size, 0));
}

void append_padded(std::string& out, const Specification& spec, std::string_view text) {
    const size_t padding = std::max<size_t>(spec.width, text.size()) - text.size();
    const bool left = spec.flags.starts_with('-');
    out.append(left ? 0 : padding, ' ').append(text).append(left ? padding : 0, ' ');
}

void append_value(std::string& out, Specification spec, PrintedValue value, std::span<const std::string> strings) {
    const Type integer = int_type(std::min(spec.bits, bit_width(value.type)));
    const uint64_t bits = value.bits & all_ones(integer);
    switch (spec.conversion) {
    case 'c': return append_padded(out, spec, std::string(1, static_cast<char>(bits)));
    case 's': {
        const std::string_view text = bits < strings.size() ? std::string_view(strings[bits]) : "(null)";
        return append_padded(out, spec, text.substr(0, spec.precision < 0 ? text.size() : spec.precision));
    }
    case 'd':
    case 'i': return append_number(out, spec, "j", intmax_t{as_signed(integer, bits)});
    case 'p':
        spec.flags += '#';
        spec.conversion = 'x';
        [[fallthrough]];
    case 'o':
    case 'u':
    case 'x':
    case 'X': return append_number(out, spec, "j", uintmax_t{bits});
    default: {
        const double real =
            is_float(value.type) ? float_value(value.type, value.bits) : static_cast<double>(as_signed(integer, bits));
        // The sign of a NaN is unspecified, and would differ between targets.
        return append_number(out, spec, "", std::isnan(real) ? std::fabs(real) : real);
    }
    }
}

}  // namespace

void append_formatted(std::string& out, std::string_view format, std::span<const PrintedValue> values,
                      std::span<const std::string> strings) {
    for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
        out += format.substr(0, percent);
        format.remove_prefix(percent + 1);
        std::string_view rest = format;
        const std::optional<Specification> spec = take_specification(rest);
        if (!spec || spec->count > std::ssize(values)) {
            out += '%';
            take(format, "%");
            continue;
        }
        for (int i = 0; i < spec->count; ++i) {
            if (i != 0) out += ',';
            append_value(out, *spec, values[i], strings);
        }
        values = values.subspan(spec->count);
        format = rest;
    }
    out += format;
}

}  // namespace heddle
