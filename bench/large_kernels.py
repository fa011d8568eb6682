"""Generated kernels that show how compile time and memory grow with size."""
import random

from kernel_file import Buffer, Kernel, Scalar

SIZES = (10_000, 100_000)
ELEMENTS = 1 << 18
VARIABLES = 24  # more than AVX2 has registers

# For each shape: statements, and how many arithmetic, comparison, branch and memory instructions each holds.
ARITHMETIC = [("{a} = {a} * {b} + {k}.5f;", 2), ("{a} = min({a} - {b}, {c} * 0.{k}f);", 3),
              ("{a} += data[GID_X + {at}];", 3)]
SHAPES = {
    "straight": ARITHMETIC,
    "branches": ARITHMETIC + [("if ({b} > {c}) {{ data[GID_X + {at}] = {a}; {a} -= {b}; }} else {a} *= {c};", 6)],
    "loops": ARITHMETIC + [("for (int i = 0; i < n; i++) {{ {a} = {a} * {b} + {c}; if ({a} > {k}.0f) break; }}", 7)],
}


def generate(shape: str, instructions: int) -> Kernel:
    """Every statement updates a variable that is stored in the end, so none is dead. The results mean nothing."""
    rng = random.Random(1)
    names = [f"v{i}" for i in range(VARIABLES)]
    lines = [f"float {name} = data[GID_X + {64 * i}];" for i, name in enumerate(names)]
    while instructions > 0:
        statement, count = rng.choice(SHAPES[shape])
        a, b, c = rng.sample(names, 3)
        lines.append(statement.format(a=a, b=b, c=c, k=rng.randrange(1, 10**6), at=rng.randrange(ELEMENTS - 64)))
        instructions -= count
    lines += [f"data[GID_X + {64 * i}] = {name};" for i, name in enumerate(names)]
    return Kernel(shape, (64, 1, 1), (64, 1, 1), [Buffer(True, "float", "data", ELEMENTS, "np.zeros(n)")],
                  scalars=[Scalar("int", "n", "0", 0)], body="\n".join(lines))
