"""Reads a .kernel file, and spells it in GLSL or OpenCL C. docs/benchmarks.md describes the format."""
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DTYPES: dict[str, Any] = {"float": np.float32, "int": np.int32, "uint": np.uint32}
IMAGE_STEPS = 2  # of 255: a filter may compute in 8 bits

# A macro, then its meaning in GLSL and in OpenCL C.
MACROS = [
    ("F(v)", "float(v)", "((float)(v))"),
    ("I(v)", "int(v)", "((int)(v))"),
    ("U(v)", "uint(v)", "((uint)(v))"),
    ("FABS", "abs", "fabs"),
    ("RSQRT", "inversesqrt", "rsqrt"),
    ("SYNC()", "barrier()", "barrier(CLK_LOCAL_MEM_FENCE)"),
    ("ATOMIC_ADD(place, v)", "atomicAdd(place, v)", "atomic_add(&(place), v)"),
    ("HELPER", "", "static inline"),
    ("UNIFORM", "", ""),
] + [
    (f"{macro}_{axis.upper()}", f"int(gl_{variable}ID.{axis})", f"((int)get_{function}_id({number}))")
    for macro, variable, function in [("GID", "GlobalInvocation", "global"), ("LID", "LocalInvocation", "local"),
                                      ("GROUP", "WorkGroup", "group")]
    for number, axis in enumerate("xyz")
]


@dataclasses.dataclass
class Buffer:
    is_output: bool
    type: str
    name: str
    count: int
    expression: str
    width: int = 0  # of an image, whose texels are a uint each

    def declaration(self, binding: int) -> str:
        if not self.width:
            return (f"layout(binding = {binding}) restrict {'' if self.is_output else 'readonly'} "
                    f"buffer Block{binding} {{ {self.type} {self.name}[]; }};")
        if self.is_output:
            return f"layout(binding = {binding}, rgba8) uniform restrict image2D {self.name};"
        return f"layout(binding = {binding}) uniform sampler2D {self.name};"

    def contents(self, rng: np.random.Generator) -> Array:
        values = np.asarray(eval(self.expression, {"np": np, "rng": rng, "n": self.count}))
        if values.size != self.count:
            raise ValueError(f"the expression for {self.name} gives {values.size} elements, not {self.count}")
        return values.astype(DTYPES[self.type]).ravel()


@dataclasses.dataclass
class Scalar:
    type: str
    name: str
    value: str
    bits: int


@dataclasses.dataclass
class Kernel:
    name: str
    grid: tuple[int, ...] = (1, 1, 1)
    group: tuple[int, ...] = (1, 1, 1)
    buffers: list[Buffer] = dataclasses.field(default_factory=list)
    scalars: list[Scalar] = dataclasses.field(default_factory=list)
    shared: list[str] = dataclasses.field(default_factory=list)
    extensions: list[str] = dataclasses.field(default_factory=list)
    tolerance: float = 1e-4
    outliers: float = 0
    helpers: str = ""
    body: str = ""

    @property
    def groups(self) -> list[int]:
        return [items // size for items, size in zip(self.grid, self.group)]

    @property
    def has_images(self) -> bool:
        return any(buffer.width for buffer in self.buffers)

    @property
    def needs_vulkan(self) -> bool:
        return self.has_images or bool(self.extensions)

    def emptied(self) -> "Kernel":
        return dataclasses.replace(self, helpers="", body="", shared=[])

    def glsl(self) -> str:
        sizes = ", ".join(f"local_size_{axis} = {size}" for axis, size in zip("xyz", self.group))
        lines = ["#version 450", *(f"#extension {name} : require" for name in self.extensions)]
        lines += [*(f"#define {macro} {text}" for macro, text, _ in MACROS), f"layout({sizes}) in;"]
        lines += [buffer.declaration(i) for i, buffer in enumerate(self.buffers)]
        if self.scalars:
            lines += ["layout(push_constant) uniform Scalars {", *(f"{s.type} {s.name};" for s in self.scalars), "};"]
        lines += [f"shared {declaration};" for declaration in self.shared]
        return "\n".join([*lines, self.helpers, "void main() {", self.body, "}\n"])

    def opencl(self) -> str:
        arguments = [f"global {'' if b.is_output else 'const'} {b.type}* restrict {b.name}" for b in self.buffers]
        arguments += [f"{s.type} {s.name}" for s in self.scalars]
        return "\n".join([*(f"#define {macro} {text}" for macro, _, text in MACROS), self.helpers,
                          f"kernel void benchmark({', '.join(arguments)}) {{",
                          *(f"local {declaration};" for declaration in self.shared), self.body, "}\n"])

    def agrees(self, got: list[Array], expected: list[Array]) -> bool:
        """Inputs must be intact. A float's error is relative to its size plus the buffer's mean size."""
        for buffer, ours, theirs in zip(self.buffers, got, expected, strict=True):
            same = ours == theirs
            if buffer.is_output and buffer.type == "float":
                same |= np.isclose(ours, theirs, self.tolerance, self.tolerance * np.abs(theirs).mean())
            if buffer.is_output and buffer.width:
                steps = np.abs(ours.view(np.uint8).astype(np.int16) - theirs.view(np.uint8))
                same = steps.reshape(-1, 4).max(axis=1) <= IMAGE_STEPS
            if np.count_nonzero(~same) > buffer.is_output * self.outliers * buffer.count:
                return False
        return True


def add_header_line(kernel: Kernel, line: str) -> None:
    match line.split():
        case ["grid" | "group" as key, *sizes] if 1 <= len(sizes) <= 3:
            setattr(kernel, key, (*map(int, sizes), 1, 1)[:3])
        case ["in" | "out" as way, kind, name, count, *words] if kind in DTYPES:
            kernel.buffers.append(Buffer(way == "out", kind, name, eval(count, {}), " ".join(words) or "np.zeros(n)"))
        case ["in" | "out" as way, "image", name, size, *words]:
            width, height = map(int, size.split("x"))
            texels = " ".join(words) or "np.zeros(n)"
            kernel.buffers.append(Buffer(way == "out", "uint", name, width * height, texels, width))
        case ["extension", name]:
            kernel.extensions.append(name)
        case ["scalar", kind, name, value] if kind in DTYPES:
            kernel.scalars.append(Scalar(kind, name, value, int(DTYPES[kind](value).view(np.uint32))))
        case ["shared", *words]:
            kernel.shared.append(" ".join(words))
        case ["tolerance" | "outliers" as key, value]:
            setattr(kernel, key, float(value))
        case _:
            raise ValueError(f"'{line}' is not a header line")


def read(path: Path) -> Kernel:
    header, *sections = path.read_text("utf-8-sig").split("\n---\n")
    if len(sections) not in (1, 2):
        raise ValueError(f"{path}: it needs a header, optional helpers and a body, between lines of ---")
    kernel = Kernel(path.stem, helpers="".join(sections[:-1]), body=sections[-1])
    for number, line in enumerate(header.splitlines(), 1):
        try:
            if line.strip() and not line.startswith("#"):
                add_header_line(kernel, line)
        except (ValueError, SyntaxError, NameError) as error:
            raise ValueError(f"{path}:{number}: {error}") from None
    if any(size < 1 or items % size for items, size in zip(kernel.grid, kernel.group)):
        raise ValueError(f"{path}: the grid is not a whole number of groups")
    return kernel
