#!/usr/bin/python3
"""Runs libFuzzer on the readers of Heddle's formats, from seeds that the project's own files and tests give."""
import argparse
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
READERS = ("spirv", "binary", "ir", "npy", "printf")
LONGEST = 12000


def save_shaders(build: Path, folder: Path) -> None:
    """The drivers save what their tests and the benchmark's kernels compile."""
    subprocess.run(["ctest", "--test-dir", build, "-Q", "-R", "^opencl$"], check=True,
                   env=os.environ | {"HEDDLE_SAVE": str(folder / "opencl")})
    subprocess.run(["ctest", "--test-dir", build, "-Q", "-R", "^vulkan$"], check=True,
                   env=os.environ | {"HEDDLE_SAVE": str(folder / "vulkan")})
    sys.path.append(str(ROOT / "bench"))
    import drivers
    import kernel_file
    for path in sorted((ROOT / "bench/kernels").glob("*.kernel")):
        drivers.write_spirv(kernel_file.read(path), folder / "vulkan" / f"{path.stem}.spv")


def as_binary(spirv: bytes) -> bytes:
    return b"".join(struct.pack("<Q", len(part)) + part for part in (spirv, struct.pack("<6I", 4, 1, 0, 1, 7, 0)))


def write_seeds(build: Path, folder: Path) -> None:
    saved = folder / "saved"
    save_shaders(build, saved)
    tests = "".join(path.read_text() for path in (ROOT / "tests").glob("**/*.cpp"))
    seeds: dict[str, list[bytes]] = {
        "spirv": [path.read_bytes() for path in saved.glob("vulkan/*.spv")],
        "binary": [as_binary(path.read_bytes()) for path in saved.glob("opencl/*.spv")],
        "ir": [path.read_bytes() for path in [*saved.glob("*/*.hir"), *ROOT.glob("tests/**/*.hir")]]
        + [f"heddle-ir 1\n{text}".encode() for text in re.findall(r'R"\((group .*?)\)"', tests, re.DOTALL)],
        "npy": [],
        "printf": [text.encode() for text in re.findall(r'"([^"\n@=]*%[-+ #0-9.v]*[a-z][^"\n@=]*)"', tests)],
    }
    for reader, inputs in seeds.items():
        (folder / reader).mkdir(exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / reader / f"seed{number}").write_bytes(data)
    for number, dtype in enumerate(("u1", "<i4", ">f8", "?", "<c8", "<f2")):
        np.save(folder / "npy" / f"seed{number}", np.ones((2, 3, 2)[:number], dtype, "F" if number % 2 else "C"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help=f"some of {', '.join(READERS)} (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--minutes", type=float, default=20, help="for each reader")
    options = parser.parse_args()
    tree = options.build.resolve() / "readers"
    corpus = tree / "corpus"
    if not (corpus / "npy").exists():
        write_seeds(options.build, corpus)
    failed = [reader for reader in options.readers or READERS if subprocess.run(
        [tree / "bin/heddle-fuzz-reader", corpus / reader, f"-max_total_time={round(60 * options.minutes)}",
         f"-max_len={LONGEST}", "-timeout=60", "-verbosity=0", "-print_final_stats=1",
         f"-artifact_prefix={tree}/{reader}-"], env=os.environ | {"HEDDLE_READER": reader}).returncode != 0]
    return sys.exit(f"findings in: {', '.join(failed)}") if failed else 0


if __name__ == "__main__":
    sys.exit(main())
