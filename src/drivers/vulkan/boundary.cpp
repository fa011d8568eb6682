#include "drivers/vulkan/boundary.h"

#include <cstdio>
#include <new>

namespace heddle::vulkan {

void report(const char* command, const char* reason) noexcept {
    std::fprintf(stderr, "heddle: %s: %s\n", command, reason);
}

VkResult report_exception(const char* command) noexcept {
    try {
        throw;
    } catch (const Failure& failure) {
        return failure.result;
    } catch (const std::bad_alloc&) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    } catch (const std::exception& error) {
        report(command, error.what());
    } catch (...) {
        report(command, "unknown exception");
    }
    return VK_ERROR_UNKNOWN;
}

VkResult refuse(const char* command) noexcept {
    report(command, "not supported: this driver runs only compute shaders");
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

}  // namespace heddle::vulkan
