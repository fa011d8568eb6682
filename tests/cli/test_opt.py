import os
import pty
import struct
import subprocess
from pathlib import Path
from unittest import mock

import numpy as np

from command import HEDDLE, SCALE, CommandTest

MANIFEST = Path(HEDDLE).parents[1] / "share/vulkan/icd.d/heddle_icd.json"
FRAGMENT = "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1); }\n"
SCALING = ["--in", "x=x.npy", "--out", "y=y.npy", "--set", "factor=2.5"]


class ShaderTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, HEDDLE_FALLBACK="off", VK_DRIVER_FILES=str(MANIFEST)))
        self.spirv(SCALE, "a.spv")
        np.save(self.folder / "x.npy", np.arange(100, dtype=np.float32))

    def spirv(self, source: str | Path, name: str, *flags: str) -> bytes:
        (self.folder / name).parent.mkdir(exist_ok=True)
        subprocess.run(["glslc", source, "-o", name, *flags], cwd=self.folder, check=True)
        return self.read(name)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def scale(self, *arguments: str | Path) -> str:
        messages = self.heddle("run", *arguments, *SCALING).stderr
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), np.arange(100) * 2.5)
        (self.folder / "y.npy").unlink()
        return messages


class Opt(ShaderTest):
    def test_the_output_is_smaller_and_computes_the_same(self) -> None:
        for flags in ([], ["-g"], ["--target-env=vulkan1.3"]):
            size = len(self.spirv(SCALE, "a.spv", *flags))
            self.assertEqual(self.heddle("opt", "a.spv", "-o", "a.spv").stderr, "")
            self.assertLess(len(self.read("a.spv")), size)
            self.scale("a.spv")

    def test_what_is_beyond_heddle_is_copied_with_a_reason(self) -> None:
        os.environ["HEDDLE_FALLBACK"] = "on"
        plain = self.read("a.spv")
        # An extension with a capability that no validator knows.
        future = plain[:28] + struct.pack("<3I", 0x20011, 64000, 0x4000A) + b"SPV_XYZ_new\0" + plain[28:]
        opencl = struct.pack("<30I", 0x07230203, 0x10000, 0, 5, 0, 0x20011, 4, 0x20011, 6, 0x3000E, 2, 2, 0x4000F, 6, 1,
                             ord("k"), 0x20013, 2, 0x30021, 3, 2, 0x50036, 2, 1, 0, 3, 0x200F8, 4, 0x100FD, 0x10038)
        fragment = self.spirv(self.write("f.frag", FRAGMENT), "in.spv")
        for contents, reason in [(fragment, "'main' is not a Vulkan compute"),
                                 (future, "the extension SPV_XYZ_new"), (opencl, "'k' is not a Vulkan compute")]:
            self.write("in.spv", contents)
            self.refuses(reason, "opt", "in.spv", "-o", "refused.spv", "--no-fallback")
            done = self.heddle("opt", "in.spv", "-o", "out.spv")
            self.assertRegex(done.stderr, "in.spv: left unchanged: .*" + reason)
            self.assertEqual(self.read("out.spv"), contents)

    def test_a_failing_pass_falls_back_unless_that_is_off(self) -> None:
        os.environ["HEDDLE_DEBUG"] = "fail=convert_ifs"
        self.refuses("convert_ifs failed", "opt", "a.spv", "-o", "out.spv")
        os.environ["HEDDLE_FALLBACK"] = "on"
        self.assertIn("left unchanged: convert_ifs failed", self.heddle("opt", "a.spv", "-o", "out.spv").stderr)
        self.assertEqual(self.read("out.spv"), self.read("a.spv"))

    def test_invalid_input_leaves_the_output_untouched(self) -> None:
        os.environ["HEDDLE_FALLBACK"] = "on"
        plain, fragment = self.read("a.spv"), self.spirv(self.write("f.frag", FRAGMENT), "f.spv")
        self.write("out.spv", "old")
        for contents in (b"", b"text", plain[:20], plain[:-4], plain[:-1], plain + bytes(4), fragment[:-4]):
            self.refuses("in.spv: invalid SPIR-V", "opt", self.write("in.spv", contents), "-o", "out.spv")
            self.refuses("in.spv: invalid SPIR-V", "opt", "a.spv", "in.spv", "-o", "many")
        self.assertEqual(self.read("out.spv"), b"old")

    def test_bad_arguments(self) -> None:
        self.spirv(SCALE, "other/a.spv")
        (self.folder / "empty").mkdir()
        self.refuses("give -o", "opt", "a.spv")
        self.refuses("cannot read missing.spv", "opt", "missing.spv", "--dry-run")
        self.refuses("cannot write nowhere/out.spv", "opt", "a.spv", "-o", "nowhere/out.spv")
        self.refuses("no .spv file in empty", "opt", "empty", "--stats")
        self.refuses("the same file", "opt", "a.spv", "other/a.spv", "-o", "out")
        self.refuses("x.npy is not a folder", "opt", "other", "-o", "x.npy")
        self.refuses("fast", "opt", "a.spv", "--dry-run", "-O", "fast")

    def test_folders_statistics_and_dry_runs(self) -> None:
        self.spirv(SCALE, "in/{one} 1.spv")
        self.spirv(SCALE, "in/deep/two.SPV", "-g")
        self.heddle("opt", "in", "-o", "out", "--dry-run")
        self.assertFalse((self.folder / "out").exists())
        done = self.heddle("opt", "in", "-o", "out", "--stats")
        self.assertEqual(done.stderr, "")
        table = [line.split(None, 10) for line in done.stdout.splitlines()[2:]]
        rows = {cells[10]: list(map(int, cells[:9])) for cells in table}
        self.assertEqual(rows.pop("total"), list(map(sum, zip(*rows.values()))))
        self.assertEqual(len(rows), 2)
        for name, row in rows.items():
            before, after = len(self.read(name)), len(self.read(name.replace("in", "out", 1)))
            self.assertEqual(row[6:], [before, after, after - before])

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        reader, terminal = pty.openpty()
        subprocess.run([HEDDLE, "opt", "a.spv", "a.spv", "--dry-run"], cwd=self.folder, stderr=terminal, check=True)
        os.close(terminal)
        with open(reader, "rb", buffering=0) as screen:
            self.assertRegex(screen.read(1000), rb"\[ +\] 0/2")


