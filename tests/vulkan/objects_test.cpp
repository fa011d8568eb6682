// The driver's objects other than pipelines: the device, memory, transfers, synchronisation and queries.
#include <array>
#include <numeric>
#include <set>
#include <thread>

#include "vulkan_harness/device_test.h"

namespace heddle::test {
namespace {

using Words = std::vector<uint32_t>;
using Objects = DeviceTest;

// For calls that the validation layer would stop.
struct Refusals : DeviceTest {
    Refusals() : DeviceTest(false) {}
};

TEST_F(Objects, DeviceDescribesItself) {
    VkPhysicalDeviceMaintenance3Properties sizes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &sizes};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
    vkGetPhysicalDeviceProperties2(physical_device, &all);
    EXPECT_TRUE(std::string_view(all.properties.deviceName).starts_with("Heddle"));
    EXPECT_EQ(all.properties.limits.maxComputeWorkGroupSize[2], 1024U);
    EXPECT_EQ(subgroups.subgroupSize, 8U);
    EXPECT_EQ(subgroups.pNext, &sizes);
    EXPECT_GE(sizes.maxMemoryAllocationSize, 1U << 30);

    uint32_t count = 1;
    VkExtensionProperties first;
    EXPECT_EQ(vkEnumerateDeviceExtensionProperties(physical_device, nullptr, &count, &first), VK_INCOMPLETE);
    EXPECT_EQ(count, 1U);
}

TEST_F(Objects, OnlyEnabledCommandsAreFound) {
    EXPECT_NE(vkGetDeviceProcAddr(device, "vkCmdDraw"), nullptr);
    EXPECT_NE(vkGetDeviceProcAddr(device, "vkGetDescriptorSetLayoutSupportKHR"), nullptr);
    EXPECT_EQ(vkGetDeviceProcAddr(device, "vkBindBufferMemory2KHR"), nullptr);
    EXPECT_EQ(vkGetDeviceProcAddr(device, "vkQueueSubmit2KHR"), nullptr);
}

TEST_F(Refusals, MissingFeatureOrTooMuchMemory) {
    const VkPhysicalDeviceFeatures features{.geometryShader = VK_TRUE};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pEnabledFeatures = &features};
    VkDevice second{};
    EXPECT_EQ(vkCreateDevice(physical_device, &info, nullptr, &second), VK_ERROR_FEATURE_NOT_PRESENT);
    const VkMemoryAllocateInfo huge{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = UINT64_MAX};
    VkDeviceMemory memory{};
    EXPECT_EQ(vkAllocateMemory(device, &huge, nullptr, &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST_F(Refusals, DepthImagesAndAttachments) {
    VkFormatProperties format{1, 1, 1};
    vkGetPhysicalDeviceFormatProperties(physical_device, VK_FORMAT_D32_SFLOAT, &format);
    EXPECT_EQ(format.linearTilingFeatures | format.optimalTilingFeatures | format.bufferFeatures, 0U);
    VkImageFormatProperties limits;
    EXPECT_EQ(vkGetPhysicalDeviceImageFormatProperties(physical_device, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_TYPE_2D,
                                                       VK_IMAGE_TILING_LINEAR, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 0,
                                                       &limits),
              VK_ERROR_FORMAT_NOT_SUPPORTED);
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, .format = VK_FORMAT_D32_SFLOAT};
    VkImage image{};
    EXPECT_EQ(vkCreateImage(device, &info, nullptr, &image), VK_ERROR_FORMAT_NOT_SUPPORTED);
    vkDestroyImage(device, image, nullptr);
}

TEST_F(Refusals, ADispatchWithNoPipelineLosesTheDevice) {
    VkFence fence = make_fence();
    EXPECT_ANY_THROW(submit(record([](VkCommandBuffer commands) { vkCmdDispatch(commands, 1, 1, 1); }), fence));
    EXPECT_EQ(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), VK_ERROR_DEVICE_LOST);
}

TEST_F(Objects, AllocationsAreAlignedAndStaggered) {
    std::set<uintptr_t> page_offsets;
    for (const size_t words : {1U << 14, 1U << 18, 1U << 19, 1U << 20}) {
        const auto address = reinterpret_cast<uintptr_t>(make_buffer(Words(words)).words.data());
        EXPECT_EQ(address % 64, 0U);
        page_offsets.insert(address % 4096);
    }
    EXPECT_EQ(page_offsets.size(), 4U);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(make_buffer({1}).words.data()) % 64, 0U);
}

