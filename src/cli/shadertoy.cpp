#include "cli/shadertoy.h"

#include "ir/error.h"

namespace heddle::cli {
namespace {

constexpr std::string_view prologue = R"(#version 450
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 256) in;
layout(derivative_group_linearNV) in;
layout(binding = 0) restrict writeonly buffer HeddleImage { uint heddle_pixels[]; };
layout(push_constant) uniform HeddleInputs {
    vec3 iResolution;
    float iTime;
    vec4 iMouse;
    vec4 iDate;
    float iTimeDelta;
    float iFrameRate;
    int iFrame;
};
#define HW_PERFORMANCE 1

// Work-items cover the tile in Z order, so that four of them are a quad and any gang is compact on screen.
uvec2 heddle_pixel() {
    uvec2 bits = uvec2(gl_LocalInvocationIndex, gl_LocalInvocationIndex >> 1) & 0x55u;
    bits = (bits | bits >> 1) & 0x33u;
    return gl_WorkGroupID.xy * 16u + ((bits | bits >> 2) & 0x0fu);
}

// Shadertoy shows no alpha.
void heddle_store(vec4 color) {
    uvec2 pixel = heddle_pixel(), size = uvec2(iResolution.xy);
    if (all(lessThan(pixel, size))) {
        heddle_pixels[(size.y - 1u - pixel.y) * size.x + pixel.x] = packUnorm4x8(vec4(color.rgb, 1.0));
    }
}
#line 1
)";

// It follows the shader's own macros, so it uses few names.
constexpr std::string_view epilogue = R"(
void main() { vec4 heddle_color = vec4(0); mainImage(heddle_color, vec2(heddle_pixel()) + 0.5); heddle_store(heddle_color); }
)";

}  // namespace

std::string wrap_shadertoy(std::string_view source) {
    if (source.find("mainImage") == source.npos) {
        throw Error("the shader does not define void mainImage(out vec4 fragColor, in vec2 fragCoord)");
    }
    if (constexpr std::string_view bom = "\xef\xbb\xbf"; source.starts_with(bom)) source.remove_prefix(bom.size());
    return std::string(prologue).append(source).append(epilogue);
}

}  // namespace heddle::cli
