"""Runs other people's programs and test suites on Heddle. Debian's PoCL and lavapipe are the references."""
import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import video
import vulkan
from driver import Driver

# The tests of piglit that should not pass, each with its reason.
PIGLIT_EXCEPTIONS: dict[str, str] = {
    "cl-api-get-command-queue-info": "it wants CL_QUEUE_SIZE of a host queue, which the specification makes an error",
    "cl-api-get-device-info": "it wants the version to be 1.1, and buffers of a quarter of the machine's memory",
    "cl-api-get-extension-function-address-for-platform": "the loader turns its null platform into the default one",
    "cl-custom-use-sub-buffer-in-kernel": "its sub-buffer is misaligned, which the specification makes an error",
    "include-directories.cl": "Debian's package lacks its header",
    "amdgcn-f32-inline-immediates.cl": "it wants denormals flushed to zero",
    "amdgcn-callee-saved-registers.cl": "it is for AMD's GPUs",
    "call-clobbers-amdgcn.cl": "it is for AMD's GPUs",
    "load-hi16-generic.cl": "it needs OpenCL C 2.0",
    "load-lo16-generic.cl": "it needs OpenCL C 2.0",
    "store-hi16-generic.cl": "it needs OpenCL C 2.0",
    "program-tester-check-local-size-test-should-skip.cl": "it checks that piglit skips it",
}

# Routines in half precision, which PoCL skips. The batched kernels read their half factors as floats, and the first
# two fail on Intel's runtime too.
CLBLAST_EXCEPTIONS = {"iHAMAX", "HAXPYBATCHED", "HGEMMBATCHED"}


def package_files(package: str, pattern: str) -> list[str]:
    listing = subprocess.run(["dpkg", "-L", package], capture_output=True, text=True, check=True).stdout
    return sorted(path for path in listing.splitlines() if re.search(pattern, path))


def named_failures(results: dict[str, str]) -> list[str]:
    return [f"{Path(path).name}: {names}" for path, names in results.items() if names]


