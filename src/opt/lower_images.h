// Images on a CPU: once formats and samplers are known, their operations expand into loads, stores and arithmetic.
#pragma once
#include "builtins/image.h"

namespace heddle {

// What a program is lowered for.
struct ImageKey {
    // Each has one choice, unless its slot holds a table of descriptors.
    std::vector<std::vector<ImageState>> images;  // for each memory that is an image, in order
    std::vector<std::vector<Sampler>> samplers;   // for each of Program::samplers

    bool operator==(const ImageKey&) const = default;
};

bool has_images(const Program& p);

// The program then reads the images' records (builtins/image.h), in the key's order, from one more slot.
void lower_images(Program& p, const ImageKey& key);

// For a listing, which has no launch: RGBA8 images of one level, and samplers as they are by default.
ImageKey typical_image_key(const Program& p);

}  // namespace heddle
