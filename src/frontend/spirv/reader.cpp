// Checks that a module is one that Heddle can run, and picks its entry point.
#include "frontend/spirv/reader.h"

#include <algorithm>

#include "frontend/spirv/describe_kernels.h"
#include "ir/error.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using spv::Capability;

constexpr Capability capabilities[] = {
    Capability::Matrix,
    Capability::Shader,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Float16,
    Capability::Float64,
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::Int64Atomics,
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat64AddEXT,
    Capability::AtomicFloat32MinMaxEXT,
    Capability::AtomicFloat64MinMaxEXT,
    Capability::DotProduct,
    Capability::DotProductInputAll,
    Capability::DotProductInput4x8Bit,
    Capability::DotProductInput4x8BitPacked,
    Capability::DenormPreserve,
    Capability::SignedZeroInfNanPreserve,
    Capability::RoundingModeRTE,
    Capability::VulkanMemoryModel,
    Capability::VulkanMemoryModelDeviceScope,
    Capability::VariablePointers,
    Capability::VariablePointersStorageBuffer,
    Capability::PhysicalStorageBufferAddresses,
    Capability::UniformBufferArrayDynamicIndexing,
    Capability::StorageBufferArrayDynamicIndexing,
    Capability::ShaderNonUniform,
    Capability::RuntimeDescriptorArray,
    Capability::UniformBufferArrayNonUniformIndexing,
    Capability::StorageBufferArrayNonUniformIndexing,
    Capability::GroupNonUniform,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformClustered,
    Capability::GroupNonUniformQuad,
    Capability::GroupNonUniformRotateKHR,
    Capability::ShaderClockKHR,
    Capability::Sampled1D,
    Capability::Image1D,
    Capability::SampledBuffer,
    Capability::ImageBuffer,
    Capability::SampledCubeArray,
    Capability::ImageCubeArray,
    Capability::ImageQuery,
    Capability::ImageGatherExtended,
    Capability::StorageImageExtendedFormats,
    Capability::StorageImageReadWithoutFormat,
    Capability::StorageImageWriteWithoutFormat,
    Capability::SampledImageArrayDynamicIndexing,
    Capability::StorageImageArrayDynamicIndexing,
    Capability::UniformTexelBufferArrayDynamicIndexing,
    Capability::StorageTexelBufferArrayDynamicIndexing,
    Capability::SampledImageArrayNonUniformIndexing,
    Capability::StorageImageArrayNonUniformIndexing,
    Capability::UniformTexelBufferArrayNonUniformIndexing,
    Capability::StorageTexelBufferArrayNonUniformIndexing,
    Capability::DeviceGroup,
    Capability::DerivativeControl,
    Capability::ComputeDerivativeGroupLinearNV,
};

constexpr Capability opencl_capabilities[] = {
    Capability::Kernel,         Capability::Addresses,      Capability::Linkage,          Capability::Vector16,
    Capability::Float16Buffer,  Capability::GenericPointer, Capability::Groups,           Capability::ImageBasic,
    Capability::ImageReadWrite, Capability::LiteralSampler, Capability::SubgroupDispatch,
};

// Capabilities and entry points come before all types.
std::vector<EntryPoint> read_preamble(Binary& binary, spv::ExecutionModel model) {
    std::vector<EntryPoint> found;
    for (uint32_t at = Binary::first; at < binary.first_function();) {
        const Instruction inst = binary.visit(at);
        at = inst.next;
        if (inst.op == OpCapability && std::ranges::count(capabilities, inst.as<Capability>(0)) == 0 &&
            (model != spv::ExecutionModel::Kernel ||
             std::ranges::count(opencl_capabilities, inst.as<Capability>(0)) == 0)) {
            binary.leave();
            unsupported("the capability " + name_of(inst.as<Capability>(0)));
        }
        if (inst.op == OpEntryPoint && inst.as<spv::ExecutionModel>(0) == model) {
            check(inst[1] != 0, "an entry point has no function");
            found.push_back({inst[1], inst.text(2)});
        }
        if (inst.op >= OpTypeVoid && inst.op <= OpTypeForwardPointer) break;
    }
    binary.leave();
    check(found.empty() || binary.is_opencl() == (model == spv::ExecutionModel::Kernel),
          "the addressing model does not suit the entry points");
    return found;
}

EntryPoint pick_entry_point(Binary& binary, spv::ExecutionModel model, std::string_view wanted) {
    for (const EntryPoint& entry_point : read_preamble(binary, model)) {
        if (wanted.empty() || wanted == entry_point.name) return entry_point;
    }
    throw Error("the module has no " +
                std::string(model == spv::ExecutionModel::Kernel ? "kernel" : "compute entry point") +
                (wanted.empty() ? "" : " named '" + std::string(wanted) + "'"));
}

template <class Read>
auto naming_the_place(Words words, const Read& read) {
    Binary binary(words);
    try {
        binary.index();
        return read(binary);
    } catch (const Error& error) {
        throw Error(error.what() + binary.place());
    }
}

}  // namespace

Module read(Words words, const ReadOptions& options) {
    return naming_the_place(words, [&](Binary& binary) {
        return Translator(binary, pick_entry_point(binary, spv::ExecutionModel::GLCompute, options.entry_point),
                          options)
            .run();
    });
}

std::vector<KernelInfo> list_kernels(Words words) {
    return naming_the_place(words, [](Binary& binary) {
        const std::vector<EntryPoint> entry_points = read_preamble(binary, spv::ExecutionModel::Kernel);
        const ReadOptions options;
        Translator translator(binary, {}, options);
        translator.declare_module();
        return describe_kernels(binary, translator.types(), entry_points);
    });
}

Variables make_variables(Words words, const std::vector<Specialisation>& specialisations) {
    return naming_the_place(words, [&](Binary& binary) {
        const ReadOptions options{.specialisations = specialisations};
        Translator translator(binary, {}, options);
        translator.declare_module();
        return translator.make_variables();
    });
}

Module read_kernel(Words words, const KernelOptions& options) {
    return naming_the_place(words, [&](Binary& binary) {
        const EntryPoint entry_point = pick_entry_point(binary, spv::ExecutionModel::Kernel, options.name);
        const ReadOptions read_options{.specialisations = options.specialisations};
        Translator translator(binary, entry_point, read_options);
        translator.declare_module();
        return translator.run_kernel(describe_kernels(binary, translator.types(), {&entry_point, 1})[0], options);
    });
}

std::vector<SpecConstant> spec_constants(Words words) {
    return naming_the_place(words, [](Binary& binary) {
        std::vector<SpecConstant> constants;
        for (uint32_t at = Binary::first; at < binary.first_function();) {
            const Instruction inst = binary.visit(at);
            at = inst.next;
            const Decorations& decorations = binary.decorations(inst.result);
            if (inst.op < OpSpecConstantTrue || inst.op > OpSpecConstant || !decorations.has(Decorations::spec_id))
                continue;
            const Instruction type = binary.definition(inst.type);
            constants.push_back({std::string(decorations.name), decorations[Decorations::spec_id], scalar_type(type),
                                 type.op == OpTypeInt && type[1] != 0});
        }
        return constants;
    });
}

}  // namespace heddle::spirv
