// From the braces of print() to the printf format that the IR has.
#include <fmt/format.h>

#include <algorithm>

#include "builtins/convert.h"
#include "library/trace.h"

namespace heddle::detail {
namespace {

// A specification is [+][#][0][width][.precision][conversion], which is printf's too.
std::string specification(std::string_view written, Scalar type) {
    const unsigned kind = kind_of(type);
    const std::string_view conversions = kind == bools                           ? "s"
                                         : (kind & (floats | storage_only)) != 0 ? "gfeaGFEA"
                                                                                 : "dxXo";
    size_t end = 0;
    const auto skip = [&](std::string_view letters, size_t most) {
        end = std::min({written.find_first_not_of(letters, end), written.size(), end + most});
    };
    skip("+#0", 3);
    skip("0123456789", 3);
    if (written.substr(end).starts_with('.')) ++end, skip("0123456789", 3);
    const std::string_view letter = written.substr(end);
    if (letter.size() > 1 || conversions.find(letter) == std::string_view::npos)
        throw Error(fmt::format("print cannot show a value of type {} as {{:{}}}", describe(type).name, written));
    char conversion = !letter.empty() ? letter[0] : kind == addresses || kind == pairs ? 'x' : conversions[0];
    if (conversion == 'd' && !describe(type).is_signed) conversion = 'u';
    return fmt::format("%{}{}", written.substr(0, end), conversion);
}

Value printable(Trace& t, const Typed& x) {
    if (x.scalar == Scalar::bf16) return lang::from_bfloat(lang::UInt(x)).value;
    if (x.scalar != Scalar::boolean) return x.value;
    const Value yes = t.b.i32(t.b.add_string("true"));
    return t.b.select(x.value, yes, t.b.i32(t.b.add_string("false")));
}

}  // namespace

void print(std::string_view format, std::initializer_list<Printed> values) {
    Trace& t = Trace::current();
    t.require_kernel("print");
    const auto mismatch = [&] {
        return Error(fmt::format("print's format \"{}\" does not match its {} values", format, values.size()));
    };
    std::string converted;
    std::vector<Value> scalars;
    const Printed* next = values.begin();
    for (size_t at = 0; at < format.size(); ++at) {
        const char c = format[at];
        const bool is_brace = c == '{' || c == '}';
        if (!is_brace || format.substr(at + 1).starts_with(c)) {
            converted.append(c == '%' ? 2 : 1, c);
            at += is_brace ? 1 : 0;
            continue;
        }
        const size_t close = format.find('}', at);
        if (c == '}' || close == std::string_view::npos || next == values.end()) throw mismatch();
        const std::string_view field = format.substr(at + 1, close - at - 1);
        if (!field.empty() && field[0] != ':') throw mismatch();
        for (int i = 0; i < next->count; ++i) {
            const Typed x = t.read(next->components[i]);
            converted += (i > 0             ? ", "
                          : next->count > 1 ? "("
                                            : "") +
                         specification(field.substr(field.empty() ? 0 : 1), x.scalar);
            scalars.push_back(printable(t, x));
        }
        if (next++->count > 1) converted += ')';
        at = close;
    }
    if (next != values.end()) throw mismatch();
    t.b.print(converted, scalars);
}

}  // namespace heddle::detail