TEST_F(Objects, FillUpdateAndCopy) {
    const HostBuffer source = make_buffer(Words(6)), target = make_buffer(Words(6));
    run([&](VkCommandBuffer commands) {
        vkCmdFillBuffer(commands, source.handle, 4, 12, 7);
        Words update{8, 9};
        vkCmdUpdateBuffer(commands, source.handle, 16, 8, update.data());
        update = {0, 0};
        barrier(commands);
        const std::array<VkBufferCopy, 2> regions{{{0, 16, 8}, {12, 0, 12}}};
        vkCmdCopyBuffer(commands, source.handle, target.handle, regions.size(), regions.data());
    });
    EXPECT_EQ(source.contents(), (Words{0, 7, 7, 7, 8, 9}));
    EXPECT_EQ(target.contents(), (Words{7, 8, 9, 0, 0, 7}));
}

TEST_F(Objects, LongTransfersAndLongCommandBuffers) {
    Words expected(100'003, 0x01020304);
    const HostBuffer buffer = make_buffer(Words(expected.size()));
    constexpr uint32_t single_words = 1000, block_words = 16384;
    std::iota(expected.begin(), expected.begin() + single_words + block_words, 1);
    run([&](VkCommandBuffer commands) {
        vkCmdFillBuffer(commands, buffer.handle, 0, VK_WHOLE_SIZE, 0x01020304);
        barrier(commands);
        vkCmdUpdateBuffer(commands, buffer.handle, 4UL * single_words, 4UL * block_words, &expected[single_words]);
        for (size_t i = 0; i < single_words; ++i) vkCmdUpdateBuffer(commands, buffer.handle, 4 * i, 4, &expected[i]);
    });
    EXPECT_TRUE(buffer.contents() == expected);
}

TEST_F(Objects, SecondaryBuffersRunInOrderAndResetsForget) {
    const HostBuffer buffer = make_buffer(Words(3));
    const auto fill_from = [&](VkCommandBuffer commands, uint32_t word) {
        vkCmdFillBuffer(commands, buffer.handle, 4UL * word, VK_WHOLE_SIZE, word + 1);
        barrier(commands);
    };
    VkCommandBuffer secondary =
        record([&](VkCommandBuffer commands) { fill_from(commands, 1); }, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    VkCommandBuffer primary = record([&](VkCommandBuffer commands) {
        fill_from(commands, 0);
        vkCmdExecuteCommands(commands, 1, &secondary);
        fill_from(commands, 2);
    });
    submit(primary);
    check(vkDeviceWaitIdle(device));
    EXPECT_EQ(buffer.contents(), (Words{1, 2, 3}));

    std::ranges::fill(buffer.words, 0);
    check(vkResetCommandPool(device, command_pool, VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(primary, &begin));
    fill_from(primary, 2);
    check(vkEndCommandBuffer(primary));
    submit(primary);
    check(vkDeviceWaitIdle(device));
    EXPECT_EQ(buffer.contents(), (Words{0, 0, 3}));
}

TEST_F(Objects, AWaitForATimelineMayComeBeforeItsSignal) {
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE, 1};
    VkSemaphore timeline =
        make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind});
    const HostBuffer target = make_buffer({0});
    VkCommandBuffer fill = record([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, target.handle, 0, 4, 7); });
    const uint64_t start = 5, end = 9;
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &start, 1, &end};
    const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &stages, 1, &fill, 1, &timeline};
    check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &end};
    EXPECT_EQ(vkWaitSemaphores(device, &wait, 1000), VK_TIMEOUT);
    EXPECT_EQ(target.contents(), Words{0});
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, start};
    check(vkSignalSemaphore(device, &signal));
    check(vkWaitSemaphores(device, &wait, UINT64_MAX));
    uint64_t reached = 0;
    check(vkGetSemaphoreCounterValue(device, timeline, &reached));
    EXPECT_EQ(reached, end);
    EXPECT_EQ(target.contents(), Words{7});
    check(vkQueueWaitIdle(queue));
}

