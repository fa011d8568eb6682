#include "drivers/vulkan/device.h"

#include "drivers/vulkan/instance.h"
#include "runtime/workers.h"

namespace heddle::vulkan {

Device::Device(const VkDeviceCreateInfo& info)
    : extensions(find_extensions(device_extensions, {info.ppEnabledExtensionNames, info.enabledExtensionCount})) {
    check_features(info);
    start_workers();
}

void get_device_queue(Device& device, uint32_t, uint32_t, VkQueue& queue) { queue = handle(&device.queue); }

void get_device_queue2(Device& device, const VkDeviceQueueInfo2& info, VkQueue& queue) {
    queue = info.flags == 0 ? handle(&device.queue) : VK_NULL_HANDLE;
}

VkResult device_wait_idle(Device& device) { return device.queue.wait_idle(); }

VkResult reset_fences(Device&, std::span<const VkFence> fences) {
    for (VkFence fence : fences) from(fence)->signalled = false;
    return VK_SUCCESS;
}

VkResult get_fence_status(Device& device, Fence& fence) {
    if (device.queue.lost()) return VK_ERROR_DEVICE_LOST;
    return fence.signalled ? VK_SUCCESS : VK_NOT_READY;
}

VkResult wait_for_fences(Device& device, std::span<const VkFence> fences, VkBool32 all, uint64_t timeout) {
    const auto signalled = [](VkFence fence) { return from(fence)->signalled.load(); };
    const auto done = [&] {
        return all ? std::ranges::all_of(fences, signalled) : std::ranges::any_of(fences, signalled);
    };
    return device.queue.wait(timeout, std::cref(done));
}

Semaphore::Semaphore(const VkSemaphoreCreateInfo& info) {
    if (const auto* kind =
            find_in_chain<VkSemaphoreTypeCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO)) {
        is_timeline = kind->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
        value = kind->initialValue;
    }
}

VkResult get_semaphore_counter_value(Device& device, Semaphore& semaphore, uint64_t& value) {
    value = semaphore.value;
    return device.queue.lost() ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult wait_semaphores(Device& device, const VkSemaphoreWaitInfo& info, uint64_t timeout) {
    const auto done = [&] {
        uint32_t reached = 0;
        for (uint32_t i = 0; i < info.semaphoreCount; ++i)
            reached += from(info.pSemaphores[i])->value >= info.pValues[i] ? 1 : 0;
        return reached >= (info.flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info.semaphoreCount);
    };
    return device.queue.wait(timeout, std::cref(done));
}

VkResult signal_semaphore(Device& device, const VkSemaphoreSignalInfo& info) {
    from(info.semaphore)->value = info.value;
    device.queue.resume();
    return VK_SUCCESS;
}

VkResult get_event_status(Device&, Event& event) { return event.signalled ? VK_EVENT_SET : VK_EVENT_RESET; }

VkResult set_event(Device& device, Event& event) {
    event.signalled = true;
    device.queue.resume();
    return VK_SUCCESS;
}

VkResult reset_event(Device&, Event& event) {
    event.signalled = false;
    return VK_SUCCESS;
}

void cmd_set_event(CommandBuffer& buffer, Event& event, VkPipelineStageFlags) {
    buffer.record([event = &event](RunState&) { event->signalled = true; });
}

void cmd_reset_event(CommandBuffer& buffer, Event& event, VkPipelineStageFlags) {
    buffer.record([event = &event](RunState&) { event->signalled = false; });
}

void cmd_wait_events2(CommandBuffer& buffer, std::span<const VkEvent> events, std::span<const VkDependencyInfo>) {
    for (VkEvent event : events) buffer.record_wait([event](RunState&) { return from(event)->signalled.load(); });
}

// Stages and barriers mean nothing here, so the two generations of these commands do the same.
void cmd_set_event2(CommandBuffer& buffer, Event& event, const VkDependencyInfo&) { cmd_set_event(buffer, event, 0); }

void cmd_reset_event2(CommandBuffer& buffer, Event& event, VkPipelineStageFlags2) { cmd_reset_event(buffer, event, 0); }

void cmd_wait_events(CommandBuffer& buffer, std::span<const VkEvent> events, VkPipelineStageFlags, VkPipelineStageFlags,
                     std::span<const VkMemoryBarrier>, std::span<const VkBufferMemoryBarrier>,
                     std::span<const VkImageMemoryBarrier>) {
    cmd_wait_events2(buffer, events, {});
}

}  // namespace heddle::vulkan
