"""Vulkan's clients. Each checks Heddle's results, and prints its times beside those of the rivals."""
import re
import sys
from pathlib import Path

import numpy as np

import networks
from driver import Driver

# The largest error, as a share of the deviation of the results on ncnn's CPU path.
NCNN_TOLERANCES = {"fp32": 1e-4, "fp16": 0.05}


def own_tests(heddle: Driver, build: Path) -> list[str]:
    info = heddle.run(["vulkaninfo"])
    tests = heddle.run([str(build / "bin/vulkan_test"), "--gtest_brief=1"])
    print(tests.stdout.strip().rpartition("\n")[2])
    failures = [] if info.returncode == 0 and "Heddle" in info.stdout else ["vulkaninfo did not complete"]
    return failures + ([f"vulkan_test: {tests.stdout[-500:]}"] if tests.returncode != 0 else [])


def print_times(name: str, times: dict[str, list[float]]) -> None:
    """Each driver has the seconds of the whole run and of its best round. Heddle's come first."""
    (_, (whole, best)), *others = times.items()
    print(f"{name:18} whole {whole:5.2f} s, best round {1000 * best:6.1f} ms;",
          "; ".join(f"{other} takes {theirs[0] / whole:.2f}x and {theirs[1] / best:.2f}x" for other, theirs in others),
          flush=True)


def ncnn(heddle: Driver, rivals: list[Driver], build: Path, only: str) -> list[str]:
    output = heddle.scratch / "result.npy"

    def run(driver: Driver, network: str, mode: str) -> list[float]:
        done = driver.run(["env", f"PYTHONPATH={build / 'python'}", sys.executable, "-B", networks.__file__, network,
                           mode, str(output)])
        if done.returncode != 0:
            raise ChildProcessError(f"ncnn {network} {mode}: {driver.name} failed: {done.stderr.strip()[-500:]}")
        return [float(word) for word in done.stdout.split()]

    def check(network: str, mode: str) -> str:
        try:
            on_cpu, expected = run(heddle, network, "cpu"), np.load(output)
            ours, got = run(heddle, network, mode), np.load(output)
            theirs = {rival.name: run(rival, network, mode) for rival in rivals}
        except ChildProcessError as failure:
            return str(failure)
        print_times(f"{network} {mode}", {heddle.name: ours} | theirs | {"the CPU path": on_cpu})
        error = np.abs(got - expected).max() / expected.std()
        return "" if error < NCNN_TOLERANCES[mode] else f"ncnn {network} {mode}: an error of {error:.2g}"

    faults = [check(network, mode) for network in networks.NETWORKS for mode in NCNN_TOLERANCES
              if re.search(only, f"{network} {mode}")]
    return [fault for fault in faults if fault]


def vkfft(heddle: Driver, rivals: list[Driver], build: Path) -> list[str]:
    times: dict[str, dict[str, list[float]]] = {}
    for driver in (heddle, *rivals):
        done = driver.run([str(build / "bin/vkfft_test"), "--gtest_also_run_disabled_tests", "--gtest_filter=*Batch*"])
        if done.returncode != 0 and driver is heddle:
            return [f"VkFFT: {done.stdout[-500:]}"]
        if done.returncode != 0:
            print(driver.name, "fails some of VkFFT's checks")
        for length, bits, whole, best in re.findall(r"^seconds (\d+) (\d+) (\S+) (\S+)$", done.stdout, re.MULTILINE):
            times.setdefault(f"{length} f{bits}", {})[driver.name] = [float(whole), float(best)]
    for name, row in times.items():
        print_times(name, row)
    complete = [name for name in next(iter(times.values())) if all(name in row for row in times.values())]
    print_times("in sum", {name: list(np.sum([row[name] for row in times.values()], axis=0)) for name in complete})
    return []
