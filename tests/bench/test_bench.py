import json
import os
import subprocess
import sys
import tempfile
import unittest
import xml.etree.ElementTree
from pathlib import Path

import numpy as np

import bench
import report

BUILD = Path(os.environ["BUILD"])


def results(**run_times):
    def kernel(i):
        times = {driver: dict.fromkeys(report.TIMES, times[i]) for driver, times in run_times.items()}
        return {"times": times, "errors": {}, "statistics": dict.fromkeys(report.STATISTICS, run_times["heddle"][i])}
    return {"machine": "a <CPU>", "drivers": run_times, "kernels": {"a": kernel(0), "b": kernel(1)}}


class Harness(unittest.TestCase):
    def test_a_run_records_times_and_statistics(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "twice.kernel").write_text("grid 64\ngroup 8\nin int x 64 np.arange(n)\nout int y 64\n"
                                             "scalar int k -2\n---\ny[GID_X] = k * x[GID_X];\n")
        subprocess.run([sys.executable, "-B", bench.__file__, "twice.kernel", "--build", BUILD, "--no-system",
                        "--seconds=0", "--json=out.json"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        kernel = json.loads((folder / "out.json").read_text())["kernels"]["twice"]
        self.assertLessEqual(set(report.TIMES), kernel["times"]["heddle"].keys())
        self.assertGreater(kernel["statistics"]["instructions"], 3)

    def test_a_kernel_may_have_images(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "flip.kernel").write_text(
            "grid 4 2\ngroup 2 2\nin image a 4x2 np.arange(n)\nout image b 4x2\n---\n"
            "imageStore(b, ivec2(GID_X, GID_Y), texelFetch(a, ivec2(3 - GID_X, GID_Y), 0));\n")
        flip, = bench.load_kernels([str(folder / "flip.kernel")])
        outputs = bench.Job(flip, BUILD, folder).interpret()
        self.assertEqual(list(outputs[1]), [3, 2, 1, 0, 7, 6, 5, 4])
        self.assertFalse(flip.agrees([outputs[0], outputs[0]], outputs))

    def test_wrong_results_are_caught(self):
        saxpy, = bench.load_kernels(["saxpy"])
        right = [np.ones(buffer.count, np.float32) for buffer in saxpy.buffers]
        for index, value, agrees in [(2, 1.00001, True), (2, 1.01, False), (2, np.nan, False), (0, 1.00001, False)]:
            got = [array.copy() for array in right]
            got[index][5] = value
            self.assertEqual(saxpy.agrees(got, right), agrees, (index, value))

    def test_every_kernel_has_an_output(self):
        for kernel in bench.load_kernels(["", "vulkan"]):
            self.assertTrue(any(buffer.is_output for buffer in kernel.buffers), kernel.name)

    def test_speedups_are_geometric_means(self):
        measured = results(one=[2, 16], other=[18, 4], heddle=[1, 2])
        self.assertAlmostEqual(report.mean_speedup(measured, "one", "run"), 4)
        self.assertAlmostEqual(report.mean_speedup(measured, report.BEST, "run"), 2)
        self.assertIn("6.0×", "".join(xml.etree.ElementTree.fromstring(report.chart(measured)).itertext()))

    def test_two_builds_compare(self):
        text = report.comparison(results(heddle=[4, 4]), results(heddle=[1, 4]))
        self.assertRegex(text, r"overall +-50.0% +-50.0% +8 -> 5")
