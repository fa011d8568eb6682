import os
import subprocess
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal

from command import SCALE, CommandTest

X = np.arange(70, dtype=np.float32).reshape(7, 10)
SCALE_X = ("--in", "x=x.npy", "--out", "y=y.npy", "--set", "factor=2.5")
COPY_WORDS = "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };", "b[i] = a[i];"
OUT = "layout(binding = 0) buffer Y { float y[]; };"
HLSL = """StructuredBuffer<float> x : register(t0);
RWStructuredBuffer<float> y : register(u0);
cbuffer Constants : register(b0) { float factor; };
[numthreads(64, 1, 1)] void scale(uint3 id : SV_DispatchThreadID) { y[id.x] = factor * x[id.x]; }
"""


class RunTest(CommandTest):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "x.npy", X)

    def check(self, name, expected):
        assert_array_equal(np.load(self.folder / name), expected, strict=True)

    def printed(self, *arguments):
        return self.heddle("run", *arguments).stdout.split()


class Languages(RunTest):
    def test_glsl(self):
        self.heddle("run", SCALE, *SCALE_X)
        self.check("y.npy", X * 2.5)

    def test_hlsl(self):
        self.heddle("run", self.write("scale.hlsl", HLSL), "--entry", "scale", *SCALE_X)
        self.check("y.npy", X * 2.5)
        self.refuses("no function 'main'|Entry point not found", "run", "scale.hlsl", *SCALE_X)

    def test_spirv(self):
        subprocess.run(["glslc", SCALE, "-o", self.folder / "scale.bin"], check=True)
        self.heddle("run", "scale.bin", *SCALE_X)
        self.check("y.npy", X * 2.5)
        words = (self.folder / "scale.bin").read_bytes()
        for length in (0, 21, len(words) - 4):
            self.write("cut.spv", words[:length])
            self.refuses("cut.spv: (invalid|malformed) SPIR-V", "run", "cut.spv", *SCALE_X)
        self.write("lacks_capability.spv", words[:24] + bytes(4) + words[28:])
        self.refuses("(?s)invalid SPIR-V.*capabilit", "run", "lacks_capability.spv", *SCALE_X)

    def test_limits_come_before_validation(self):
        kernel = self.shader(OUT, "if (y[i] > 0) {" * 1100 + "y[i] = 0;" + "}" * 1100)
        subprocess.run(["glslc", kernel, "-o", "deep.spv"], cwd=self.folder, check=True)
        self.refuses("deep.spv: the nesting of control flow is past the limit of 512", "run", "deep.spv")

    def test_ir_that_compile_emits(self):
        self.write("scale.txt", self.heddle("compile", SCALE, "--emit", "ir").stdout)
        self.heddle("run", "scale.txt", *SCALE_X)
        self.check("y.npy", X * 2.5)

    def test_source_saved_on_windows(self):
        name = self.write("mise à l'échelle {0}.comp", "\ufeff" + SCALE.read_text().replace("\n", "\r\n"))
        self.heddle("run", name, *SCALE_X)
        self.check("y.npy", X * 2.5)

    def test_macros(self):
        kernel = self.shader(OUT, "y[i] = A + B;")
        self.assertEqual(self.printed(kernel, "-DA=40", "-D", "B", "--out", "y=-:1"), ["41"])

    def test_errors_name_the_place(self):
        self.refuses("kernel.comp:4: 'oops'", "run", self.shader(OUT, "y[i] = oops;"))
        self.refuses("cannot read absent.comp: No such file", "run", "absent.comp")
        self.refuses("x.npy: it is neither SPIR-V nor a kernel's source", "run", "x.npy")
        self.refuses("draw it with `heddle render`", "run", SCALE.with_name("demo.frag"))

    def test_what_glslang_refuses_is_explained(self):
        self.refuses("kernel.comp:4: the source is nested too deeply", "run", self.shader(OUT, "i = " + "~" * 20000))
        doubling = "#define A0 +i\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(16))
        self.refuses(r"kernel.comp: the number of operators .* at ' ?y ?\[", "run",
                     self.shader(doubling + OUT, "y[i] = i A16;"))
        self.refuses(r"Recursion detected:\s+f\( calling f", "run", self.shader("void f() { f(); }", "f();"))

    def test_macros_past_their_limit(self):
        chain = "#define A0\n" + "".join(f"#define A{n + 1} A{n} /* twice */ \\\n A{n}\n" for n in range(60))
        self.refuses("kernel.comp: macros are past the limit .* at 'A60'", "run", self.shader(chain + OUT, "A60"))
        self.write("chain.h", chain)
        self.refuses("kernel.comp:\\d+: .*macros are past the limit", "run",
                     self.shader('#include "chain.h"\n' + OUT, "A60"))
        for body in ("a, a", "a"):
            depth = 60 if "," in body else 100000
            self.refuses("macros are past the limit .* at 'F'", "run",
                         self.shader(f"#define F(a) ({body})\n" + OUT, "F(" * depth + "1" + ")" * depth + ";"))

    def test_hlsl_past_its_limits(self):
        self.write("deep.h", "\nstatic int n = " + "(" * 100000)
        self.refuses("deep.h: the nesting of brackets.*static int n", "run", "deep.h", "-x", "hlsl")
        self.refuses("a.hlsl: the nesting of brackets", "run", self.write("a.hlsl", '#include "deep.h"\n'))
        calls = "".join(f"void f{n + 1}() {{ f{n}(); f{n}(); }}\n" for n in range(40))
        self.write("a.hlsl", "void f0() {}" + calls + "[numthreads(1, 1, 1)] void main() { f40(); }")
        self.refuses("a.hlsl: the size in words after inlining", "run", "a.hlsl")

    def test_the_cache_sees_what_changes_a_shader(self):
        self.enterContext(mock.patch.dict(os.environ, HEDDLE_CACHE=str(self.folder / "cache")))
        kernel = self.shader(OUT + '\n#include "a.h"', "y[i] = A + B;")

        def result_and_entries(header, *flags):
            self.write("a.h", header)
            result = self.printed(kernel, "--out", "y=-:1", *flags)
            return result, {entry.stat().st_ino for entry in self.folder.glob("cache/glsl/*/*")}

        first = result_and_entries("#define A 10", "-DB=1")
        self.assertEqual((first[0], len(first[1])), (["11"], 1))
        self.assertEqual(result_and_entries("#define A 10", "-DB=1"), first)  # a miss would replace the file
        self.assertEqual(result_and_entries("#define A 20", "-DB=1")[0], ["21"])
        self.assertEqual(result_and_entries("#define A 20", "-DB=2")[0], ["22"])