TEST_F(Objects, TheSecondGenerationOfCommands) {
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore timeline =
        make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind});
    VkEvent event = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    VkQueryPool times = make(vkCreateQueryPool, vkDestroyQueryPool,
                             {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 1});
    vkResetQueryPool(device, times, 0, 1);
    const HostBuffer source = make_buffer({1, 2}), target = make_buffer({0, 0});
    constexpr VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    const VkCommandBufferSubmitInfo work{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, record([&](VkCommandBuffer commands) {
            const VkMemoryBarrier2 memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, all, 0, all, 0};
            const VkDependencyInfo dependency{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 1, &memory};
            vkCmdSetEvent2(commands, event, &dependency);
            vkCmdWaitEvents2(commands, 1, &event, &dependency);
            const VkBufferCopy2 region{VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, 4, 0, 4};
            const VkCopyBufferInfo2 copy{
                VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, source.handle, target.handle, 1, &region};
            vkCmdCopyBuffer2(commands, &copy);
            vkCmdPipelineBarrier2(commands, &dependency);
            vkCmdResetEvent2(commands, event, all);
            vkCmdWriteTimestamp2(commands, all, times, 0);
        })};
    const VkSemaphoreSubmitInfo start{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, 1, all},
        end{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, 2, all};
    const VkSubmitInfo2 info{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &start, 1, &work, 1, &end};
    check(vkQueueSubmit2(queue, 1, &info, VK_NULL_HANDLE));
    EXPECT_EQ(target.contents(), (Words{0, 0}));
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
    check(vkSignalSemaphore(device, &signal));
    check(vkQueueWaitIdle(queue));
    EXPECT_EQ(target.contents(), (Words{2, 0}));
    EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_RESET);
    uint64_t value = 0;
    check(vkGetSemaphoreCounterValue(device, timeline, &value));
    EXPECT_EQ(value, 2U);
    EXPECT_EQ(vkGetQueryPoolResults(device, times, 0, 1, 8, &value, 8, VK_QUERY_RESULT_64_BIT), VK_SUCCESS);
}

TEST_F(Objects, HostMemoryIsImported) {
    constexpr auto type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    alignas(4096) static std::array<uint32_t, 1024> page;
    VkMemoryHostPointerPropertiesEXT allowed{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    check(extension<PFN_vkGetMemoryHostPointerPropertiesEXT>("vkGetMemoryHostPointerPropertiesEXT")(device, type, &page,
                                                                                                    &allowed));
    EXPECT_EQ(allowed.memoryTypeBits, 1U);
    const VkImportMemoryHostPointerInfoEXT import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, type,
                                                  &page};
    VkDeviceMemory memory =
        make(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &import, sizeof page});
    const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                    type};
    VkBuffer buffer = make(vkCreateBuffer, vkDestroyBuffer,
                           {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external, 0, 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT});
    check(vkBindBufferMemory(device, buffer, memory, 64));
    run([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer, 0, 4, 7); });
    EXPECT_EQ(page[16], 7U);
}

// The layer would give each object a handle of its own.
TEST_F(Refusals, PrivateDataDoesNotPassToANewObject) {
    const VkPrivateDataSlotCreateInfo info{VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO};
    VkPrivateDataSlot slot = make(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot, info);
    VkPrivateDataSlot other = make(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot, info);
    for (const uint64_t value : {5, 6, 7}) {
        const VkEventCreateInfo plain{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
        VkEvent event{};
        check(vkCreateEvent(device, &plain, nullptr, &event));
        const auto get = [&](VkPrivateDataSlot from) {
            uint64_t found = 99;
            vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, reinterpret_cast<uint64_t>(event), from, &found);
            return found;
        };
        EXPECT_EQ(get(slot), 0U);
        check(vkSetPrivateData(device, VK_OBJECT_TYPE_EVENT, reinterpret_cast<uint64_t>(event), slot, value));
        EXPECT_EQ(get(slot), value);
        EXPECT_EQ(get(other), 0U);
        vkDestroyEvent(device, event, nullptr);
    }
}

