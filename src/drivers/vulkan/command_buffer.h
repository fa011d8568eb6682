// Command buffers. A recorded command is a closure that the queue calls.
#pragma once
#include <type_traits>
#include <vector>

#include "drivers/vulkan/blitter.h"
#include "drivers/vulkan/descriptors.h"
#include "drivers/vulkan/properties.h"
#include "ir/launch.h"

namespace heddle::vulkan {

struct BoundSet {
    const DescriptorSet* set = nullptr;
    std::span<const uint32_t> dynamic_offsets;
};

// What commands leave for later ones as they run.
struct RunState {
    const Pipeline* pipeline = nullptr;
    std::array<BoundSet, max_bound_sets> sets{};
    alignas(memory_alignment) std::array<std::byte, push_constant_bytes> push_constants{};
    // Of the current launch; here to keep their capacity.
    std::vector<BufferRange> buffers;
    std::vector<ImageBinding> images;
    Held held;
    Blitter blitter;
};

struct Command {
    bool (*run)(const void* closure, RunState& state);  // false if it waits for the host, and must be run again
    const void* closure;
};

// Memory that does not move, and that is used again after a rewind.
class Arena {
public:
    void* allocate(size_t size);
    void rewind() { current_ = used_ = 0; }

private:
    std::vector<std::vector<std::byte>> blocks_;
    size_t current_ = 0, used_ = 0;
};

struct CommandBuffer : Dispatchable {
    // Records a command that the queue calls until it returns true.
    template <class Closure>
    void record_wait(const Closure& closure) {
        const auto run = [](const void* kept, RunState& state) { return (*static_cast<const Closure*>(kept))(state); };
        commands.push_back({run, keep(std::span(&closure, 1)).data()});
    }

    template <class Closure>
    void record(const Closure& closure) {
        record_wait([closure](RunState& state) {
            closure(state);
            return true;
        });
    }

    // A copy that lasts until the buffer is reset.
    template <class T>
    std::span<const T> keep(std::span<const T> items) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignof(std::max_align_t));
        T* copy = static_cast<T*>(arena.allocate(items.size_bytes()));
        std::uninitialized_copy(items.begin(), items.end(), copy);
        return {copy, items.size()};
    }

    void reset(bool release_memory);

    std::vector<Command> commands;
    Arena arena;
    std::vector<std::unique_ptr<DescriptorSet>> pushed;  // the set as it stood after each push
    VkResult status = VK_SUCCESS;                        // a failure to record, for vkEndCommandBuffer to return
};

struct CommandPool : Pool<CommandBuffer> {
    explicit CommandPool(const VkCommandPoolCreateInfo&) {}
};

}  // namespace heddle::vulkan
