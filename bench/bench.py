#!/usr/bin/python3
"""Runs the kernels on Heddle and on other Vulkan and OpenCL drivers, checks the results and compares the times."""
import argparse
import dataclasses
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import kernel_file
import large_kernels
import report
from drivers import HEDDLE, HEDDLE_MANIFEST, Driver, Failure, Job, Times, installed_drivers, named_driver
from kernel_file import Array, Buffer, Kernel

KERNELS = Path(__file__).resolve().parent / "kernels"
PARTS = ("kernels", "launch", "start", "threads", "growth")
COMPUTE_BOUND = ("mandelbrot", "nbody", "chacha", "raymarch", "monte_carlo")
EMPTY = Kernel("empty", (64, 1, 1), (64, 1, 1), [Buffer(True, "int", "ids", 64, "np.zeros(n)")], body="ids[GID_X] = 1;")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="kernels or folders in bench/kernels, or files (default: its top)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="Heddle's build tree")
    parser.add_argument("--driver", action="append", default=[], metavar="NAME=FILE",
                        help="add a driver, by its Vulkan .json or OpenCL .icd file")
    parser.add_argument("--no-system", action="store_true", help="leave out the drivers that the system has")
    parser.add_argument("--part", action="append", choices=PARTS,
                        help="measure only this (default: all, or just the kernels if any are named)")
    parser.add_argument("--rounds", type=int, default=2, help="processes for each driver and kernel")
    parser.add_argument("--seconds", type=float, default=0.2, help="spent on launches in each process")
    parser.add_argument("--json", type=Path, help="default: BUILD/bench.json")
    parser.add_argument("--chart", type=Path, help="default: BUILD/bench.svg")
    parser.add_argument("--compare", nargs=2, type=Path, metavar=("BEFORE", "AFTER"),
                        help="compare two JSON results, and measure nothing")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def load_kernels(names: list[str]) -> list[Kernel]:
    def paths(name: str) -> list[Path]:
        if name.endswith(".kernel"):
            return [Path(name)]
        return sorted((KERNELS / name).glob("*.kernel")) or [KERNELS / f"{name}.kernel"]

    return [kernel_file.read(path) for name in names or [""] for path in paths(name)]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} threads of {model[1] if model else os.uname().machine}"


