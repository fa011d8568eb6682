#!/usr/bin/python3
"""Estimates, with llvm-mca, the cycles that Heddle and a peer take for each work-item of the benchmark kernels.

The peer is clang for NEON and ISPC for x86. docs/targets.md describes the method.
"""
import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import kernel_file
from drivers import write_spirv
from kernel_file import Kernel

ROOT = Path(__file__).resolve().parent.parent
TRIPLES = {"neon": "aarch64-linux-gnu", "avx2": "x86_64-linux-gnu", "avx512": "x86_64-linux-gnu"}
MODELS = {"neon": ["neoverse-n1", "neoverse-v2"], "avx2": ["znver3"], "avx512": ["icelake-server", "znver4"]}
ISPC_TARGETS = {"avx2": "avx2-i32x8", "avx512": "avx512skx-i32x16"}
LEAST_STEPS = 20000  # enough that the code around the loops hardly counts

FUNCTIONS = "sqrt floor exp exp2 log log2 pow sin cos fma".split()
CASTS = "#define F(v) ((float)(v))\n#define I(v) ((int)(v))\n#define U(v) ((uint)(v))\n"
# The kernels' helpers for ISPC are C++ too, given short vectors. These are structs, so that loops can be vectorised.
CPP_PRELUDE = r"""#define ISPC
#define UNIFORM
#define HELPER __attribute__((always_inline)) static inline
#define FABS __builtin_fabsf
#define RSQRT rsqrt
typedef unsigned uint;
template <class T> HELPER T min(T a, T b) { return a < b ? a : b; }
template <class T> HELPER T max(T a, T b) { return a > b ? a : b; }
template <class T> HELPER T clamp(T v, T low, T high) { return min(max(v, low), high); }
HELPER int abs(int v) { return v < 0 ? -v : v; }
HELPER float rsqrt(float v) { return 1.0f / __builtin_sqrtf(v); }
struct Vector {
    float x, y, z, w;
    float operator[](int i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
};
#define OPERATOR(op) \
    HELPER Vector operator op(Vector a, Vector b) { return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w}; } \
    HELPER Vector operator op(Vector a, float b) { return a op Vector{b, b, b, b}; }
OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/)
""" + "".join(f"#define {name} __builtin_{name}f\n" for name in FUNCTIONS)
ISPC_PRELUDE = """#define UNIFORM uniform
#define HELPER static inline
#define FABS abs
#define RSQRT rsqrt
#define uint unsigned int32
"""


class Skipped(Exception):
    pass