class Devices(ShaderTest):
    def test_a_shader_runs_on_a_listed_device(self) -> None:
        self.assertRegex(self.heddle("devices").stdout, r"^0  Heddle.*CPU, Vulkan 1")
        self.scale(SCALE, "--device", "0")
        self.assertIn("OpFMul", self.heddle("run", SCALE, *SCALING, "--device", "0", "--emit", "asm").stdout)

    def test_refusals(self) -> None:
        self.refuses("no Vulkan device 1", "run", SCALE, *SCALING, "--device", "1")
        self.refuses("excludes", "run", SCALE, *SCALING, "--device", "0", "--target", "interpreter")
        hungry = self.shader("layout(binding = 0) buffer B { int o[]; }; shared int s[20000];",
                             "s[o[0]] = 1; barrier(); o[i] = s[i];")
        self.refuses("needs 80000 bytes of shared memory", "run", hungry, "--out", "0=-:8", "--device", "0")
        os.environ["VK_DRIVER_FILES"] = str(self.folder / "none.json")
        self.assertEqual(self.heddle("devices").stdout, "")
        self.refuses("there is no Vulkan device", "run", SCALE, *SCALING, "--device", "0")


class Bisecting(ShaderTest):
    """`--device` makes the command a client of Heddle's Vulkan driver. Its first shader tests the device's floats."""

    def test_the_optimiser_takes_a_range_of_shaders_or_the_rest(self) -> None:
        original = self.read("a.spv")
        names = [self.write(f"{number}.spv", original) for number in (1, 2, 3, 4)]
        for setting, changed in [("only=2-3", "2 3"), ("skip=2-3", "1 4"), ("only=2-,skip=3", "2 4")]:
            os.environ["HEDDLE_DEBUG"] = setting
            self.heddle("opt", *names, "-o", "out")
            self.assertEqual(" ".join(name[0] for name in names if self.read("out/" + name) != original), changed)
        os.environ["HEDDLE_DEBUG"] = "only=3-2"
        self.refuses("HEDDLE_DEBUG: only: '2' is not a number from 3", "opt", "a.spv", "--dry-run")

    def test_passes_stop_at_a_count(self) -> None:
        os.environ["HEDDLE_DEBUG"] = "log-passes,passes=2"
        self.assertEqual(self.heddle("opt", "a.spv", "-o", "out.spv").stderr.splitlines(),
                         ["heddle: shader 1: a.spv", "heddle:   pass 1: fold_foreign", "heddle:   pass 2: convert_ifs"])
        os.environ["HEDDLE_DEBUG"] = "log-passes,passes=2,only=2"
        self.assertRegex(self.scale(SCALE, "--device", "0"),
                         r"shader 1: main \(skipped\)\n(.*\n)*.*shader 2: main\n.*pass 1: .*\n.*pass 2: .*\n$")

    def test_a_driver_saves_what_the_command_can_compile(self) -> None:
        os.environ["HEDDLE_SAVE"] = "saved"
        self.scale(SCALE, "--device", "0")
        del os.environ["HEDDLE_SAVE"]
        listings = [self.heddle("compile", "saved/0002" + kind, "--emit", "asm").stdout for kind in (".spv", ".hir")]
        self.assertIn("mul", listings[0])
        self.assertEqual(*(len(listing.splitlines()) for listing in listings))

    def test_a_driver_falls_back_and_says_so(self) -> None:
        os.environ["HEDDLE_DEBUG"] = "fail=merge_stores"
        self.refuses("merge_stores failed", "run", SCALE, *SCALING, "--device", "0")
        os.environ["HEDDLE_FALLBACK"] = "on"
        self.assertIn("shader 2 (main) runs unoptimised: merge_stores failed", self.scale(SCALE, "--device", "0"))
