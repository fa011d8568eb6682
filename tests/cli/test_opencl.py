import numpy as np

from command import ROOT, SCALE, CommandTest

TWO_KERNELS = """#include "value.h"
kernel void fill(global int* out) { out[get_global_id(0)] = VALUE + EXTRA; }
kernel void reverse(global int* out, local int* room) {
    int i = get_local_id(0);
    room[i] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = room[get_local_size(0) - 1 - i];
}
"""


class OpenCL(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "my kernels").mkdir()
        self.write("my kernels/value.h", "#define VALUE 40\n")
        self.source = self.write("my kernels/é.cl", "\ufeff" + TWO_KERNELS.replace("\n", "\r\n"))

    def result(self, *flags):
        self.heddle("run", self.source, "--out", "out=out.npy", *flags)
        return np.load(self.folder / "out.npy").tolist()

    def test_the_grid_has_the_axes_that_the_kernel_uses(self):
        picture = np.random.default_rng(1).random((5, 7), np.float32)
        np.save(self.folder / "in.npy", picture)
        self.heddle("run", ROOT / "examples/blur.cl", "--in", "in=in.npy", "--out", "out=out.npy", "--set", "radius=1")
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 1, "edge"), (3, 3))
        np.testing.assert_allclose(np.load(self.folder / "out.npy"), windows.mean((2, 3)), 1e-6)

    def test_macros_headers_and_local_memory(self):
        self.assertEqual(self.result("-e", "fill", "-D", "EXTRA=2", "--items", "3"), [42] * 3)
        self.assertEqual(self.result("-e", "reverse", "--options=-DEXTRA", "--items", "6", "--local", "3",
                                     "--set", "room=12"), [2, 1, 0, 5, 4, 3])

    def test_variables_outside_the_kernel(self):
        self.source = self.write("v.cl", "int n[] = {4, 5}; kernel void k(global int* out) { *out = ++n[1]; }")
        self.assertEqual(self.result("--options=-cl-std=CL3.0", "--items", "1"), [6])

    def test_compile(self):
        self.assertIn('kernel "fill"', self.heddle("compile", self.source, "-DEXTRA", "-efill", "--emit", "ir").stdout)

    def test_refusals(self):
        self.refuses(r"é.cl:2:\d+: error: .*EXTRA", "compile", self.source)
        self.refuses("--entry: fill, reverse", "compile", self.source, "-DEXTRA")
        self.refuses("--set room=BYTES", "compile", self.source, "-DEXTRA", "-e", "reverse")
        self.refuses("'-O9' is not a compiler option", "compile", self.source, "--options=-O9")
        self.refuses("only for OpenCL C", "compile", SCALE, "--local", "4")
