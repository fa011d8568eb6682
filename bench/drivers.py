"""Finds Vulkan and OpenCL drivers, and measures a kernel on one of them in a process of its own."""
import dataclasses
import os
import subprocess
from pathlib import Path

import numpy as np

from kernel_file import DTYPES, Array, Kernel

HEDDLE = "heddle"
HEDDLE_MANIFEST = "share/vulkan/icd.d/heddle_icd.json"
SYSTEM_DRIVERS = ["usr/share/vulkan/icd.d/*.json", "usr/local/share/vulkan/icd.d/*.json", "etc/vulkan/icd.d/*.json",
                  "etc/OpenCL/vendors/*.icd"]
# A cached kernel would hide its compile time.
NO_CACHES = {"HEDDLE_CACHE": "off", "MESA_SHADER_CACHE_DISABLE": "true", "POCL_KERNEL_CACHE": "0",
             "CUDA_CACHE_DISABLE": "1", "__GL_SHADER_DISK_CACHE": "0"}
TIMEOUT_SECONDS = 300

Times = dict[str, float]


class Failure(Exception):
    """A program that a measurement needs did not finish well."""


def execute(command: list[str | Path], folder: Path, environment: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=folder, env=os.environ | NO_CACHES | (environment or {}), text=True,
                              errors="replace", capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"no result after {TIMEOUT_SECONDS} s") from None
    if done.returncode != 0:
        raise Failure(f"exit status {done.returncode}: {done.stderr.strip()[-400:]}")
    return done.stdout


@dataclasses.dataclass
class Driver:
    name: str
    manifest: Path  # Vulkan's .json or OpenCL's .icd
    settings: dict[str, str] = dataclasses.field(default_factory=dict)

    @property
    def api(self) -> str:
        return "opencl" if self.manifest.suffix == ".icd" else "vulkan"

    def environment(self) -> dict[str, str]:
        """Makes this the only driver that its loader sees."""
        return {"OCL_ICD_VENDORS" if self.api == "opencl" else "VK_DRIVER_FILES": str(self.manifest)} | self.settings


def installed_drivers() -> list[Driver]:
    manifests = [path for pattern in SYSTEM_DRIVERS for path in sorted(Path("/").glob(pattern))]
    drivers = [Driver(path.name.split(".")[0].removesuffix("_icd"), path) for path in manifests]
    return [driver for driver in drivers if driver.name != HEDDLE and "i686" not in driver.manifest.name]


def named_driver(text: str) -> Driver:
    name, _, manifest = text.partition("=")
    path = Path(manifest).expanduser().absolute()
    if path.suffix not in (".json", ".icd") or not path.is_file():
        raise ValueError(f"--driver {text}: it must be NAME=FILE, with a Vulkan .json or OpenCL .icd file that exists")
    return Driver(name, path)


def write_spirv(kernel: Kernel, path: Path) -> None:
    path.with_suffix(".comp").write_text(kernel.glsl())
    execute(["glslc", "--target-env=vulkan1.1", path.with_suffix(".comp"), "-o", path], path.parent)


class Job:
    """A kernel and its inputs, laid out in a folder as the runner expects them."""

    def __init__(self, kernel: Kernel, build: Path, folder: Path) -> None:
        self.kernel, self.build, self.folder = kernel, build, folder
        rng = np.random.default_rng(1)
        for i, buffer in enumerate(kernel.buffers):
            buffer.contents(rng).tofile(folder / f"input.{i}")
        for stem, variant in (("kernel", kernel), ("empty", kernel.emptied())):
            write_spirv(variant, folder / f"{stem}.vulkan")
            (folder / f"{stem}.opencl").write_text(variant.opencl())

    def measure(self, driver: Driver, seconds: float) -> tuple[str, Times]:
        """The device's name, its times in milliseconds, and the megabytes that compiling took."""
        kernel = self.kernel
        pictures = [number for buffer in kernel.buffers for number in (buffer.width, int(buffer.is_output))]
        numbers = [seconds, len(kernel.buffers), *pictures, *kernel.group, *kernel.groups,
                   *(s.bits for s in kernel.scalars)]
        runner = self.build / "bin/heddle-bench-runner"
        execute([runner, driver.api, *map(str, numbers)], self.folder, driver.environment())
        report = dict(line.split(" ", 1) for line in (self.folder / "report").read_text().splitlines())
        return report.pop("device"), {name: float(value) for name, value in report.items()}

    def outputs(self) -> list[Array]:
        """Every buffer, as the last measurement or interpretation left it."""
        return [np.fromfile(self.folder / f"output.{i}", DTYPES[b.type]) for i, b in enumerate(self.kernel.buffers)]

    def run_command(self, *flags: str) -> str:
        arguments = [f"--set={s.name}={s.value}" for s in self.kernel.scalars]
        for i in range(len(self.kernel.buffers)):
            arguments += [f"--in={i}=input.{i}", f"--out={i}=output.{i}"]
        groups = "x".join(map(str, self.kernel.groups))
        return execute([self.build / "bin/heddle", "run", "kernel.vulkan", "--groups", groups, *arguments, *flags],
                       self.folder)

    def interpret(self) -> list[Array]:
        if self.kernel.has_images:  # which the command does not bind
            settings = {"HEDDLE_TARGET": "interpreter", "HEDDLE_OPT": "none"}
            self.measure(Driver(HEDDLE, self.build / HEDDLE_MANIFEST, settings), 0)
        else:
            self.run_command("--target=interpreter", "-O0")
        return self.outputs()

    def statistics(self) -> dict[str, float]:
        """Of the code that Heddle settles on for this launch."""
        if self.kernel.has_images:
            return {}
        text = self.run_command("--emit=stats", "--repeat=10")
        return {name: float(value) for name, value in (line.rsplit(maxsplit=1) for line in text.splitlines())}
