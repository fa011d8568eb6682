// Turns a formula into a kernel that applies it to columns of operands.
#pragma once
#include <functional>
#include <vector>

#include "compiler/options.h"
#include "lang/value.h"

namespace heddle::test {

using Column = std::vector<uint64_t>;  // the bits of one value for each work-item
using Formula = std::function<lang::Handle(const std::vector<lang::Handle>& operands)>;

// All operands have the same type. The result is not a bool.
struct FormulaKernel {
    FormulaKernel(Type type, size_t operands, const Formula& formula, uint8_t flags = 0);

    Column apply(const std::vector<Column>& operands, const CompileOptions& options = {}) const;

    // The oracle's results. Throws if another configuration gives other bits, NaNs aside.
    Column apply_everywhere(const std::vector<Column>& operands) const;

    // Those that the result needs, apart from bit casts and the negations that an fma absorbs.
    unsigned count_operations() const;

    Module module;
    Type operand_type;
    Value result = 0;
};

}  // namespace heddle::test
