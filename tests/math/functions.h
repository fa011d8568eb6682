// What each math function should give, and the arguments to try it on.
#pragma once
#include <span>
#include <string>

#include "math/formula.h"

namespace heddle::test {

using Real = long double;

struct MathFunction {
    Op op;
    Real (*reference)(Real x, Real y);
    double range;                 // many samples lie within this magnitude
    double precise_ulps;          // the bound of OpenCL's full profile
    unsigned relaxed_operations;  // with a 14-bit estimate
};

std::span<const MathFunction> math_functions();

// The distance between the floats around x.
Real ulp(Type type, Real x);

// The error that a relaxed f32 function may have: Vulkan's bound or less. Infinite where it promises nothing.
Real relaxed_tolerance(Op op, Real x, Real y, Real exact);

// Special values in every combination, and then `count` seeded samples. One column for each operand.
std::vector<Column> sample_arguments(const MathFunction& function, Type type, size_t count);

// Counts infinity as the float after the greatest. A NaN or a zero must be matched exactly, sign included.
Real precise_error(Type type, Real result, Real exact);

struct Sample {
    Real x, y, result, exact;
};

struct Worst {
    double error = 0;
    std::string where;
};

Worst worst_of(const MathFunction& function, Type type, const std::vector<Column>& operands, const Column& results,
               const std::function<Real(const Sample&)>& measure);

const char* requested_samples();  // HEDDLE_MATH_SAMPLES, or null
size_t sample_count();

// Long runs measure the oracle alone.
Column results_of(const FormulaKernel& kernel, const std::vector<Column>& operands);

}  // namespace heddle::test
