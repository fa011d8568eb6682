#!/usr/bin/env python3
"""Prints src/builtins/math_coefficients.h: minimax fits by Remez's exchange on a grid. Needs mpmath."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mpmath import mp

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]
mp.dps = 60
GRID_POINTS = 600


@dataclass(frozen=True)
class Fit:
    """A power series in t for `function`, whose first coefficients are `known` and are left out of the tables."""

    name: str
    formula: str
    function: Function
    low: Real
    high: Real
    known: tuple[Real, ...]
    sizes: dict[str, int]  # how many coefficients each table has
    relative: bool = True
    rational: bool = False  # divided by 1 + t Q(t), where Q has as many coefficients
    slack: Function = lambda _: 1  # the error is counted in multiples of this


def over_root(odd: Function) -> Function:
    return lambda t: odd(mp.sqrt(t)) / mp.sqrt(t)


def cos_of_root(t: Real) -> Real:
    return mp.cos(mp.sqrt(t))


def scaled_erfc(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


# Angles pass the ideal range a little, because the quotient that picks the period is rounded.
HALF_TURN, QUARTER_TURN = 1.58**2, 0.89**2
LOG_LOW, LOG_HIGH = mp.sqrt(0.5) - 1, mp.sqrt(2) - 1
ERFC = "(1 + 2 x) exp(x^2) erfc x = P((x - 3) / (x + 3))"
FITS = [
    Fit("exp2", "2^t = 1 + t P(t)", lambda t: 2**t, 0, 1, (1,), {"relaxed": 5}, relative=False),
    Fit("exp", "e^t = 1 + t + t^2 P(t)", mp.exp, -0.35, 0.35, (1, 1), {"f32": 5, "f64": 10}),
    Fit("log", "log(1 + t) = t P(t)", lambda t: mp.log1p(t) / t, LOG_LOW, LOG_HIGH, (), {"relaxed": 8}),
    Fit("log2", "log2(1 + t) = t P(t)", lambda t: mp.log(1 + t, 2) / t, LOG_LOW, LOG_HIGH, (), {"relaxed": 8}),
    Fit(
        "atanh",
        "2 atanh x = 2 x + 2/3 x^3 + x^5 P(x^2)",
        over_root(lambda x: 2 * mp.atanh(x)),
        0,
        0.1716**2,
        (2, mp.mpf(2) / 3),
        {"f32": 2, "f64": 7},
    ),
    Fit("sin", "sin x = x + x^3 P(x^2)", over_root(mp.sin), 0, HALF_TURN, (1,), {"relaxed": 4}),
    Fit("sin", "sin x = x + x^3 P(x^2)", over_root(mp.sin), 0, QUARTER_TURN, (1,), {"f32": 3, "f64": 6}),
    Fit("cos", "cos x = 1 + x^2 P(x^2)", cos_of_root, 0, HALF_TURN, (1,), {"relaxed": 4}, relative=False),
    Fit("cos", "cos x = 1 + x^2 P(x^2)", cos_of_root, 0, QUARTER_TURN, (1,), {"f32": 4, "f64": 7}),
    Fit("asin", "asin x = x + x^3 P(x^2)", over_root(mp.asin), 0, 0.25, (1,), {"relaxed": 3, "f32": 5, "f64": 12}),
    Fit("acos", "acos t = sqrt(1 - t) P(t)", lambda t: mp.acos(t) / mp.sqrt(1 - t), 0, 1, (), {"relaxed": 5}),
    Fit("atan", "atan x = x + x^3 P(x^2)", over_root(mp.atan), 0, 1, (1,), {"relaxed": 5, "f32": 8, "f64": 19}),
    Fit("erf", "erf x = x P(x^2)", over_root(mp.erf), 0, 1, (), {"f32": 7, "f64": 12}),
    Fit("erfc", ERFC + ", up to 10.1", scaled_erfc, -1, 7.1 / 13.1, (), {"f32": 10}),
    Fit("erfc", ERFC + ", up to 27.3", scaled_erfc, -1, 24.3 / 30.3, (), {"f64": 23}),
    Fit(
        "tanh",
        "tanh x = (x + x^3 P(x^2)) / (1 + x^2 Q(x^2)), as P and then Q. The error is in multiples of 2 + x.",
        over_root(mp.tanh),
        0,
        7**2,
        (1,),
        {"relaxed": 3},
        rational=True,
        slack=lambda t: 2 + mp.sqrt(t),
    ),
]


def series(coefficients: list[Real], t: Real) -> Real:
    return mp.fsum(c * t**i for i, c in enumerate(coefficients))


def extremes(errors: list[Real], count: int) -> list[int]:
    """Where `count` errors of alternating sign are largest."""
    runs = itertools.groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(fit: Fit, size: int) -> tuple[list[Real], Real]:
    """The coefficients, and the greatest error."""
    shift, below = len(fit.known), size if fit.rational else 0
    count = size + below + 1
    grid = [fit.low + (fit.high - fit.low) * mp.sinpi((i + 0.5) / GRID_POINTS / 2) ** 2 for i in range(GRID_POINTS)]
    values = [fit.function(t) for t in grid]
    # Left of zero, an odd power of t would hide the error's alternation.
    units = [(value if fit.relative else 1) * fit.slack(t) * mp.sign(t) ** shift for t, value in zip(grid, values)]
    divisors = [mp.one] * GRID_POINTS
    nodes = [(i + 1) * (GRID_POINTS - 1) // count for i in range(count)]
    for _ in range(20):
        rows = [
            [grid[i] ** (shift + k) for k in range(size)]
            + [-values[i] * grid[i] ** (k + 1) for k in range(below)]
            + [(-1) ** row * units[i] * divisors[i]]
            for row, i in enumerate(nodes)
        ]
        solution = list(mp.lu_solve(rows, [values[i] - series(list(fit.known), grid[i]) for i in nodes]))[:-1]
        divisors = [series([1, *solution[size:]], t) for t in grid]
        errors = [
            (series([*fit.known, *solution[:size]], t) / divisor - value) / unit
            for t, divisor, value, unit in zip(grid, divisors, values, units)
        ]
        nodes = extremes(errors, count)
    return solution, max(map(abs, errors))


def main() -> None:
    print("// Made by scripts/fit_math.py. Coefficients start at the lowest power. Errors are before any rounding.")
    print("#pragma once\n#include <array>\n#include <cstdint>\n\n// NOLINTBEGIN(modernize-use-std-numbers)")
    print("namespace heddle::math::fit {")
    for fit in FITS:
        print(f"\n// {fit.formula}")
        for mode, size in fit.sizes.items():
            coefficients, error = remez(fit, size)
            digits = 17 if mode == "f64" else 9
            numbers = ", ".join(f"{float(c):.{digits}g}" for c in coefficients)
            print(f"// {'Relative' if fit.relative else 'Absolute'} error {float(error):.1e}")
            print(f"inline constexpr std::array {fit.name}_{mode}{{{numbers}}};")
    with mp.workprec(64 * 21):
        words = ", ".join(f"{int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64:#018x}" for i in range(20))
    print("\n// The bits of 2/pi, after one word of zeros.")
    print(f"inline constexpr std::array<uint64_t, 20> two_over_pi{{{words}}};")
    print("\n}  // namespace heddle::math::fit\n// NOLINTEND(modernize-use-std-numbers)")


if __name__ == "__main__":
    main()
