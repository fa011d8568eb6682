// One kernel through each interface, for tests that do not care which.
#pragma once
#include <dlfcn.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

namespace heddle::test {

// The kernel multiplies each of the words but the last by the factor, and adds their number to the last. That is a
// multiple of the group size.
inline constexpr uint32_t group_size = 64;

// Each of these owns what it needs, and may be called by any number of threads at once.
using Launch = std::function<void(std::span<uint32_t> words, uint32_t factor)>;
using Compile = std::function<Launch()>;

enum class Route : uint8_t { loader, direct };

Compile open_library();
Compile open_opencl(Route route);
Compile open_vulkan(Route route);

inline std::shared_ptr<void> load(const char* path) {
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return {library, dlclose};
}

}  // namespace heddle::test
