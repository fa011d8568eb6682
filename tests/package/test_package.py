"""Installs Heddle, moves it, and uses it as an outside project does."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import installation
from installation import BUILD, MANIFEST, ROOT, VENDOR_FILE, list_devices, run, succeed

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]

# A statement, and what the compiler must say about it.
MISTAKES = [
    ("f + i", "never converts a value by itself"),
    ("U32(i) < i", "never converts a value by itself"),
    ("floats[0] = F64(f)", "never converts a value by itself"),
    ("i * 0.5", "a float only with floats"),
    ("sqrt(i)", "this takes F16, F32 or F64"),
    ("f % f", "this takes integers"),
    ("BF16(f) + 1", "this takes integers or floats"),
    ("i && i", "this takes Bool values"),
    ("select(i, f, f)", "a condition is a Bool"),
    ("if (f > 0) Return()", "use If, While, For or select"),
    ("F32x2(f) + F32x3(f)", "the vectors differ in size"),
    ("F32x4(f, f)", "wrong number of components"),
    ('F32x2(f).swizzle<"z">()', "a swizzle is up to four"),
    ("F32x2(f).x = f", "this would assign to a copy"),
    ("floats[f]", "an index is an integer"),
    ("bytes[0] = 1", "this memory is const"),
    ("atomic_min(floats[0], f)", "atomics take 32 and 64-bit integers"),
    ("bit_cast<U16>(f)", "two types of one size"),
    ("call([](int) {}, i, i)", "wrong number of arguments"),
    ('compile("k", [](float) {})', "a parameter is a Buffer"),
    ('compile("k", [](auto) {})', "parameters are not `auto`"),
]


class Installed(installation.Installation):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        succeed("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved é")

    def compile(self, source: str, *flags: object) -> subprocess.CompletedProcess[str]:
        (self.folder / "main.cpp").write_text(source)
        return run(os.environ.get("CXX", "g++"), "-std=c++20", self.folder / "main.cpp", *flags)

    def test_the_vendor_file_names_the_driver_where_it_was_installed(self) -> None:
        self.assertEqual((self.prefix / VENDOR_FILE).read_text(), f"{self.folder}/first/lib/libheddle_opencl.so\n")

    def test_lavapipe_stays_ahead_since_it_has_graphics(self) -> None:
        lavapipe = min(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
        manifests = f"{self.prefix / MANIFEST}:{lavapipe}"
        self.assertEqual(list_devices("vulkan-1.1", VK_DRIVER_FILES=manifests, NODEVICE_SELECT=1)[-2:],
                         ["llvmpipe", "Heddle"])

    def test_the_tutorial_builds_with_pkg_config_and_its_assertions_hold(self) -> None:
        first, *others = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        self.assertGreater(len(others), 5)
        # The first is a whole program; the others go at the end of its main().
        source = first[:first.rindex("}")] + "".join("{\n" + block + "}\n" for block in others) + "}\n"
        (self.folder / "link").symlink_to(self.prefix)  # pkg-config's flags are for a shell to split
        flags = succeed("pkg-config", "--cflags", "--libs", "heddle",
                        PKG_CONFIG_PATH=self.folder / "link/lib/pkgconfig")
        result = self.compile(source, *WARNINGS, "-o", self.folder / "tutorial", *shlex.split(flags))
        self.assertEqual(result.returncode, 0, result.stdout)
        succeed(self.folder / "tutorial", LD_LIBRARY_PATH=self.prefix / "lib")

    def test_mistakes_are_compile_errors_that_say_what_to_do(self) -> None:
        source = "#include <heddle/heddle.h>\nusing namespace heddle;\n"
        for n, (statement, _) in enumerate(MISTAKES):
            source += f"void f{n}(F32 f, I32 i, Buffer<float> floats, Buffer<const uint8_t> bytes) {{ {statement}; }}\n"
        output = self.compile(source, "-fsyntax-only", "-w", "-I", self.prefix / "include").stdout
        errors = "\n".join(line for line in output.splitlines() if " error: " in line)
        for statement, message in MISTAKES:
            with self.subTest(statement):
                self.assertGreaterEqual(errors.count(message), sum(message == other for _, other in MISTAKES), errors)

    def test_the_library_exports_only_its_own_names(self) -> None:
        symbols = succeed("nm", "--dynamic", "--defined-only", "--demangle", self.prefix / "lib/libheddle.so")
        self.assertIn("heddle::AnyKernel::launch", symbols)
        self.assertEqual([line for line in symbols.splitlines() if "heddle::" not in line], [])
