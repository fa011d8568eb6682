// Runs submitted work. Once its vectors have grown, a submission allocates nothing and makes no system call.
#include <chrono>

#include "drivers/vulkan/device.h"

namespace heddle::vulkan {

void Queue::add(const VkSubmitInfo& info) {
    const auto* values =
        find_in_chain<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    for (uint32_t i = 0; values && i < std::min(info.waitSemaphoreCount, values->waitSemaphoreValueCount); ++i) {
        Semaphore* semaphore = from(info.pWaitSemaphores[i]);
        if (semaphore->is_timeline)
            backlog_.push_back({.awaited = semaphore, .value = values->pWaitSemaphoreValues[i]});
    }
    for (VkCommandBuffer buffer : std::span(info.pCommandBuffers, info.commandBufferCount))
        backlog_.push_back({.commands = from(buffer)->commands});
    for (uint32_t i = 0; values && i < std::min(info.signalSemaphoreCount, values->signalSemaphoreValueCount); ++i)
        backlog_.push_back({.signalled = from(info.pSignalSemaphores[i]), .value = values->pSignalSemaphoreValues[i]});
}

void Queue::add(const VkSubmitInfo2& info) {
    for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
        if (from(wait.semaphore)->is_timeline)
            backlog_.push_back({.awaited = from(wait.semaphore), .value = wait.value});
    for (const auto& buffer : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
        backlog_.push_back({.commands = from(buffer.commandBuffer)->commands});
    for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
        backlog_.push_back({.signalled = from(signal.semaphore), .value = signal.value});
}

template <class Info>
VkResult Queue::submit(std::span<const Info> submits, Fence* fence) {
    const std::scoped_lock lock(running_);
    if (lost_) return VK_ERROR_DEVICE_LOST;
    const size_t earlier = backlog_.size();
    try {
        for (const Info& info : submits) add(info);
        if (fence) backlog_.push_back({.fence = fence});
    } catch (...) {  // a submission that fails must have no effect
        backlog_.resize(earlier);
        throw;
    }
    run_backlog();
    return lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

void Queue::resume() {
    const std::scoped_lock lock(running_);
    run_backlog();
}

void Queue::run_backlog() {
    try {
        auto next = backlog_.begin();
        while (next != backlog_.end() && run(*next)) ++next;
        backlog_.erase(backlog_.begin(), next);
    } catch (...) {  // some of the work has run, and cannot be taken back
        if (report_exception("vkQueueSubmit") == VK_ERROR_OUT_OF_HOST_MEMORY) report("vkQueueSubmit", "out of memory");
        state_.held.clear();
        backlog_.clear();
        lost_ = true;
    }
    idle_ = backlog_.empty();
    wake_waiters();
}

bool Queue::run(Work& work) {
    if (work.awaited) return work.awaited->value >= work.value;
    for (; !work.commands.empty(); work.commands = work.commands.subspan(1)) {
        const Command& command = work.commands.front();
        if (!command.run(command.closure, state_)) return false;
    }
    if (work.fence) work.fence->signalled = true;
    if (work.signalled) work.signalled->value = work.value;
    if (work.fence || work.signalled) wake_waiters();
    return true;
}

void Queue::wake_waiters() {
    const std::scoped_lock lock(waiting_);
    progress_.notify_all();
}

VkResult Queue::wait(uint64_t timeout, const std::function<bool()>& done) {
    const auto over = [&] { return lost_ || done(); };
    bool finished = over();
    if (!finished && timeout != 0) {
        constexpr uint64_t longest = INT64_MAX / 2;  // over a century, and the deadline cannot overflow
        std::unique_lock lock(waiting_);
        finished = progress_.wait_for(lock, std::chrono::nanoseconds(std::min(timeout, longest)), over);
    }
    if (lost_) return VK_ERROR_DEVICE_LOST;
    return finished ? VK_SUCCESS : VK_TIMEOUT;
}

VkResult Queue::wait_idle() {
    return wait(UINT64_MAX, [this] { return idle_.load(); });
}

VkResult queue_submit(Queue& queue, std::span<const VkSubmitInfo> submits, Fence* fence) {
    return queue.submit(submits, fence);
}

VkResult queue_submit2(Queue& queue, std::span<const VkSubmitInfo2> submits, Fence* fence) {
    return queue.submit(submits, fence);
}

VkResult queue_wait_idle(Queue& queue) { return queue.wait_idle(); }

}  // namespace heddle::vulkan
