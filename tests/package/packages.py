"""The checks that are too slow or need too much for `make test`: CPack's packages, FetchContent and MPI."""
import os
import re
import shutil
import unittest
from pathlib import Path

import installation
from installation import BUILD, ROOT, VENDOR_FILE, build_project, list_devices, succeed


def newest_package(pattern: str) -> Path:
    return max((BUILD / "packages").glob(pattern), key=os.path.getmtime)


class Tarball(installation.Installation):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        succeed("tar", "-xf", newest_package("*.tar.gz"), "-C", cls.folder)
        cls.prefix = next(cls.folder.iterdir()).rename(cls.folder / "un packed")

    def test_the_vendor_file_works_from_the_library_path(self) -> None:
        self.assertEqual(list_devices("opencl", OCL_ICD_VENDORS=(self.prefix / VENDOR_FILE).parent,
                                      LD_LIBRARY_PATH=self.prefix / "lib"), ["Heddle"])

    def test_mpi_ranks_match_one_process(self) -> None:
        build = self.folder / "mpi"
        build_project(ROOT / "examples/mpi", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        centres = set()
        for ranks in (1, 2, 5):
            output = succeed("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, "--map-by", "hwthread",
                             "--bind-to", "hwthread:overload-allowed", build / "heat")
            self.assertIn(f"{ranks} ranks match one process", output)
            self.assertEqual(output.count("on 1 cores"), ranks)
            centres |= set(re.findall(r"centre is at (\S+)\.", output))
        self.assertEqual(len(centres), 1)
        self.assertTrue(0 < float(centres.pop()) < 2)


class Deb(installation.Installation):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        succeed("dpkg-deb", "--extract", newest_package("*.deb"), cls.folder / "root")
        cls.prefix = cls.folder / "root/usr"

    def test_the_vendor_file_is_where_the_loader_looks(self) -> None:
        self.assertEqual((self.prefix.parent / VENDOR_FILE).read_text(), "libheddle_opencl.so\n")
        self.assertFalse((self.prefix / "etc").exists())

    def test_it_depends_on_what_it_loads_and_on_no_build_tools(self) -> None:
        depends = succeed("dpkg-deb", "--field", newest_package("*.deb"), "Depends")
        for name in ("libtbb12", "libfmt", "libllvmspirvlib15"):
            self.assertIn(name, depends)
        self.assertNotIn("-dev", depends)


class FetchContent(installation.Scratch):
    def test_the_last_commit_builds_as_part_of_another_project(self) -> None:
        shutil.copy(ROOT / "examples/primes.cpp", self.folder)
        commit = succeed("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        recipe, = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\nadd_executable(app primes.cpp)\n"
            + recipe.replace("file:///path/to/heddle", ROOT.as_uri()).replace("GIT_TAG main", f"GIT_TAG {commit}"))
        build_project(self.folder, self.folder / "build")
        self.assertIn("205 pairs", succeed(self.folder / "build/app"))
        self.assertEqual(list(self.folder.rglob("libheddle_*.so")), [])


if __name__ == "__main__":
    unittest.main()
