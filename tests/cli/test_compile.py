import re

from command import ROOT, SCALE, CommandTest


def fields(text):
    return dict(re.split(" {2,}", line) for line in text.splitlines())


class Compile(CommandTest):
    def test_stats_are_the_default_view(self):
        stats = fields(self.heddle("compile", ROOT / "examples/demo.frag").stdout)
        self.assertGreater(int(stats["instructions"]), 500)
        self.assertLessEqual({"code bytes", "vector registers", "spills", "fills", "gang lanes"}, stats.keys())

    def test_specialisation_constants_reach_the_ir(self):
        kernel = self.shader("layout(binding = 0) buffer Y { int y[]; }; layout(constant_id = 0) const int k = 1;",
                             "y[i] = k + 1;")
        self.assertIn("4243", self.heddle("compile", kernel, "--emit", "ir", "--set", "k=4242").stdout)

    def test_machine_code_for_any_cpu(self):
        if "neon (not on this CPU)" not in self.heddle("info").stdout:
            self.skipTest("a build for Arm has no x86 back end")
        text = self.heddle("compile", SCALE, "--target", "avx2", "--gang", "2", "-O2", "--emit", "asm,stats").stdout
        self.assertRegex(text, r"vmulps ymm\d+, ")
        self.assertRegex(text, r"gang lanes +16\n")

    def test_machine_code_for_arm(self):
        text = self.heddle("compile", SCALE, "--target", "neon", "--gang", "2", "-O2", "--emit", "asm,stats").stdout
        self.assertRegex(text, r"fmul v\d+.4s, v\d+.4s, v\d+.s\[0\]")
        self.assertRegex(text, r"gang lanes +8\n")

    def test_arm_moves_structs_with_interleaving_accesses(self):
        for size in 2, 3, 4:
            body = "".join(f"y[{size} * i + {k}] = x[{size} * i + {size - 1 - k}] + 1;" for k in range(size))
            kernel = self.shader("layout(binding = 0) restrict buffer X { float x[]; };"
                                 "layout(binding = 1) restrict buffer Y { float y[]; };", body)
            text = self.heddle("compile", kernel, "--target", "neon", "--emit", "asm").stdout
            self.assertRegex(text, rf"(?s)ld{size} \{{.*st{size} \{{")

    def test_arm_orders_only_what_other_threads_can_see(self):
        def code(body):
            kernel = self.shader("layout(binding = 0) coherent buffer Y { int y[]; }; shared int n;", body)
            return self.heddle("compile", kernel, "--target", "neon", "--emit", "asm").stdout

        self.assertRegex(code("y[i + 1] = 5; memoryBarrierBuffer(); atomicAdd(y[0], 1);"), r"(?s)dmb ish.*ldaxr.*stlxr")
        self.assertNotRegex(code("n = 0; barrier(); atomicAdd(n, 1);"), "dmb|ldaxr")

    def test_machine_code_of_a_launch(self):
        if fields(self.heddle("info").stdout)["target"] == "interpreter":
            self.skipTest("this CPU has no back end")
        kernel = self.shader("layout(binding = 0) buffer Y { float y[]; };", "y[i] = sqrt(y[i]);")
        self.assertRegex(self.heddle("run", kernel, "--out", "y=y.npy:64", "--emit", "asm").stdout, "sqrtps|fsqrt")

    def test_x86_drains_a_signal_before_a_later_load(self):
        def code(signal):
            kernel = self.shader("layout(binding = 0) buffer Y { volatile int flags[2]; int y[]; };",
                                 f"{signal} = 1; memoryBarrier(); y[i] = flags[1];")
            return self.heddle("compile", kernel, "--target", "avx2", "--emit", "asm").stdout

        if "avx2" not in fields(self.heddle("info").stdout)["targets"]:
            self.skipTest("this is no x86")
        self.assertIn("lock or", code("flags[0]"))
        self.assertNotIn("lock or", code("y[i + 64]"))

    def test_passes_by_name(self):
        self.assertIn("store", self.heddle("compile", SCALE, "--dump", "all").stderr)
        name = fields(self.heddle("info").stdout)["passes"].split(", ")[0]
        self.assertIn(name, self.heddle("compile", SCALE, "--time", "all").stderr)

    def test_bad_flags(self):
        flags = {"--target=z80": "z80", "-O9": "aggressive", "--gang=3": "--gang", "--emit=c": "--emit",
                 "--dump=nothing": "no pass named", "--set=factor=1": "specialisation", "--bogus": "--bogus"}
        for flag, pattern in flags.items():
            self.refuses(pattern, "compile", SCALE, flag)
        self.refuses("no machine code", "compile", SCALE, "--target", "interpreter", "--emit", "asm")
        self.refuses("file is required", "compile")
        self.refuses("subcommand")

    def test_info_and_help(self):
        self.assertIn("interpreter", fields(self.heddle("info").stdout)["targets"])
        self.assertIn("--inout", self.heddle("run", "--help").stdout)
