#include "targets/arm64/simulator.h"

#include <aarch64/simulator-aarch64.h>

#include <mutex>

#include "targets/arm64/arm64.h"
#include "targets/arm64/instructions.h"

namespace heddle::arm64 {

#if defined(__aarch64__)  // VIXL is built without its simulator there
const codegen::Target& simulated_neon() { return neon(); }
#else
namespace {

namespace a64 = vixl::aarch64;

// Adds the counter that VIXL lacks, and refuses instructions newer than Armv8.0.
class Simulator final : public a64::Simulator {
public:
    explicit Simulator(a64::Decoder& decoder) : a64::Simulator(&decoder, stderr, a64::SimStack(1 << 20).Allocate()) {
        SetCPUFeatures(vixl::CPUFeatures::AArch64LegacyBaseline());
        SilenceExclusiveAccessWarning();
    }

    void VisitSystem(const a64::Instruction* instruction) override {
        const bool reads_counter = instruction->Mask(a64::SystemSysRegMask) == a64::MRS &&
                                   instruction->GetImmSystemRegister() == virtual_counter;
        reads_counter ? WriteXRegister(instruction->GetRt(), ++ticks_) : a64::Simulator::VisitSystem(instruction);
    }

private:
    int64_t ticks_ = 0;
};

}  // namespace

void simulate(const void* code, const void* first, const void* second, std::vector<const uint8_t*>* steps) {
    static std::mutex mutex;  // the simulator's exclusive loads and stores do not exclude other threads
    static a64::Decoder decoder;
    static Simulator simulator(decoder);
    const std::scoped_lock lock(mutex);
    simulator.WriteXRegister(0, reinterpret_cast<intptr_t>(first));
    simulator.WriteXRegister(1, reinterpret_cast<intptr_t>(second));
    simulator.WriteLr(a64::Simulator::kEndOfSimAddress);
    simulator.WritePc(static_cast<const a64::Instruction*>(code));
    for (; simulator.ReadPc() != a64::Simulator::kEndOfSimAddress; simulator.ExecuteInstruction()) {
        if (steps != nullptr) steps->push_back(reinterpret_cast<const uint8_t*>(simulator.ReadPc()));
    }
}

const codegen::Target& simulated_neon() {
    static const codegen::Target target = [] {
        codegen::Target simulated = neon();
        simulated.simulate = [](const void* code, const std::byte* arguments, void* scratch) {
            simulate(code, arguments, scratch, nullptr);
        };
        return simulated;
    }();
    return target;
}
#endif

}  // namespace heddle::arm64
