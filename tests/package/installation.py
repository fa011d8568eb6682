"""What must work wherever Heddle has been installed or unpacked."""
import array
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
MANIFEST, VENDOR_FILE = "share/vulkan/icd.d/heddle_icd.json", "etc/OpenCL/vendors/heddle.icd"


def run(*command: object, **settings: object) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"HEDDLE_CACHE": "off"} | {name: str(value) for name, value in settings.items()}
    return subprocess.run(list(map(str, command)), text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=environment, timeout=1800)


def succeed(*command: object, **settings: object) -> str:
    result = run(*command, **settings)
    assert result.returncode == 0, result.stdout
    return result.stdout


def build_project(source: Path, build: Path, *options: str) -> None:
    succeed("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    succeed("cmake", "--build", build, "-j", len(os.sched_getaffinity(0)))


def list_devices(api: str, **settings: object) -> list[str]:
    return [line.split()[0] for line in succeed(sys.executable, HERE / "list_devices.py", api, **settings).splitlines()]


class Scratch(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))


class Installation(Scratch):
    """A subclass puts Heddle under `prefix`."""
    prefix: Path

    def test_the_examples_build_with_cmake_and_check_themselves(self) -> None:
        build = self.folder / "examples"
        build_project(self.prefix / "share/doc/heddle/examples", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("0 tests failed out of 4", succeed("ctest", "--test-dir", build, "--output-on-failure"))

        source, result = self.folder / "in put.pgm", self.folder / "out.pgm"
        source.write_bytes(b"P5\n# a comment\n2 1\n255\n\x0a\xff")
        succeed(build / "formula", "1 - v", source, result)
        self.assertEqual(result.read_bytes(), b"P5\n2 1\n255\n\xf5\x00")
        mistakes = [("min(v)", "expected ',' at column 6"), ("v v", "an operator"), ("(" * 9999, "less nesting")]
        for formula, message in mistakes:
            self.assertIn(message, run(build / "formula", formula).stdout)

    def test_the_command_runs_glsl_and_opencl_c(self) -> None:
        numbers, kernel = self.folder / "x.raw", self.folder / "scale.cl"
        numbers.write_bytes(array.array("f", range(64)).tobytes())
        kernel.write_text("kernel void f(global float* x, global float* y, float factor) {"
                          " y[get_global_id(0)] = factor * x[get_global_id(0)]; }")
        for source in (ROOT / "examples/scale.comp", kernel):
            result = self.folder / f"y{source.suffix}.raw"
            succeed(self.prefix / "bin/heddle", "run", source, f"--in=x={numbers}", f"--out=y={result}",
                    "--set=factor=3")
            self.assertEqual(list(array.array("f", result.read_bytes())), list(range(0, 192, 3)))

    def test_the_drivers_run_kernels(self) -> None:
        self.assertRegex(succeed(BUILD / "bin/vulkan_test", "--gtest_filter=Compute.Each*",
                                 VK_DRIVER_FILES=self.prefix / MANIFEST), r"PASSED  . [1-9]")
        self.assertRegex(succeed(BUILD / "bin/opencl_test", "--gtest_filter=Kernels.See*",
                                 OCL_ICD_VENDORS=self.prefix / "lib/libheddle_opencl.so"), r"PASSED  . [1-9]")

    def test_the_drivers_are_small(self) -> None:
        for api in ("vulkan", "opencl"):
            succeed("strip", self.prefix / f"lib/libheddle_{api}.so", "-o", self.folder / "stripped")
            self.assertLess((self.folder / "stripped").stat().st_size, 5_000_000)

    def test_nothing_leads_back_to_the_checkout(self) -> None:
        for path in filter(Path.is_file, self.prefix.rglob("*")):
            is_program = path.read_bytes().startswith(b"\x7fELF")
            text = succeed("readelf", "--dynamic", path).encode() if is_program else path.read_bytes()
            self.assertNotIn(bytes(BUILD) + b"/", text, path)

    def test_a_gpu_stays_the_first_device(self) -> None:
        gpu, heddle = BUILD / "lib/libpretend_gpu.so", self.prefix / "lib/libheddle_opencl.so"
        manifest = self.folder / "gpu.json"
        manifest.write_text(json.dumps({"file_format_version": "1.0.0",
                                        "ICD": {"library_path": str(gpu), "api_version": "1.0.0"}}))
        vendors = self.folder / "vendors"
        vendors.mkdir()
        for order in (1, -1):
            manifests = ":".join(map(str, [manifest, self.prefix / MANIFEST][::order]))
            for api in ("vulkan-1.0", "vulkan-1.1"):
                # Mesa's layer for choosing a device is optional, so the order must be right without it.
                self.assertEqual(list_devices(api, VK_DRIVER_FILES=manifests, NODEVICE_SELECT=1), ["Pretend", "Heddle"])
            for name, library in zip("ab", [gpu, heddle][::order]):
                (vendors / f"{name}.icd").write_text(f"{library}\n")
            self.assertEqual(list_devices("opencl", OCL_ICD_VENDORS=vendors), ["Pretend", "Heddle"])
