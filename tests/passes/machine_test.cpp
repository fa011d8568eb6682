// The allocation's checker, and the tuner on times that are made up.
#include "codegen/machine.h"

#include "compiler/pipeline.h"
#include "ir/error.h"
#include "passes/passes.h"
#include "runtime/tuner.h"

namespace heddle::test {
namespace {

using namespace codegen;

constexpr Registers four_registers{.allocatable = {0xf, 0, 0}, .kept_by_calls = 0x8, .scratch_pointer = 4};

// Each instruction reads the two values before it and the oldest that is left, so many are alive at once.
Function allocated_chain() {
    constexpr unsigned length = 8;
    Function f;
    std::vector<Reg> values{f.argument = f.add_virtual(File::scalar)};
    for (unsigned i = 0; i < 2 * length; ++i) {
        Instruction& added = f.code.emplace_back(Instruction{.op = first_target_op});
        added.regs[slot::first] = values.back();
        added.regs[slot::second] = values[i < length ? 0 : i - length];
        values.push_back(added.regs[slot::result] = f.add_virtual(File::scalar));
    }
    f.code.push_back({.op = first_target_op, .touches = Touches::writes, .regs = {0, 0, values.back()}});
    f.code.push_back({.op = op_return, .touches = Touches::control});
    f.blocks.push_back({.last = static_cast<uint32_t>(f.code.size() - 1)});
    allocate(f, four_registers);
    return f;
}

TEST(CheckAllocation, RejectsAnyOperandOrResultInAnotherRegister) {
    const Function right = allocated_chain();
    ASSERT_GT(right.spill_bytes, 0);
    check_allocation(right, four_registers);
    for (size_t i = 0; i < right.code.size(); ++i) {
        for (unsigned s = 0; s < slot::count; ++s) {
            if (right.code[i].regs[s] == 0 || right.code[i].at[s] == home) continue;
            for (const Location flip : {1, 2, 3, 8}) {
                Function wrong = right;
                wrong.code[i].at[s] ^= flip;
                EXPECT_THROW(check_allocation(wrong, four_registers), Error) << "instruction " << i << ", slot " << s;
            }
        }
    }
}

TEST(CheckAllocation, RejectsSharedSlotsAndBrokenConstraints) {
    const std::function<void(Function&)> faults[] = {
        [](Function& f) { f.spill_bytes = 0; },
        [](Function& f) { std::ranges::for_each(f.virtuals, [](Virtual& v) { v.spill = -8; }); },
        [](Function& f) { std::ranges::for_each(f.code, [](Instruction& i) { i.calls = true; }); },
        [](Function& f) { std::ranges::for_each(f.code, [](Instruction& i) { i.writes_early = true; }); },
        [](Function& f) { std::ranges::for_each(f.code, [](Instruction& i) { i.tied = slot::bit(slot::second); }); },
    };
    for (const auto& fault : faults) {
        Function f = allocated_chain();
        fault(f);
        EXPECT_THROW(check_allocation(f, four_registers), Error) << "fault " << &fault - faults;
    }
}

#if defined(__x86_64__)
TEST(Prefetching, AsksOnceForEachLineThatIsStreamed) {
    for (const auto& [target, lanes] : {std::pair(TargetKind::avx2, 8U), std::pair(TargetKind::avx512, 16U)}) {
        const CompileOptions options{.target = target};
        const Pipeline pipeline(options);
        Program p = program(R"(%x:i32 = load @in[%id * 4]
            %y:i32 = load @out[%id * 4]
            %sum = add %x, %y
            %scaled = mul %sum, %n
            store @out[%id * 4], %scaled)");
        ASSERT_TRUE(pipeline.prepare(p));
        for (Inst& inst : p.insts) inst.flags |= is_access(inst.op) ? flag::in_bounds : 0;
        const auto instructions = [&](bool prefetches) {
            const Gang gang{
                .spans_groups = true, .lanes = {lanes, 1, 1}, .registers = {4, 1, 1}, .prefetches = prefetches};
            return pipeline.generate(p, {.exact = &gang}, true).stats.instructions;
        };
        EXPECT_EQ(instructions(true) - instructions(false), 2 * 4 * lanes * sizeof(int32_t) / 64);
    }
}
#endif

struct Search {
    uint32_t best = 1;  // registers
    unsigned trials = 0, last_trial = 0;
    double total_ns = 0;
};

// Launches as the specialiser does. A gang's neighbours have twice and half its registers.
Search search(unsigned launches, double price_ns, const std::function<double(uint32_t, unsigned)>& time_of) {
    const auto gang = [](uint32_t registers) { return Gang{.registers = {registers, 1, 1}}; };
    Tuner tuner;
    Search search;
    std::optional<Gang> challenger;
    for (unsigned launch = 0; launch < launches; ++launch) {
        if (tuner.is_due(price_ns)) {
            EXPECT_FALSE(challenger.has_value());
            const std::array nearby{gang(std::min(2 * search.best, 16U)), gang(std::max(search.best / 2, 1U))};
            challenger = tuner.start_trial(gang(search.best), nearby);
            search.trials += challenger ? 1 : 0;
        }
        const uint32_t running = challenger ? challenger->registers[0] : search.best;
        const double ns = time_of(running, launch);
        search.total_ns += ns;
        if (!challenger) {
            tuner.record_best(ns);
            continue;
        }
        search.last_trial = launch;
        const Tuner::Verdict verdict = tuner.record_trial(ns);
        if (verdict == Tuner::Verdict::faster) search.best = running;
        if (verdict != Tuner::Verdict::undecided) challenger.reset();
    }
    return search;
}

double best_at_four(uint32_t registers, unsigned /*launch*/) { return 1e5 * (registers + (16.0 / registers)); }

TEST(Tuner, ClimbsToTheFastestGangAndThenStops) {
    const Search found = search(100000, 1e6, best_at_four);
    EXPECT_EQ(found.best, 4);
    EXPECT_LT(found.last_trial, 50000);
    EXPECT_LT(found.total_ns, 1.01 * 100000 * best_at_four(4, 0));
}

TEST(Tuner, IsNotMisledByAColdStartOrByInterruptions) {
    const auto noisy = [](uint32_t registers, unsigned launch) {
        return best_at_four(registers, launch) * (launch == 0 ? 50 : launch % 5 == 0 ? 1.9 : 1);
    };
    EXPECT_EQ(search(10000, 1e6, noisy).best, 4);
}

TEST(Tuner, KeepsItsGangAgainstOneThatIsHardlyFaster) {
    const Search found = search(10000, 1e6, [](uint32_t registers, unsigned) { return registers == 1 ? 1e6 : 0.99e6; });
    EXPECT_GT(found.trials, 0);
    EXPECT_EQ(found.best, 1);
}

TEST(Tuner, TriesNothingForLaunchesThatAreTooShortOrHaveNotPaid) {
    EXPECT_EQ(search(100000, 1e6, [](uint32_t, unsigned) { return 200; }).trials, 0);
    EXPECT_EQ(search(100, 1e9, best_at_four).trials, 0);
}

}  // namespace
}  // namespace heddle::test