@dataclasses.dataclass
class Session:
    build: Path
    folder: Path
    rounds: int
    seconds: float

    def job(self, kernel: Kernel) -> Job:
        return Job(kernel, self.build, self.folder)

    def working_devices(self, drivers: list[Driver]) -> dict[str, str]:
        """A system lists drivers for hardware that it lacks; those are left out."""
        job, devices = self.job(EMPTY), {}
        for driver in drivers:
            try:
                devices[driver.name], _ = job.measure(driver, 0)
            except Failure as failure:
                if driver.name == HEDDLE:
                    raise
                print(f"leaving out {driver.name}: {failure}", file=sys.stderr)
        return devices

    def race(self, job: Job, drivers: list[Driver]) -> tuple[dict[str, Times], dict[str, str]]:
        """The best times of the drivers that agree with the first to finish, and what went wrong with the others."""
        best: dict[str, Times] = {}
        errors: dict[str, str] = {}
        reference: list[Array] = []
        referee = "the interpreter"
        for driver in drivers * self.rounds:
            if driver.name in errors:
                continue
            try:
                _, times = job.measure(driver, self.seconds)
                outputs = job.outputs()
                if not reference and driver.name == HEDDLE:
                    reference = job.interpret()
                elif not reference:
                    reference, referee = outputs, driver.name
                if not job.kernel.agrees(outputs, reference):
                    raise Failure(f"its result differs from that of {referee}")
                best[driver.name] = {key: min(time, best.get(driver.name, times)[key]) for key, time in times.items()}
            except Failure as failure:
                errors[driver.name] = str(failure)
                best.pop(driver.name, None)
        return best, errors

    def kernel_result(self, kernel: Kernel, drivers: list[Driver]) -> report.Results:
        print(kernel.name, end=" ", file=sys.stderr, flush=True)
        job = self.job(kernel)
        times, errors = self.race(job, [d for d in drivers if d.api == "vulkan" or not kernel.needs_vulkan])
        return {"times": times, "errors": errors, "statistics": job.statistics() if HEDDLE in times else {}}

    def best_times(self, kernel: Kernel, drivers: list[Driver], time: str) -> dict[str, float]:
        times, errors = self.race(self.job(kernel), drivers)
        if errors:
            raise Failure(f"{kernel.name}: {errors}")
        return {name: row[time] for name, row in times.items()}

    def start_times(self, drivers: list[Driver]) -> dict[str, float]:
        """From the second round on, Heddle's OpenCL driver may find its kernels in a cache."""
        vendor_file = self.build / "etc/OpenCL/vendors/heddle.icd"
        cached = Driver("heddle OpenCL, cached", vendor_file, {"HEDDLE_CACHE": str(self.folder / "cache")})
        return self.best_times(EMPTY, [*drivers, Driver("heddle OpenCL", vendor_file), cached], "start")

    def thread_scaling(self, heddle: Driver) -> dict[str, list[float]]:
        drivers = [Driver(count, heddle.manifest, {"HEDDLE_THREADS": count}) for count in "12"]
        return {k.name: list(self.best_times(k, drivers, "run").values()) for k in load_kernels(list(COMPUTE_BOUND))}

    def growth(self, shape: str, heddle: Driver) -> dict[str, list[float]]:
        """Compile time and memory, at each size."""
        result: dict[str, list[float]] = {"ms": [], "MB": []}
        for size in large_kernels.SIZES:
            job = self.job(large_kernels.generate(shape, size))
            rounds = [job.measure(heddle, 0)[1] for _ in range(self.rounds)]
            result["ms"].append(min(figures["compile"] for figures in rounds))
            result["MB"].append(min(figures["memory"] for figures in rounds))
        return result


def measure(options: argparse.Namespace, folder: Path) -> report.Results:
    session = Session(options.build.resolve(), folder, options.rounds, options.seconds)
    kernels = load_kernels(options.kernels)
    parts = options.part or (PARTS[:1] if options.kernels else PARTS)
    heddle = Driver(HEDDLE, session.build / HEDDLE_MANIFEST)
    peers = ([] if options.no_system else installed_drivers()) + [named_driver(text) for text in options.driver]
    # Heddle comes last, so that a peer gives the reference.
    drivers = list({driver.name: driver for driver in [*peers, heddle]}.values())
    devices = session.working_devices(drivers)
    drivers = [driver for driver in drivers if driver.name in devices]
    return {
        "machine": describe_machine(),
        "drivers": devices,
        "kernels": {k.name: session.kernel_result(k, drivers) for k in kernels} if "kernels" in parts else {},
        "launch": session.best_times(EMPTY, drivers, "launch") if "launch" in parts else {},
        "start": session.start_times(drivers) if "start" in parts else {},
        "threads": session.thread_scaling(heddle) if "threads" in parts else {},
        "growth": {shape: session.growth(shape, heddle) for shape in large_kernels.SHAPES} if "growth" in parts else {},
    }


def main() -> int:
    options = parse_arguments()
    if options.compare:
        print(report.comparison(*(json.loads(path.read_text()) for path in options.compare)), end="")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        results = measure(options, Path(folder))
    print(file=sys.stderr)
    print(report.summary(results), end="")
    (options.json or options.build / "bench.json").write_text(json.dumps(results, indent=1) + "\n")
    if report.peers(results):
        (options.chart or options.build / "bench.svg").write_text(report.chart(results), "utf-8")
    return int(any(HEDDLE in kernel["errors"] for kernel in results["kernels"].values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError, ValueError) as error:
        sys.exit(f"bench: {error}")
