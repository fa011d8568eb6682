#include "targets/spirv/survey.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>

namespace heddle::spirv {
namespace {

using enum spv::Op;

// None of these changes the meaning of control flow, of local variables or of scalar arithmetic.
constexpr std::string_view known_extensions[] = {
    "SPV_KHR_8bit_storage",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_float_controls",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_shader_clock",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_subgroup_vote",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_workgroup_memory_explicit_layout",
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_physical_storage_buffer",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_EXT_shader_image_int64",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_NV_compute_shader_derivatives",
};

// Only the grammar tells an instruction's ids from its literals. Gives nothing if the module does not follow it.
std::vector<bool> find_ids(Words words) {
    std::vector<bool> is_id(Binary::first);
    is_id.reserve(words.size());
    const auto note = [](void* flags, const spv_parsed_instruction_t* inst) {
        auto& ids = *static_cast<std::vector<bool>*>(flags);
        const size_t start = ids.size();
        ids.resize(start + inst->num_words);
        for (const spv_parsed_operand_t& operand : std::span(inst->operands, inst->num_operands)) {
            ids[start + operand.offset] = operand.type == SPV_OPERAND_TYPE_ID ||
                                          operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
                                          operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
        }
        return SPV_SUCCESS;
    };
    const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(spvContextCreate(SPV_ENV_VULKAN_1_3),
                                                                        spvContextDestroy);
    if (spvBinaryParse(context.get(), &is_id, words.data(), words.size(), nullptr, note, nullptr) != SPV_SUCCESS)
        is_id.clear();
    return is_id;
}

}  // namespace

Survey survey(Binary& binary, Words words) {
    Survey found{.entry_points = {}, .is_id = find_ids(words), .words = words.data()};
    check(!found.is_id.empty(), "an instruction does not follow the grammar");
    for (uint32_t at = Binary::first; at < words.size();) {
        const Instruction inst = binary.visit(at);
        at = inst.next;
        if (inst.op == OpLoopMerge) {
            found.hints |= inst[2] & loop_hints;
        } else if (inst.op == OpEntryPoint) {
            if (std::ranges::count(found.entry_points, inst[1], &EntryPoint::function) == 0)
                found.entry_points.push_back({inst[1], inst.text(2)});
        } else if (inst.op == OpDecorate || inst.op == OpMemberDecorate) {
            const auto kind = inst.as<spv::Decoration>(inst.op == OpDecorate ? 1 : 2);
            found.has_volatile |= kind == spv::Decoration::Volatile;
            found.has_coherent |= kind == spv::Decoration::Volatile || kind == spv::Decoration::Coherent;
        } else if (inst.op == OpMemoryModel) {
            found.has_coherent |= inst.as<spv::MemoryModel>(1) == spv::MemoryModel::Vulkan;
        }
    }
    binary.leave();
    return found;
}

bool follows_grammar(Words words) { return !find_ids(words).empty(); }

std::optional<Obstacle> find_obstacle(Binary& binary) {
    std::optional<Obstacle> found;
    for (uint32_t at = Binary::first; at < binary.first_function() && !found;) {
        const Instruction inst = binary.visit(at);
        at = inst.next;
        if (inst.op == OpExtension && std::ranges::count(known_extensions, inst.text(0)) == 0) {
            found = {"the extension " + std::string(inst.text(0)) + " is not supported", true};
        } else if (inst.op == OpEntryPoint && inst.as<spv::ExecutionModel>(0) != spv::ExecutionModel::GLCompute) {
            found = {"the entry point '" + std::string(inst.text(2)) + "' is not a Vulkan compute shader"};
        }
    }
    binary.leave();
    return found;
}

}  // namespace heddle::spirv
