"""Runs the command in a scratch folder."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = os.environ.get("HEDDLE", ROOT / "build/bin/heddle")
SCALE = ROOT / "examples/scale.comp"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def shader(self, declarations, body, group="local_size_x = 8"):
        return self.write("kernel.comp", f"#version 450\n{declarations}\nlayout({group}) in;\n"
                                         f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}\n")

    def start(self, *arguments):
        return subprocess.run([HEDDLE, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=120)

    def heddle(self, *arguments):
        done = self.start(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def refuses(self, pattern, *arguments):
        """The command exits with status 1, says why, and leaves no file behind."""
        before = sorted(self.folder.iterdir())
        done = self.start(*arguments)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, pattern)
        self.assertEqual(sorted(self.folder.iterdir()), before)
