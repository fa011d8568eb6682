#include "runtime/bound_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/floating_point.h"
#include "ir/error.h"
#include "ir/slots.h"
#include "runtime/print_buffer.h"

namespace heddle {
namespace {

constexpr size_t most_variants = 16;

const ImageBinding& bound_at(const Launch& launch, uint32_t slot) {
    if (slot >= launch.images.size()) throw Error(fmt::format("the launch has no image or sampler for slot {}", slot));
    return launch.images[slot];
}

void write_record(const ImageView& view, uint32_t slot, uint32_t* record) {
    const uint32_t texel = view.format.bytes;
    if (view.levels.empty() || view.levels.size() > limits::image_levels)
        throw Error(fmt::format("the image in slot {} needs from 1 to {} levels", slot, limits::image_levels));
    record =
        std::ranges::copy(std::array{static_cast<uint32_t>(view.levels.size()), view.tags[0], view.tags[1]}, record)
            .out;
    for (const auto& [size, offset, row_pitch, slice_pitch] : view.levels) {
        if ((offset | row_pitch | slice_pitch) % texel != 0)
            throw Error(fmt::format("the offset and pitches of the image in slot {} are not whole texels", slot));
        record = std::ranges::copy(size, record).out;
        record = std::ranges::copy(std::array{offset / texel, row_pitch / texel, slice_pitch / texel}, record).out;
    }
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
        const ImageView* view = bound_at(launch, memory.slot).view;
        lang::ImageState& state = key.images.emplace_back();
        records.resize(records.size() + lang::image_record::words);
        if (view == nullptr || view->format.bytes == 0) continue;
        state = {view->format, view->levels.size() > 1};
        write_record(*view, memory.slot, &records[records.size() - lang::image_record::words]);
    }
    if (key.images.empty()) return key;
    for (const auto& [slot, fixed] : program_.samplers) {
        const Sampler* bound = slot >= 0 ? bound_at(launch, slot).sampler : nullptr;
        key.samplers.push_back(bound != nullptr ? *bound : fixed);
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
