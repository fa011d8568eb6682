// The device, its one queue, and the objects that synchronise with it.
#pragma once
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/private_data.h"
#include "drivers/vulkan/tables.h"

namespace heddle::vulkan {

struct Fence {
    explicit Fence(const VkFenceCreateInfo& info) : signalled(info.flags & VK_FENCE_CREATE_SIGNALED_BIT) {}

    std::atomic<bool> signalled;
};

struct Event {
    explicit Event(const VkEventCreateInfo&) {}

    std::atomic<bool> signalled = false;
};

// A binary semaphore's signal is submitted before its wait, and the one queue runs in order: it has nothing to keep.
struct Semaphore {
    explicit Semaphore(const VkSemaphoreCreateInfo& info);

    bool is_timeline = false;
    std::atomic<uint64_t> value = 0;
};

// The queue has no thread. Work runs, in order, on the thread that submits it. If a command waits for the host, it and
// all later work stay in the backlog, and the thread whose call ends the wait runs them.
struct Queue : Dispatchable {
    template <class Info>
    VkResult submit(std::span<const Info> submits, Fence* fence);
    void resume();

    // Blocks until `done`, which only running work can make true. The timeout is in nanoseconds.
    VkResult wait(uint64_t timeout, const std::function<bool()>& done);
    VkResult wait_idle();
    bool lost() const { return lost_; }

private:
    struct Work {
        std::span<const Command> commands;  // those still to run
        Fence* fence = nullptr;
        Semaphore* awaited = nullptr;
        Semaphore* signalled = nullptr;
        uint64_t value = 0;  // of either semaphore
    };
    void add(const VkSubmitInfo& info);
    void add(const VkSubmitInfo2& info);
    void run_backlog();
    bool run(Work& work);
    void wake_waiters();

    std::mutex running_;  // guards backlog_ and state_
    std::vector<Work> backlog_;
    RunState state_;
    std::atomic<bool> idle_ = true, lost_ = false;

    std::mutex waiting_;  // apart from running_, so that a wait can time out while a kernel runs
    std::condition_variable progress_;
};

struct Device : Dispatchable {
    explicit Device(const VkDeviceCreateInfo& info);

    ExtensionSet extensions;
    Queue queue;
    PrivateData private_data;
};

}  // namespace heddle::vulkan
