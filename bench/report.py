"""Turns the results of bench.py into tables and a chart."""
import html
import statistics
from typing import Any, Iterable

from drivers import HEDDLE
from large_kernels import SIZES

Results = dict[str, Any]  # as in the JSON file
TIMES = ("run", "compile", "first", "launch")
BEST = "the best peer"
STATISTICS = ("instructions", "code bytes", "spills", "fills", "gang lanes")


def table(title: str, headings: Iterable[str], rows: dict[str, list[str]]) -> str:
    lines = [[title, *headings], *([name, *cells] for name, cells in rows.items())]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "".join(line[0].ljust(widths[0]) + "".join(c.rjust(w + 3) for c, w in zip(line[1:], widths[1:])) + "\n"
                   for line in lines) if rows else ""


def speedups(results: Results, peer: str, time: str) -> dict[str, float]:
    """For each kernel that both got right, the peer's time over Heddle's."""
    ratios = {}
    for name, kernel in results["kernels"].items():
        theirs = [row[time] for driver, row in kernel["times"].items() if driver != HEDDLE and peer in (driver, BEST)]
        if theirs and HEDDLE in kernel["times"]:
            ratios[name] = min(theirs) / kernel["times"][HEDDLE][time]
    return ratios


def peers(results: Results) -> list[str]:
    names = [name for name in results["drivers"] if speedups(results, name, "run")]
    return names + [BEST] * (len(names) > 1)


def mean_speedup(results: Results, peer: str, time: str) -> float:
    return statistics.geometric_mean(speedups(results, peer, time).values())


def time_table(results: Results, time: str) -> str:
    ratios = speedups(results, BEST, time)
    rows = {}
    for name, kernel in results["kernels"].items():
        times = kernel["times"]
        rows[name] = [f"{times[driver][time]:.3f}" if driver in times else "failed" for driver in results["drivers"]]
        rows[name].append(f"{ratios[name]:.2f}x" if name in ratios else "-")
    return table(f"{time}, ms", [*results["drivers"], "speedup"], rows)


def speedup_table(results: Results) -> str:
    rows = {}
    for peer in peers(results):
        ratio, kernel = min((ratio, kernel) for kernel, ratio in speedups(results, peer, "run").items())
        rows[peer] = [*(f"{mean_speedup(results, peer, time):.2f}x" for time in TIMES), f"{kernel} {ratio:.2f}x"]
    return table("speedup over", [*TIMES, "worst run"], rows)


def summary(results: Results) -> str:
    sizes = [f"{size:,}" for size in SIZES]
    parts = [
        time_table(results, "run"),
        time_table(results, "compile"),
        table("empty launch", ["microseconds"], {d: [f"{1000 * ms:.2f}"] for d, ms in results["launch"].items()}),
        table("first result, from loading", ["ms"], {d: [f"{ms:.1f}"] for d, ms in results["start"].items()}),
        table("threads", ["one, ms", "two, ms", "speedup"],
              {k: [f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}x"] for k, (one, two) in results["threads"].items()}),
        table("compile, by instructions", [*sizes, "growth"],
              {f"{shape}, {unit}": [f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}x"]
               for shape, units in results["growth"].items() for unit, (small, large) in units.items()}),
        speedup_table(results),
        "".join(f"FAILED {name} on {driver}: {error}\n"
                for name, kernel in results["kernels"].items() for driver, error in kernel["errors"].items()),
    ]
    return "\n".join(filter(None, parts))


def comparison(before: Results, after: Results) -> str:
    """How Heddle's times and statistics changed, for the kernels that both results hold."""
    def figures(results: Results) -> dict[str, dict[str, float]]:
        return {name: kernel["times"][HEDDLE] | kernel["statistics"]
                for name, kernel in results["kernels"].items() if HEDDLE in kernel["times"]}

    old, new = figures(before), figures(after)
    names = [name for name in new if name in old]
    if not names:
        raise ValueError("the two results have no kernel in common")
    rows = {name: [f"{new[name][time] / old[name][time] - 1:+.1%}" for time in ("run", "compile")] for name in names}
    rows["overall"] = [f"{statistics.geometric_mean(new[n][time] / old[n][time] for n in names) - 1:+.1%}"
                       for time in ("run", "compile")]
    for key in STATISTICS:
        pairs = {name: (old[name].get(key, 0), new[name].get(key, 0)) for name in names}
        pairs["overall"] = (sum(a for a, _ in pairs.values()), sum(b for _, b in pairs.values()))
        for name, (a, b) in pairs.items():
            rows[name].append(f"{b:.0f}" if a == b else f"{a:.0f} -> {b:.0f}")
    return table("change", ["run time", "compile time", *STATISTICS], rows)


def chart_panel(results: Results, time: str, left: int) -> list[str]:
    """Bars of each driver's time as a multiple of Heddle's, on a linear scale."""
    label_width, bar_width = 100, 220
    bars = sorted([(1.0, HEDDLE), *((mean_speedup(results, p, time), p) for p in peers(results) if p != BEST)])
    shapes = [f'<text x="{left}" y="28" font-weight="bold">{time.capitalize()} time</text>']
    for row, (ratio, name) in enumerate(bars):
        x, y, length = left + label_width, 44 + 28 * row, max(2.0, bar_width * ratio / bars[-1][0])
        color = "#d9480f" if name == HEDDLE else "#8c98a4"
        shapes += [f'<text x="{left}" y="{y + 15}">{html.escape(name)}</text>',
                   f'<rect x="{x}" y="{y}" width="{length:.1f}" height="20" rx="2" fill="{color}"/>',
                   f'<text x="{x + length + 6:.1f}" y="{y + 15}">{ratio:.1f}×</text>']
    return shapes


def chart(results: Results) -> str:
    height = 80 + 28 * len({HEDDLE, *peers(results)} - {BEST})
    caption = (f"Relative to Heddle; shorter is better. Geometric means over {len(results['kernels'])} kernels, "
               f"on {results['machine']}.")
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}" viewBox="0 0 820 {height}" '
        'font-family="sans-serif" font-size="14" fill="#1f2328">',
        f'<rect width="820" height="{height}" rx="6" fill="#fff"/>',
        *chart_panel(results, "run", 20), *chart_panel(results, "compile", 420),
        f'<text x="20" y="{height - 14}" font-size="11" fill="#59636e">{html.escape(caption)}</text>', "</svg>\n"])
