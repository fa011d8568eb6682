#!/usr/bin/python3
"""Times the checking mode on the kernels, beside Heddle without it and beside Oclgrind. A finding is a failure."""
import argparse
import dataclasses
import statistics
import sys
import tempfile
from pathlib import Path

import report
from bench import load_kernels
from drivers import Driver, Failure, Job
from kernel_file import Kernel

OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
SLICE = 1024  # work-items: Oclgrind would take hours over the whole grids


def slice_of(kernel: Kernel) -> Kernel:
    width, height, depth = kernel.group
    groups = min(max(SLICE // (width * height * depth), 2), kernel.groups[0])
    return dataclasses.replace(kernel, grid=(groups * width, height, depth))


def measure(kernel: Kernel, build: Path, folder: Path) -> tuple[float, float | None]:
    """How many times slower a checked launch is than a plain one, and how many times faster than Oclgrind's, if
    that can run the kernel."""
    plain = Driver("plain", build / "etc/OpenCL/vendors/heddle.icd")
    checked = dataclasses.replace(plain, settings={"HEDDLE_CHECK": "fail"})
    (folder / "oclgrind.icd").write_text(OCLGRIND + "\n")
    oclgrind = Driver("oclgrind", folder / "oclgrind.icd", {"OCLGRIND_DATA_RACES": "1"})
    job = Job(kernel, build, folder)
    cost = job.measure(checked, 0.1)[1]["run"] / job.measure(plain, 0.1)[1]["run"]
    job.kernel = slice_of(kernel)
    try:
        theirs = job.measure(oclgrind, 0)[1]["run"]
    except Failure:
        return cost, None
    return cost, theirs / job.measure(checked, 0.05)[1]["run"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="names from bench/kernels, or files (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="Heddle's build tree")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = {kernel.name: measure(kernel, options.build.resolve(), Path(folder))
                for kernel in load_kernels(options.kernels)}
    costs, speedups = zip(*rows.values())
    rows["geometric mean"] = (statistics.geometric_mean(costs), statistics.geometric_mean(filter(None, speedups)))
    cells = {name: [f"{cost:.1f}x", f"{speedup:.0f}x" if speedup else "-"] for name, (cost, speedup) in rows.items()}
    print(report.table("checking", ["slowdown", "speedup over Oclgrind"], cells), end="")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError, ValueError) as error:
        sys.exit(f"checking: {error}")
