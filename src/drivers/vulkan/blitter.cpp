// After "Image Copies with Scaling" in the Vulkan specification.
#include "drivers/vulkan/blitter.h"

#include "lang/value.h"
#include "runtime/settings.h"

namespace heddle::vulkan {
namespace {

// The target's texel `first + i` takes the source at `start + (i + 0.5) * step`.
struct Axis {
    uint32_t first;
    float start, step;
};

Module blit_program(bool is_volume, Type component) {
    Builder b;
    const MemoryId source = b.add_memory({.slot = 0, .shape = is_volume ? ImageShape::volume : ImageShape::plane});
    const MemoryId target = b.add_memory({.slot = 1, .shape = ImageShape::volume});
    const MemoryId axes = b.add_memory({.space = Space::constants, .size = 3 * sizeof(Axis)});
    const Value zero = b.i32(0), no_float = b.floating(Type::f32, 0);
    std::vector<Value> point{0, 0, 0, no_float, no_float, zero, zero, zero}, texel{0, 0, 0, zero};
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const auto field = [&](Type type, size_t offset) {
            return b.load(type, {.memory = axes, .offset = static_cast<uint32_t>((axis * sizeof(Axis)) + offset)});
        };
        const lang::Int id(b, b.id(Op::global_id, axis));
        const lang::Float start(b, field(Type::f32, offsetof(Axis, start)));
        const lang::Float step(b, field(Type::f32, offsetof(Axis, step)));
        point[axis] = fma(to_float(id, Type::f32) + 0.5, step, start).value;
        texel[axis] = b.op(Op::add, id.value, field(Type::i32, offsetof(Axis, first)));
    }
    if (!is_volume) point[3] = floor(lang::Float(b, point[2])).value;
    const uint32_t sampler = b.add_sampler({.slot = 0});
    for (uint32_t i = 0; i < 4; ++i) {
        texel.push_back(b.append({.op = Op::image_sample,
                                  .type = component,
                                  .memory = source,
                                  .args = {b.chain(point)},
                                  .imm = Inst::pair(i, sampler)}));
    }
    b.append({.op = Op::image_store, .memory = target, .args = {b.chain(texel)}});
    return {{.name = "blit"}, b.finish()};
}

heddle::ImageView level_of(const BlitSide& side) {
    const heddle::ImageView& whole = side.image->layout.view;
    return {whole.format, {whole.levels[side.level]}};
}

BufferRange bytes_of(const BlitSide& side) { return {side.image->bytes.data(), side.image->bytes.size()}; }

}  // namespace

void Blitter::run(const BlitSide& from, const BlitSide& to, bool is_linear) {
    std::array<Axis, 3> axes{};
    Extent size{};
    for (unsigned axis = 0; axis < 3; ++axis) {
        const unsigned low = to.corners[0][axis] <= to.corners[1][axis] ? 0 : 1;
        size[axis] = to.corners[1 - low][axis] - to.corners[low][axis];
        if (size[axis] == 0) return;
        const auto start = static_cast<float>(from.corners[low][axis]);
        const auto end = static_cast<float>(from.corners[1 - low][axis]);
        axes[axis] = {to.corners[low][axis], start, (end - start) / static_cast<float>(size[axis])};
    }
    const heddle::ImageView source = level_of(from), target = level_of(to);
    const bool is_volume = from.image->is_volume, is_integer = source.format.is_integer();
    std::optional<Kernel>& kernel = kernels_.at((is_volume ? 2 : 0) + (is_integer ? 1 : 0));
    if (!kernel) kernel.emplace(blit_program(is_volume, is_integer ? Type::i32 : Type::f32), settings().compile);
    const Filter filter = is_linear ? Filter::linear : Filter::nearest;
    const heddle::Sampler sampler{.magnify = filter, .minify = filter};
    const std::array buffers{bytes_of(from), bytes_of(to)};
    const std::array<ImageBinding, 2> images{{{&source, &sampler}, {&target}}};
    kernel->launch({.groups = size, .buffers = buffers, .constants = std::as_bytes(std::span(axes)), .images = images});
}

}  // namespace heddle::vulkan