TEST_F(Refusals, GraphicsCommands) {
    EXPECT_ANY_THROW(record([](VkCommandBuffer commands) { vkCmdDraw(commands, 3, 1, 0, 0); }));
}

TEST_F(Objects, FencesAndSemaphores) {
    const std::array fences{make_fence(), make_fence()};
    EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_FALSE, 1000), VK_TIMEOUT);
    VkSemaphore semaphore = make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const std::array<VkSubmitInfo, 2> submits{
        {{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore},
         {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
          .waitSemaphoreCount = 1,
          .pWaitSemaphores = &semaphore,
          .pWaitDstStageMask = &stage}}};
    check(vkQueueSubmit(queue, submits.size(), submits.data(), fences[1]));
    EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_FALSE, UINT64_MAX), VK_SUCCESS);
    EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_TRUE, 0), VK_TIMEOUT);
    EXPECT_EQ(vkGetFenceStatus(device, fences[1]), VK_SUCCESS);
    check(vkResetFences(device, 1, &fences[1]));
    EXPECT_EQ(vkGetFenceStatus(device, fences[1]), VK_NOT_READY);
}

// The layer wants the host to set such an event before the submission, but programs do otherwise.
using LateEvents = Refusals;

TEST_F(LateEvents, HoldBackLaterWorkUntilTheHostSetsThem) {
    const HostBuffer buffer = make_buffer({0, 0});
    VkEvent go = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    VkFence fence = make_fence();
    submit(record([&](VkCommandBuffer commands) {
        vkCmdWaitEvents(commands, 1, &go, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, nullptr, 0,
                        nullptr, 0, nullptr);
        vkCmdFillBuffer(commands, buffer.handle, 0, 8, 1);
        barrier(commands);
    }));
    submit(record([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer.handle, 4, 4, 2); }), fence);
    EXPECT_EQ(vkWaitForFences(device, 1, &fence, VK_TRUE, 1'000'000), VK_TIMEOUT);
    EXPECT_EQ(buffer.contents(), (Words{0, 0}));
    const std::jthread host([&] { vkSetEvent(device, go); });
    check(vkQueueWaitIdle(queue));
    EXPECT_EQ(vkGetFenceStatus(device, fence), VK_SUCCESS);
    EXPECT_EQ(buffer.contents(), (Words{1, 2}));
}

TEST_F(Objects, CommandsSetAndResetEvents) {
    VkEvent event = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    constexpr VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    run([&](VkCommandBuffer commands) {
        vkCmdSetEvent(commands, event, stage);
        vkCmdWaitEvents(commands, 1, &event, stage, stage, 0, nullptr, 0, nullptr, 0, nullptr);
    });
    EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_SET);
    run([&](VkCommandBuffer commands) { vkCmdResetEvent(commands, event, stage); });
    EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_RESET);
}

TEST_F(Objects, Timestamps) {
    VkQueryPool pool = make(
        vkCreateQueryPool, vkDestroyQueryPool,
        {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3});
    const HostBuffer copy = make_buffer(Words(2));
    run([&](VkCommandBuffer commands) {
        vkCmdResetQueryPool(commands, pool, 0, 3);
        for (const uint32_t query : {0, 1})
            vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
        vkCmdCopyQueryPoolResults(commands, pool, 0, 2, copy.handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    });
    std::array<uint64_t, 6> results{0, 0, 0, 0, 9, 9};
    EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 3, sizeof results, results.data(), 16,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
              VK_NOT_READY);
    EXPECT_GT(results[0], 0U);
    EXPECT_LE(results[0], results[2]);
    EXPECT_EQ(results, (std::array<uint64_t, 6>{results[0], 1, results[2], 1, 9, 0}));
    EXPECT_EQ(copy.contents(), (Words{static_cast<uint32_t>(results[0]), static_cast<uint32_t>(results[2])}));
}

}  // namespace
}  // namespace heddle::test
