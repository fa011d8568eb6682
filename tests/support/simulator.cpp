#include "support/simulator.h"

#include <aarch64/simulator-aarch64.h>

#include <mutex>

#include "targets/arm64/arm64.h"
#include "targets/arm64/instructions.h"

namespace heddle::test {
namespace {

namespace a64 = vixl::aarch64;

// Adds the counter that VIXL lacks, and refuses instructions newer than Armv8.0.
class Simulator final : public a64::Simulator {
public:
    explicit Simulator(a64::Decoder& decoder) : a64::Simulator(&decoder) {
        SetCPUFeatures(vixl::CPUFeatures::AArch64LegacyBaseline());
        SilenceExclusiveAccessWarning();
    }

    void VisitSystem(const a64::Instruction* instruction) override {
        const bool reads_counter = instruction->Mask(a64::SystemSysRegMask) == a64::MRS &&
                                   instruction->GetImmSystemRegister() == arm64::virtual_counter;
        reads_counter ? WriteXRegister(instruction->GetRt(), ++ticks_) : a64::Simulator::VisitSystem(instruction);
    }

private:
    int64_t ticks_ = 0;
};

// The simulator's exclusive loads and stores do not exclude other threads.
void simulate(const void* code, const std::byte* arguments, void* scratch) {
    static std::mutex mutex;
    static a64::Decoder decoder;
    static Simulator simulator(decoder);
    const std::scoped_lock lock(mutex);
    simulator.WriteXRegister(0, reinterpret_cast<intptr_t>(arguments));
    simulator.WriteXRegister(1, reinterpret_cast<intptr_t>(scratch));
    simulator.WriteLr(a64::Simulator::kEndOfSimAddress);
    simulator.RunFrom(static_cast<const a64::Instruction*>(code));
}

}  // namespace

const codegen::Target& simulated_neon() {
    static const codegen::Target target = [] {
        codegen::Target neon = arm64::neon();
        neon.simulate = simulate;
        return neon;
    }();
    return target;
}

}  // namespace heddle::test
