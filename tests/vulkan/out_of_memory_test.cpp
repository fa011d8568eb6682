// Makes each allocation of a small program's calls fail in turn. The driver uses this program's operator new.
#include <cstdlib>

#include "vulkan/compute.h"

#ifndef __SANITIZE_ADDRESS__  // which has its own
namespace {

thread_local int64_t allocations_left = -1;  // or negative for no limit

}  // namespace

void* operator new(size_t size) {
    void* block = allocations_left >= 0 && allocations_left-- == 0 ? nullptr : std::malloc(std::max<size_t>(size, 1));
    return block != nullptr ? block : throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

namespace heddle::test {
namespace {

struct OutOfMemory : Compute {
    OutOfMemory() : Compute(false) {}

    // Says how many allocations the call makes.
    static int64_t fail_in_turn(const std::function<VkResult()>& call) {
        for (int64_t allowed = 0;; ++allowed) {
            allocations_left = allowed;
            const VkResult result = call();
            const bool failed = std::exchange(allocations_left, -1) < 0;
            if (result == VK_SUCCESS) return allowed;
            EXPECT_TRUE(failed && result == VK_ERROR_OUT_OF_HOST_MEMORY) << result << " after " << allowed;
            if (!failed) return allowed;
        }
    }
};

TEST_F(OutOfMemory, IsReturnedAndLeavesTheDeviceWorking) {
    lay_out(64);
    const VkMemoryAllocateInfo size{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 64};
    VkDeviceMemory memory{};
    EXPECT_GT(fail_in_turn([&] { return vkAllocateMemory(device, &size, nullptr, &memory); }), 0);
    vkFreeMemory(device, memory, nullptr);

    const VkComputePipelineCreateInfo info = describe(spirv(R"(layout(local_size_x = 64) in;
        shared uint tile[64];
        void main() { uint i = gl_LocalInvocationID.x; tile[63 - i] = 63 - i; barrier(); results[i] = tile[i]; })"));
    VkPipelineCache cache =
        make(vkCreatePipelineCache, vkDestroyPipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
    EXPECT_GT(fail_in_turn([&] { return vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline); }), 100);
    vkDestroyShaderModule(device, info.stage.module, nullptr);

    VkCommandBuffer commands = record([](VkCommandBuffer) {});
    EXPECT_GT(fail_in_turn([&] {
                  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
                  vkResetCommandBuffer(commands, VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT);
                  if (const VkResult result = vkBeginCommandBuffer(commands, &begin)) return result;
                  bind(commands);
                  vkCmdDispatch(commands, 1, 1, 1);
                  return vkEndCommandBuffer(commands);
              }),
              2);
    submit(commands);
    check(vkQueueWaitIdle(queue));
    EXPECT_EQ(results.contents(), counting<uint32_t>(64));
    vkDestroyPipeline(device, pipeline, nullptr);
}

// Work that has begun cannot be taken back.
TEST_F(OutOfMemory, LosesTheDeviceOnlyOnceWorkHasBegun) {
    lay_out(1);
    compile("void main() { results[0] = 1; }");
    VkCommandBuffer commands = record([&](VkCommandBuffer buffer) {
        bind(buffer);
        vkCmdDispatch(buffer, 1, 1, 1);
    });
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    std::vector<VkResult> outcomes;
    for (const int64_t allowed : {0, 1}) {
        allocations_left = allowed;
        const VkResult result = vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE);
        allocations_left = -1;
        outcomes.push_back(result);
    }
    EXPECT_EQ(outcomes, (std::vector{VK_ERROR_OUT_OF_HOST_MEMORY, VK_ERROR_DEVICE_LOST}));
}

}  // namespace
}  // namespace heddle::test
#endif
