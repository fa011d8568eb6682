#include "runtime/bound_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/floating_point.h"
#include "ir/error.h"
#include "ir/slots.h"
#include "runtime/descriptor_table.h"
#include "runtime/print_buffer.h"

namespace heddle {
namespace {

constexpr size_t most_variants = 16;

const ImageBinding& bound_at(const Launch& launch, uint32_t slot) {
    if (slot >= launch.images.size()) throw Error(fmt::format("the launch has no image or sampler for slot {}", slot));
    return launch.images[slot];
}

}  // namespace

BoundKernel::BoundKernel(const Interface& interface, Program program, CompileOptions options)
    : name_(interface.name),
      options_(std::move(options)),
      program_(std::move(program)),
      reporter_(program_, interface, std::exchange(options_.checking, Checking::off)),
      prints_(lower_print(program_)) {
    if (!has_images(program_)) variant_for({});
}

ImageKey BoundKernel::describe_images(const Launch& launch, std::vector<uint32_t>& records) const {
    ImageKey key;
    for (const Memory& memory : program_.memories) {
        if (memory.shape == ImageShape::none) continue;
        const ImageBinding& bound = bound_at(launch, memory.slot);
        std::vector<ImageState>& states = key.images.emplace_back(1);
        if (bound.table != nullptr) states = bound.table->images;
        if (bound.view != nullptr && bound.view->format.bytes != 0) states = {append_record(*bound.view, records)};
        records.resize(key.images.size() * lang::image_record::words);
    }
    if (key.images.empty()) return key;
    for (const auto& [slot, fixed] : program_.samplers) {
        const ImageBinding bound = slot >= 0 ? bound_at(launch, slot) : ImageBinding{};
        key.samplers.push_back(bound.table != nullptr ? bound.table->samplers
                                                      : std::vector{bound.sampler != nullptr ? *bound.sampler : fixed});
    }
    return key;
}

std::shared_ptr<const Kernel> BoundKernel::variant_for(ImageKey key) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(variants_, key, &Variant::key);
    if (found == variants_.end()) {
        const DefaultFloatingPoint scope;
        Module module{{.name = name_}, program_};
        lower_images(module.program, key);
        auto kernel = std::make_shared<const Kernel>(std::move(module), options_);
        if (variants_.size() == most_variants) variants_.pop_back();
        found = variants_.insert(variants_.end(), {std::move(key), std::move(kernel)});
    }
    std::rotate(variants_.begin(), found, found + 1);
    return variants_.front().kernel;
}

std::shared_ptr<const Kernel> BoundKernel::latest() const {
    const std::scoped_lock lock(mutex_);
    return variants_.empty() ? nullptr : variants_.front().kernel;
}

void BoundKernel::launch(Launch launch) {
    std::vector<BufferRange> buffers(launch.buffers.begin(), launch.buffers.begin() + reporter_.slot());
    std::vector<Finding> findings(reporter_.sites());
    if (!findings.empty()) buffers.push_back({findings.data(), findings.size() * sizeof(Finding)});
    std::optional<PrintBuffer> printed;
    if (count_slots(program_) > prints_.slot) buffers.push_back(printed.emplace(launch.print_bytes).range());
    std::vector<uint32_t> records;
    const std::shared_ptr<const Kernel> kernel = variant_for(describe_images(launch, records));
    buffers.push_back({records.data(), 4 * records.size()});
    launch.buffers = buffers;
    kernel->launch(launch);
    if (printed) printed->flush(prints_, launch.printed);
    reporter_.report(findings, launch);
}

}  // namespace heddle