class Suites:
    """Each suite prints what it finds, and gives the names of its failures."""

    def __init__(self, heddle: Driver, pocl: Driver, only: str, jobs: int, rivals: list[Driver]) -> None:
        self.heddle, self.pocl, self.only, self.jobs = heddle, pocl, only, jobs
        self.build = heddle.manifest.parents[3]
        self.on_vulkan = Driver("Heddle", self.build / "share/vulkan/icd.d/heddle_icd.json", heddle.scratch)
        lavapipe = Path(package_files("mesa-vulkan-drivers", r"/lvp_icd.*json$")[0])
        self.lavapipe, self.rivals = Driver("lavapipe", lavapipe, heddle.scratch), rivals

    def each(self, names: Iterable[str], run: Callable[[str], str]) -> dict[str, str]:
        chosen = [name for name in names if re.search(self.only, name)]
        with ThreadPoolExecutor(self.jobs) as pool:
            return dict(zip(chosen, pool.map(run, chosen)))

    def clinfo(self) -> list[str]:
        done = self.heddle.run(["clinfo"])
        errors = re.findall(r"<.*(?:error|mismatch).*>", done.stdout)
        return errors if done.returncode == 0 and "Heddle" in done.stdout else ["clinfo did not find Heddle"]

    def piglit(self) -> list[str]:
        tester = package_files("piglit", "bin/cl-program-tester$")[0]
        programs = package_files("piglit", r"bin/cl-(api|custom|program)-(?!tester)")
        scripts = package_files("piglit", r"tests/cl/(program|builtin|store|vstore|vload).*\.(cl|program_test)$")

        def run(path: str) -> str:
            done = self.heddle.run([tester, path] if path in scripts else [path], seconds=120)
            verdicts = re.findall(r'PIGLIT: {"result": "(\w+)"', done.stdout)
            return str(verdicts[-1]) if verdicts and done.returncode in (0, 1) else "crash"

        results = self.each(programs + scripts, run)
        print(dict(Counter(results.values())))
        return [f"{result}: {path}" for path, result in results.items()
                if result == "crash" or (result != "pass" and Path(path).name not in PIGLIT_EXCEPTIONS)]

    def pyopencl(self) -> list[str]:
        def failures(driver: Driver, path: str, selection: list[str]) -> set[str]:
            done = driver.run([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=no", path,
                               *selection])
            print(driver.name, Path(path).name, done.stdout.strip().rpartition("\n")[2], flush=True)
            if done.returncode not in (0, 1):
                return {f"the whole file (exit status {done.returncode})"}
            # The id of a test holds the name of its device.
            return {re.sub(r"<context factory.*>>|<pyopencl[^>]*>", "", line.partition(" - ")[0])
                    for line in re.findall(r"^(?:FAILED|ERROR) \S*::(.*)", done.stdout, re.MULTILINE)}

        def run(path: str) -> str:
            ours = failures(self.heddle, path, [])
            functions = {name.partition("[")[0] for name in ours if name.startswith("test_")}
            theirs = failures(self.pocl, path, ["-k", " or ".join(functions)]) if functions else set()
            return " ".join(sorted(ours - theirs))

        return named_failures(self.each(package_files("python-pyopencl-doc", r"/test_\w+\.py$"), run))

    def clblast(self) -> list[str]:
        def failures(driver: Driver, path: str) -> set[str]:
            start = time.perf_counter()
            done = driver.run([path, "-q"])
            _, *parts = re.split(r"Starting tests for the '(\w+)' routine", re.sub(r"\x1b\[\d+m", "", done.stdout))
            # A case whose kernel does not compile counts as skipped, and is marked with a backslash.
            failed = {routine for routine, text in zip(parts[::2], parts[1::2])
                      if re.search(r"[1-9]\d* test\(s\) failed|\\(?! ->)", text)}
            passed = sum(map(int, re.findall(r"(\d+) test\(s\) passed", done.stdout)))
            print(driver.name, Path(path).name, f"{passed} passed in {time.perf_counter() - start:.0f} s; failures:",
                  " ".join(sorted(failed)) or "none", flush=True)
            return failed if done.returncode in (0, 1) and passed > 0 else {f"exit status {done.returncode}"}

        def run(path: str) -> str:
            ours = failures(self.heddle, path) - CLBLAST_EXCEPTIONS
            return " ".join(sorted(ours and ours - failures(self.pocl, path)))

        return named_failures(self.each(package_files("clblast-tests", "bin/clblast_test_"), run))

    def ffmpeg(self) -> list[str]:
        return video.compare("opencl", self.heddle, self.pocl, self.only)

    def vulkan(self) -> list[str]:
        return vulkan.own_tests(self.on_vulkan, self.build)

    def ffmpeg_vulkan(self) -> list[str]:
        return video.compare("vulkan", self.on_vulkan, self.lavapipe, self.only, self.rivals)

    def ncnn(self) -> list[str]:
        return vulkan.ncnn(self.on_vulkan, self.rivals or [self.lavapipe], self.build, self.only)

    def vkfft(self) -> list[str]:
        return vulkan.vkfft(self.on_vulkan, self.rivals or [self.lavapipe], self.build)

    def clpeak(self) -> list[str]:
        figures = [dict(re.findall(r"(float\d*)\s*: ([\d.]+)", driver.run(["clpeak", "--compute-sp"]).stdout))
                   for driver in (self.heddle, self.pocl)]
        for width, figure in figures[0].items():
            print(f"{width:8} {figure:>8} GFLOP/s; PoCL {figures[1].get(width)}")
        return [] if len(figures[0]) == 5 else ["clpeak did not measure all five widths"]


def main() -> bool:
    names = ["clinfo", "piglit", "pyopencl", "clblast", "ffmpeg", "clpeak", "vulkan", "ffmpeg_vulkan", "ncnn", "vkfft"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(names)}; by default, all")
    parser.add_argument("--only", default="", help="a pattern for the files, programs or filters to run")
    parser.add_argument("--rival", action="append", default=[], metavar="NAME=MANIFEST",
                        help="a Vulkan driver to time, in place of Debian's lavapipe where that is no reference")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--build", type=Path, default=Path("build"), help="a build tree or an install prefix")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"there is no suite named {unknown.pop()}")
    rivals = {name: Path(path).expanduser().resolve() for name, _, path in (x.partition("=") for x in options.rival)}
    if missing := [name for name, path in rivals.items() if path.suffix != ".json" or not path.is_file()]:
        parser.error(f"--rival {missing[0]}: it needs the .json file of a Vulkan driver")
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        heddle = Driver("Heddle", options.build.resolve() / "etc/OpenCL/vendors/heddle.icd", Path(scratch))
        pocl = Driver("PoCL", Path("/etc/OpenCL/vendors/pocl.icd"), Path(scratch))
        suites = Suites(heddle, pocl, options.only, options.jobs,
                        [Driver(name, path, Path(scratch)) for name, path in rivals.items()])
        for name in options.suites or names:
            print(f"== {name}", flush=True)
            failures += getattr(suites, name)()
    print("\n".join(f"FAILED {failure}" for failure in failures) or "All passed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
