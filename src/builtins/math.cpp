#include "builtins/math.h"

#include <algorithm>

#include "builtins/math_parts.h"

namespace heddle {

Value expand_math(Builder& b, const Inst& inst, const MathTarget& target) {
    const Inst call = inst;  // it may be one of the builder's own, which move when it grows
    const unsigned width = std::max(bit_width(call.type), 32U);
    const lang::Float x = lang::Float(b, call.args[0]).resize(width);
    const lang::Float y = info(call.op).operands == 2 ? lang::Float(b, call.args[1]).resize(width) : x;
    const bool relaxed = (call.flags & flag::relaxed) != 0 && width == 32;
    const lang::Float result =
        relaxed ? math::expand_relaxed(call.op, x, y, target) : math::expand_precise(call.op, x, y);
    return result.resize(bit_width(call.type)).value;
}

}  // namespace heddle
