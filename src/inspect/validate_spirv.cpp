#include "inspect/validate_spirv.h"

#include <spirv-tools/libspirv.hpp>

#include "heddle/error.h"

namespace heddle {

void validate_spirv(std::span<const uint32_t> words, SpirvRules rules) {
    std::string complaint;
    spvtools::SpirvTools tools(rules == SpirvRules::vulkan ? SPV_ENV_VULKAN_1_3 : SPV_ENV_UNIVERSAL_1_6);
    tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && complaint.empty()) complaint = message;
    });
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    if (!tools.Validate(words.data(), words.size(), options)) {
        throw Error("invalid SPIR-V: " + complaint.substr(0, complaint.find_last_not_of('\n') + 1));
    }
}

}  // namespace heddle
