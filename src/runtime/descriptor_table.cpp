#include "runtime/descriptor_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "builtins/descriptor_table.h"
#include "ir/error.h"

namespace heddle {
namespace {

size_t first_word(size_t element) { return (sizeof(uint64_t) + (element * sizeof(lang::TableEntry))) / 4; }

template <class Choice>
uint32_t number_of(const Choice& choice, std::vector<Choice>& choices) {
    const size_t position = std::ranges::find(choices, choice) - choices.begin();
    if (position == choices.size()) choices.push_back(choice);
    return static_cast<uint32_t>(position + 1);
}

}  // namespace

ImageState append_record(const ImageView& view, std::vector<uint32_t>& words) {
    const uint32_t texel = view.format.bytes;
    if (view.levels.empty() || view.levels.size() > limits::image_levels)
        throw Error(fmt::format("an image needs from 1 to {} levels", limits::image_levels));
    words.insert(words.end(), {static_cast<uint32_t>(view.levels.size()), view.tags[0], view.tags[1]});
    for (const auto& [size, offset, row_pitch, slice_pitch] : view.levels) {
        if ((offset | row_pitch | slice_pitch) % texel != 0)
            throw Error("the offset and pitches of an image are not whole texels");
        words.insert(words.end(), {size[0], size[1], size[2], offset / texel, row_pitch / texel, slice_pitch / texel});
    }
    return {view.format, view.levels.size() > 1};
}

DescriptorTable::DescriptorTable(uint32_t count) : words_(first_word(size_t{count} + 1)) { words_[0] = count; }

void DescriptorTable::set(uint32_t element, const BufferRange& bytes, const ImageBinding& image) {
    ensure(element < words_[0], "an element is outside its table");
    lang::TableEntry entry{.address = reinterpret_cast<uintptr_t>(bytes.data), .bytes = bytes.usable_size()};
    if (image.view != nullptr && image.view->format.bytes != 0) {
        entry.record = static_cast<uint32_t>(words_.size());
        entry.image = number_of(append_record(*image.view, words_), choices_.images);
    }
    if (image.sampler != nullptr) entry.sampler = number_of(*image.sampler, choices_.samplers);
    std::memcpy(&words_[first_word(element)], &entry, sizeof entry);
}

}  // namespace heddle
