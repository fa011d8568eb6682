#include "drivers/vulkan/command_buffer.h"

namespace heddle::vulkan {

void* Arena::allocate(size_t size) {
    constexpr size_t block_size = 4096, alignment = alignof(std::max_align_t);
    size += -size % alignment;
    for (; current_ < blocks_.size() && size > blocks_[current_].size() - used_; ++current_) used_ = 0;
    if (current_ == blocks_.size()) blocks_.emplace_back(std::max(size, block_size));
    used_ += size;
    return blocks_[current_].data() + (used_ - size);
}

void CommandBuffer::reset(bool release_memory) {
    commands.clear();
    pushed.clear();
    arena.rewind();
    status = VK_SUCCESS;
    if (release_memory) {
        commands.shrink_to_fit();
        arena = {};
    }
}

VkResult allocate_command_buffers(Device&, const VkCommandBufferAllocateInfo& info,
                                  std::span<VkCommandBuffer> buffers) {
    from(info.commandPool)->allocate(buffers, [](size_t) { return std::make_unique<CommandBuffer>(); });
    return VK_SUCCESS;
}

void free_command_buffers(Device&, CommandPool& pool, std::span<const VkCommandBuffer> buffers) { pool.free(buffers); }

VkResult reset_command_pool(Device&, CommandPool& pool, VkCommandPoolResetFlags flags) {
    for (auto& [_, buffer] : pool.objects) buffer->reset(flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT);
    return VK_SUCCESS;
}

VkResult reset_command_buffer(CommandBuffer& buffer, VkCommandBufferResetFlags flags) {
    buffer.reset(flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT);
    return VK_SUCCESS;
}

VkResult begin_command_buffer(CommandBuffer& buffer, const VkCommandBufferBeginInfo&) {
    buffer.reset(false);
    buffer.record([](RunState& state) {  // what an earlier buffer bound may be gone
        state.pipeline = nullptr;
        state.sets = {};
    });
    return VK_SUCCESS;
}

VkResult end_command_buffer(CommandBuffer& buffer) { return buffer.status; }

// No state passes into or out of a secondary buffer, and resetting it invalidates the primary one, so its commands can
// simply be spliced in.
void cmd_execute_commands(CommandBuffer& buffer, std::span<const VkCommandBuffer> secondaries) {
    for (VkCommandBuffer secondary : secondaries) {
        const std::vector<Command>& commands = from(secondary)->commands;
        buffer.commands.insert(buffer.commands.end(), commands.begin(), commands.end());
    }
}

}  // namespace heddle::vulkan