def output_of(command: list[str | Path], text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        complaint = next((line for line in done.stderr.splitlines() if "rror" in line), done.stderr.strip())
        raise Skipped(f"{Path(command[0]).name}: {complaint[-100:]}")
    return done.stdout


def peer_source(kernel: Kernel, for_ispc: bool, groups: list[int]) -> str:
    """The peer knows the box, the scalars, and that the buffers do not overlap, as Heddle's specialised code does."""
    pointer = "* uniform" if for_ispc else "* __restrict"
    constants = "".join(f"static const UNIFORM {s.type} {s.name} = {s.value};\n" for s in kernel.scalars)
    parameters = ", ".join(f"UNIFORM {b.type}{pointer} {b.name}" for b in kernel.buffers)
    names = ", ".join(b.name for b in kernel.buffers)
    buffers = ", ".join(f"(UNIFORM {b.type}* UNIFORM)buffers[{i}]" for i, b in enumerate(kernel.buffers))
    x0, y0, z0, x1, y1, z1 = (n * size for n, size in zip(groups, 2 * kernel.group))
    along_x = f"foreach (x_ = {x0} ... {x1})" if for_ispc else f"for (int x_ = {x0}; x_ < {x1}; ++x_)"
    exported = "export" if for_ispc else 'extern "C"'
    helpers = kernel.helpers if for_ispc else re.sub(r"float<\d>", "Vector", kernel.helpers)
    return f"""{CASTS}{ISPC_PRELUDE if for_ispc else CPP_PRELUDE}{helpers}
{constants}
HELPER void work_item({parameters}, int GID_X, UNIFORM int GID_Y, UNIFORM int GID_Z) {{ {kernel.body}
}}
static inline void work_items({parameters}) {{
    for (UNIFORM int z_ = {z0}; z_ < {z1}; ++z_)
        for (UNIFORM int y_ = {y0}; y_ < {y1}; ++y_)
            {along_x} work_item({names}, x_, y_, z_);
}}
{exported} void entry(void* UNIFORM buffers[]) {{ work_items({buffers}); }}
"""


def compile_peer(kernel: Kernel, groups: list[int], options: argparse.Namespace, folder: Path) -> int:
    """Writes the flat image peer.bin, and gives its entry's offset."""
    source, compiled, triple = folder / "peer.txt", folder / "peer.o", TRIPLES[options.target]
    source.write_text(peer_source(kernel, options.target != "neon", groups))
    if options.target == "neon":
        output_of(["clang-22", f"--target={triple}", "-O3", "-ffast-math", "-fno-builtin-memcpy", "-fpie", "-w", "-c",
                   "-xc++", source, "-o", compiled])
    else:
        output_of([options.ispc, f"--target={ISPC_TARGETS[options.target]}", "-O3", "--pic", "--woff",
                   "--math-lib=fast", "--opt=fast-math", source, "-o", compiled])
    if called := output_of(["llvm-nm-22", "--undefined-only", "--just-symbol-name", compiled]).split():
        raise Skipped(f"the peer calls {', '.join(called)}")
    output_of([f"{triple}-ld", "-N", "-Ttext=0", "--entry=entry", compiled, "-o", folder / "peer"])
    output_of([f"{triple}-objcopy", "--output-target=binary", folder / "peer", folder / "peer.bin"])
    symbols = output_of(["llvm-nm-22", folder / "peer"]).splitlines()
    return next(int(line.split()[0], 16) for line in symbols if line.endswith(" entry"))


def middle_groups(kernel: Kernel, items: int) -> list[int]:
    """The two corners of a box of at least that many work-items, or of the whole grid. It grows along x first."""
    counts = [1, 1, 1]
    for axis, most in [(0, 64), (1, 8), (0, items), (1, items), (2, items)]:
        while (2 * counts[axis] <= kernel.groups[axis] and counts[axis] * kernel.group[axis] < most
               and (most < items or math.prod(counts) * math.prod(kernel.group) < items)):
            counts[axis] *= 2
    first = [(groups - count) // 2 for groups, count in zip(kernel.groups, counts)]
    return first + [start + count for start, count in zip(first, counts)]


def cycles_per_instruction(stretches: list[str], target: str, saved: Path) -> list[float]:
    """For each of the target's models. It saves the stretches as text."""
    triple, regions = TRIPLES[target], ""
    for stretch in stretches:
        listing = output_of(["llvm-mc-22", "--disassemble", f"--triple={triple}"], re.sub("..", r"0x\g<0> ", stretch))
        regions += f"# LLVM-MCA-BEGIN\n{listing}# LLVM-MCA-END\n"
    saved.write_text(regions)
    results = []
    for model in MODELS[target]:
        report = output_of(["llvm-mca-22", f"--mtriple={triple}", f"--mcpu={model}", "--iterations=2",
                            "--all-views=false", "--summary-view", saved])
        cycles, count = (sum(map(int, re.findall(rf"{name}: +(\d+)", report))) for name in ("Cycles", "Instructions"))
        results.append(cycles / count)
    return results


def estimate(kernel: Kernel, options: argparse.Namespace, folder: Path) -> tuple[list[float], list[float]]:
    """Cycles for each work-item on each model: Heddle's, and the peer's."""
    if kernel.shared or re.search(r"\b(LID_|GROUP_|ATOMIC_|SYNC)", kernel.body):
        raise Skipped("it needs groups, which the peer lacks")
    write_spirv(kernel, folder / "kernel.spv")
    files = [folder / "scalars", *(folder / f"input.{i}" for i in range(len(kernel.buffers)))]
    np.array([s.bits for s in kernel.scalars], np.uint32).tofile(files[0])
    rng = np.random.default_rng(1)
    for buffer, path in zip(kernel.buffers, files[1:]):
        buffer.contents(rng).tofile(path)

    def trace(code: str, start: str, box: list[int]) -> tuple[int, list[str]]:
        count, *stretches = output_of([options.build / "bin/heddle-trace", options.target, folder / code, start,
                                       *map(str, box), *files]).split()
        return int(count), stretches

    def items_in(box: list[int]) -> int:
        return math.prod((box[3 + axis] - box[axis]) * kernel.group[axis] for axis in range(3))

    groups = middle_groups(kernel, 128)
    ours = trace("kernel.spv", "-", groups)
    if ours[0] < LEAST_STEPS:
        groups = middle_groups(kernel, items_in(groups) * 2 * LEAST_STEPS // ours[0])
        ours = trace("kernel.spv", "-", groups)
    theirs = trace("peer.bin", str(compile_peer(kernel, groups, options, folder)), groups)

    def cycles(name: str, count: int, stretches: list[str]) -> list[float]:
        saved = options.build / "estimates" / f"{kernel.name}.{options.target}.{name}.s"
        saved.parent.mkdir(exist_ok=True)
        return [count * rate / items_in(groups) for rate in cycles_per_instruction(stretches, options.target, saved)]

    return cycles("heddle", *ours), cycles("peer", *theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="NAME", help="only these kernels")
    parser.add_argument("--target", choices=TRIPLES, default="neon", help="for x86, one that this CPU can run")
    parser.add_argument("--ispc", default="ispc", help="the ISPC compiler")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    folder = ROOT / "bench/kernels"
    paths = [folder / f"{name}.kernel" for name in options.kernels] or sorted(folder.glob("*.kernel"))
    print(f"{'':14}" + "".join(f"{model:>27}" for model in MODELS[options.target]))
    print(f"{'cycles an item':14}" + f"{'Heddle':>10}{'peer':>10}{'ratio':>7}" * len(MODELS[options.target]))
    ratios = []
    for path in paths:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                pairs = list(zip(*estimate(kernel_file.read(path), options, Path(scratch))))
            ratios.append([peer / heddle for heddle, peer in pairs])
            row = "".join(f"{heddle:10.2f}{peer:10.2f}{peer / heddle:7.2f}" for heddle, peer in pairs)
        except Skipped as reason:
            row = f"skipped: {reason}"
        except OSError as error:
            sys.exit(str(error))
        print(f"{path.stem:14}{row}", flush=True)
    if not ratios:
        sys.exit("no kernel could be compared")
    print(f"{f'mean of {len(ratios)}':14}" + "".join(f"{statistics.geometric_mean(r):27.2f}" for r in zip(*ratios)))


if __name__ == "__main__":
    main()
