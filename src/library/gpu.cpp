// The SPIR-V optimiser, and Vulkan devices.
#include <cstring>

#include "heddle/device.h"
#include "heddle/spirv.h"
#include "runtime/gpu/device.h"
#include "runtime/gpu/optimiser.h"
#include "runtime/settings.h"

namespace heddle {

OptimisedSpirv optimise_spirv(std::span<const uint32_t> words, const SpirvOptions& options) {
    CompileOptions resolved = settings().compile;
    resolved.level = options.level.value_or(resolved.level);
    Optimised result = optimise_or_keep(words, "optimise_spirv", resolved, options.fallback);
    return {std::move(result.words), std::move(result.fallback)};
}

std::vector<DeviceInfo> devices() {
    std::vector<DeviceInfo> found;
    for (const gpu::Description& device : gpu::list_devices()) found.push_back({device.name, std::string(device.kind)});
    return found;
}

std::shared_ptr<void> detail::allocate_on_device(size_t device, size_t count, size_t element_bytes) {
    const size_t bytes = count > SIZE_MAX / element_bytes ? SIZE_MAX : count * element_bytes;
    const auto memory = std::make_shared<gpu::Memory>(gpu::Device::open(device), bytes);
    std::memset(memory->data(), 0, bytes);
    return {memory, memory->data()};
}

}  // namespace heddle
