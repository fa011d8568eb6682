#include "drivers/vulkan/query_pool.h"

#include <chrono>

#include "drivers/vulkan/device.h"
#include "drivers/vulkan/memory.h"

namespace heddle::vulkan {
namespace {

using Queries = std::span<std::atomic<uint64_t>>;

Queries queries_of(QueryPool& pool, uint32_t first, uint32_t count) { return slice(Queries(pool.times), first, count); }

void reset(Queries queries) {
    for (std::atomic<uint64_t>& time : queries) time = 0;
}

VkResult write_results(Queries queries, Bytes target, VkDeviceSize stride, VkQueryResultFlags flags) {
    const size_t width = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    const auto write = [&](size_t offset, uint64_t value) {
        copy_common<std::byte>(std::as_bytes(std::span(&value, 1)), slice(target, offset, width));
    };
    VkResult result = VK_SUCCESS;
    for (const uint64_t time : queries) {
        if (time != 0)
            write(0, time);
        else
            result = VK_NOT_READY;
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) write(width, time != 0);
        target = slice(target, stride);
    }
    return result;
}

}  // namespace

VkResult get_query_pool_results(Device& device, QueryPool& pool, uint32_t first, uint32_t count, Bytes data,
                                VkDeviceSize stride, VkQueryResultFlags flags) {
    const Queries queries = queries_of(pool, first, count);
    const auto available = [&] { return std::ranges::none_of(queries, [](uint64_t time) { return time == 0; }); };
    if (device.queue.wait(flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0, available) == VK_ERROR_DEVICE_LOST)
        return VK_ERROR_DEVICE_LOST;
    return write_results(queries, data, stride, flags);
}

void cmd_reset_query_pool(CommandBuffer& buffer, QueryPool& pool, uint32_t first, uint32_t count) {
    buffer.record([queries = queries_of(pool, first, count)](RunState&) { reset(queries); });
}

void reset_query_pool(Device&, QueryPool& pool, uint32_t first, uint32_t count) {
    reset(queries_of(pool, first, count));
}

void cmd_write_timestamp2(CommandBuffer& buffer, VkPipelineStageFlags2, QueryPool& pool, uint32_t query) {
    buffer.record([time = &pool.times.at(query)](RunState&) {
        *time = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    });
}

void cmd_write_timestamp(CommandBuffer& buffer, VkPipelineStageFlagBits stage, QueryPool& pool, uint32_t query) {
    cmd_write_timestamp2(buffer, stage, pool, query);
}

// Earlier commands have ended, so there is never anything to wait for.
void cmd_copy_query_pool_results(CommandBuffer& buffer, QueryPool& pool, uint32_t first, uint32_t count, Buffer& target,
                                 VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    buffer.record([queries = queries_of(pool, first, count), bytes = slice(target.bytes, offset), stride,
                   flags](RunState&) { write_results(queries, bytes, stride, flags); });
}

}  // namespace heddle::vulkan
