// Makes the tables that builtins/descriptor_table.h describes.
#pragma once
#include <span>

#include "ir/launch.h"

namespace heddle {

class DescriptorTable {
public:
    explicit DescriptorTable(uint32_t count);  // of entries, which start empty

    // Each entry is set at most once. The table keeps nothing of the view and the sampler.
    void set(uint32_t element, const BufferRange& bytes, const ImageBinding& image);

    BufferRange bytes() const { return {const_cast<uint32_t*>(words_.data()), 4 * words_.size()}; }
    ImageBinding images() const { return {.table = &choices_}; }

private:
    std::vector<uint32_t> words_;
    ImageChoices choices_;
};

// Appends the words of an image's record, up to its last level, and gives the rest of what a kernel needs to know.
ImageState append_record(const ImageView& view, std::vector<uint32_t>& words);

}  // namespace heddle