class Buffers(RunTest):
    def test_likely_mistakes_get_a_warning(self):
        self.assertEqual(self.heddle("run", SCALE, *SCALE_X).stderr, "")
        self.assertIn("never writes to 'x'", self.heddle("run", SCALE, "-i", "y=x.npy", "-o", "x=-").stderr)
        self.assertIn("y.png will hold raw bytes", self.heddle("run", SCALE, "-i", "x=x.npy", "-o", "y=y.png").stderr)
        np.save(self.folder / "rows.npy", X[:, :3])
        for element, warns in (("vec3", True), ("float[3]", False)):
            kernel = self.shader(f"layout(binding = 0) buffer P {{ {element} p[]; }};", "p[i][1] += 1;")
            self.assertEqual("steps through it by 4" in self.heddle("run", kernel, "-i", "p=rows.npy").stderr, warns)

    def test_every_dtype_and_version_keeps_its_shape(self):
        kernel = self.shader(*COPY_WORDS)
        for n, dtype in enumerate("? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()):
            with self.subTest(dtype), open(self.folder / "a.npy", "wb", buffering=0) as file:
                array = np.arange(24).reshape(2, 3, 4).astype(dtype)
                np.lib.format.write_array(file, array, version=(1 + n % 3, 0))
                self.heddle("run", kernel, "-i", "a=a.npy:bytes", "-o", f"b=b.npy:2x3x4:{array.dtype}", "-n", "96")
                self.check("b.npy", array)

    def test_other_layouts_and_shapes(self):
        for array in (X.T, X.astype(">f4"), X.reshape(2, 5, 7).T, np.float32(3), X[:0]):
            with self.subTest(shape=array.shape):
                np.save(self.folder / "x.npy", array)
                self.heddle("run", SCALE, *SCALE_X)
                self.check("y.npy", (array * 2.5).astype(np.float32))

    def test_raw_files_by_binding(self):
        self.heddle("run", SCALE, "-i", "0.0=" + self.write("x.f32", X.tobytes()), "-o", "1=y.f32", "-s", "factor=2")
        self.assertEqual((self.folder / "y.f32").read_bytes(), (X * 2).tobytes())
        self.refuses("5 bytes", "run", SCALE, "-i", "x=" + self.write("odd", b"12345"), "-o", "y=y.f32")

    def test_outputs_take_the_declared_type(self):
        kernel = self.shader("layout(binding = 0) buffer A { int a[]; }; layout(binding = 1) buffer B { uint b[]; };",
                             "a[i] = -1; b[i] = ~0u;")
        self.heddle("run", kernel, "--out", "a=a.npy", "--out", "b=b.npy", "--items", "3")
        self.check("a.npy", np.full(3, -1, np.int32))
        self.check("b.npy", np.full(3, 2**32 - 1, np.uint32))

    def test_updates_happen_once_however_often_they_are_timed(self):
        kernel = self.shader(OUT, "y[i] += 1.0;")
        done = self.heddle("run", kernel, "--in", "y=x.npy", "--out", "y=y.npy", "--repeat", "3")
        self.assertRegex(done.stderr, r"(?s)compile .* ms.*best run .* ms")
        self.check("x.npy", X)
        self.check("y.npy", X + 1)
        self.heddle("run", kernel, "--inout", "y=y.npy")
        self.check("y.npy", X + 2)

    def test_unsupported_arrays(self):
        arrays = {"holds float64.*holds float32": X.astype(float), "structured": np.zeros(2, "f4,i4"),
                  "dtype '<U1'": np.array(["a"]), r"dtype '\|O'": np.array([None])}
        for pattern, array in arrays.items():
            np.save(self.folder / "x.npy", array)
            self.refuses("x.npy: .*" + pattern, "run", SCALE, *SCALE_X)

    def test_damaged_files(self):
        good = (self.folder / "x.npy").read_bytes()
        files = {"not a .npy": b"1,2,3", "cut short": good[:40], "279 bytes": good[:-1],
                 "version 9": good[:6] + b"\x09" + good[7:], "lacks 'shape'": good.replace(b"shape", b"shope"),
                 "limit": good.replace(b"(7, 10), }" + b" " * 20, b"(4294967296, 4294967296), }   ")}
        for pattern, contents in files.items():
            self.write("x.npy", contents)
            self.refuses("x.npy: .*" + pattern, "run", SCALE, *SCALE_X)

    def test_misnamed_buffers(self):
        self.refuses(r"no buffer named 'z'; it has x \(0.0\), y \(0.1\)", "run", SCALE, "--in", "z=x.npy")
        self.refuses("add --out y=FILE", "run", SCALE, "--in", "x=x.npy")
        self.refuses("given twice", "run", SCALE, "--in", "x=x.npy", *SCALE_X)
        self.refuses("NAME=VALUE", "run", SCALE, "--in", "x.npy")
        self.refuses("':flaot'", "run", SCALE, "--out", "y=y.npy:flaot")

    def test_a_failed_write_changes_no_file(self):
        kernel = self.shader(*COPY_WORDS)
        self.refuses("cannot write absent/b.npy", "run", kernel, "-o", "a=x.npy:8", "-o", "b=absent/b.npy")
        self.check("x.npy", X)

    def test_a_link_is_written_through(self):
        (self.folder / "y.npy").symlink_to("x.npy")
        self.heddle("run", SCALE, *SCALE_X)
        self.check("x.npy", X * 2.5)


class Constants(RunTest):
    def setUp(self):
        super().setUp()
        self.kernel = self.shader(OUT + """
            layout(push_constant) uniform P { vec3 origin; int bias; };
            layout(binding = 1) uniform U { float weights[2]; uint mask; bool on; };
            layout(constant_id = 7) const float gain = 1.0;""", """
            float all[] = {origin.x, origin.y, origin.z, bias, weights[1], mask, float(on), gain};
            y[i] = all[i];""")

    def test_every_kind_by_name(self):
        values = "origin=1,2.5,-3e2 origin.y=4 bias=-7 weights=0,0.5f mask=0xff on=true gain=9".split()
        done = self.heddle("run", self.kernel, "-o", "y=-:8", *(f"--set={value}" for value in values))
        self.assertEqual((done.stdout.split(), done.stderr), ("1 4 -300 -7 0.5 255 1 9".split(), ""))

    def test_unset_constants_are_reported(self):
        done = self.heddle("run", self.kernel, "-o", "y=-:8", "--set", "7=3")
        self.assertEqual(done.stdout.split(), list("00000003"))
        self.assertIn("no --set for", done.stderr)

    def test_bad_values(self):
        values = {"origin=1,2": "3 values, not 2", "bias=1.5": "whole number", "bias=2147483648": "to 2147483647",
                  "mask=-1": "from 0 to", "gain=1e39": "too large", "gain=fast": "not a number", "or=1": "named 'or'"}
        for value, pattern in values.items():
            self.refuses(pattern, "run", self.kernel, "-o", "y=y.npy:8", "--set", value)


class Grids(RunTest):
    def setUp(self):
        super().setUp()
        self.kernel = self.shader(OUT, "y[0] = gl_NumWorkGroups.x; y[1] = gl_NumWorkGroups.y;",
                                  "local_size_x = 4, local_size_y = 2")

    def test_items_round_up_to_groups(self):
        self.assertEqual(self.printed(self.kernel, "-o", "y=-:2", "--items", "9x4"), ["3", "2"])
        self.assertEqual(self.printed(self.kernel, "-o", "y=-:2", "--groups", "9,4"), ["9", "4"])

    def test_more_threads_than_cores(self):
        self.enterContext(mock.patch.dict(os.environ, HEDDLE_THREADS="1024"))
        done = self.heddle("run", self.shader(OUT, "y[i] = i;"), "-o", "y=y.npy:1000000")
        self.assertEqual(done.stderr, "")
        self.check("y.npy", np.arange(1000000, dtype=np.float32))

    def test_the_last_axis_is_x(self):
        self.assertEqual(self.printed(self.kernel, "-i", "y=x.npy", "-o", "y=-")[:2], ["3", "4"])
        self.heddle("run", self.kernel, "-o", "y=y.npy", "--items", "9x4")
        self.assertEqual(np.load(self.folder / "y.npy").shape, (4, 9))

    def test_sizes_are_not_guessed_when_in_doubt(self):
        self.refuses("give --items or --groups", "run", self.kernel, "-o", "y=y.npy")
        self.refuses("size of 'y'", "run", SCALE, *SCALE_X, "--items", "1000")

    def test_bad_grids(self):
        for flags in (["-n", "0"], ["-n", "1x2x3x4"], ["-g", "2000000000"], ["-n", "1", "-g", "1"], ["-n", "many"]):
            self.refuses("--items|--groups", "run", self.kernel, "-o", "y=y.npy:2", *flags)
