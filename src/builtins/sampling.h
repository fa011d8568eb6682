// Sampling an image through a sampler that is known.
#pragma once
#include "builtins/image.h"

namespace heddle::lang {

struct SamplePoint {
    std::array<Handle, 3> coordinates;  // f32 or i32; for a cube, a direction
    Handle layer;
    Float lod;
    TexelPlace offset;  // in texels
};

// One component of the colour. Integer formats, and integer coordinates, always take the nearest texel.
Handle sample(Image& image, const Sampler& sampler, const SamplePoint& point, unsigned component);

// One component of one of the four texels that a linear filter would mix in the first level. The corners go
// (0, 1), (1, 1), (1, 0), (0, 0).
Handle gather(Image& image, const Sampler& sampler, const SamplePoint& point, unsigned component, unsigned corner);

}  // namespace heddle::lang
