#include "drivers/vulkan/private_data.h"

#include "drivers/vulkan/device.h"
#include "support/unique_number.h"

namespace heddle::vulkan {

PrivateDataSlot::PrivateDataSlot(const VkPrivateDataSlotCreateInfo&) : number(unique_number()) {}

void PrivateData::set(uint64_t object, const PrivateDataSlot& slot, uint64_t value) {
    const std::scoped_lock lock(mutex_);
    is_used_ = true;
    values_[object][slot.number] = value;
}

uint64_t PrivateData::get(uint64_t object, const PrivateDataSlot& slot) {
    const std::scoped_lock lock(mutex_);
    const auto of_object = values_.find(object);
    if (of_object == values_.end()) return 0;
    const auto found = of_object->second.find(slot.number);
    return found != of_object->second.end() ? found->second : 0;
}

VkResult set_private_data(Device& device, VkObjectType, uint64_t object, PrivateDataSlot& slot, uint64_t value) {
    device.private_data.set(object, slot, value);
    return VK_SUCCESS;
}

void get_private_data(Device& device, VkObjectType, uint64_t object, PrivateDataSlot& slot, uint64_t& value) {
    value = device.private_data.get(object, slot);
}

}  // namespace heddle::vulkan
