// heddle render
#include <algorithm>
#include <cmath>

#include "cli/fail.h"
#include "cli/launcher.h"
#include "cli/png.h"
#include "cli/shadertoy.h"
#include "support/files.h"

namespace heddle::cli {
namespace {

constexpr uint32_t longest_side = 16384;
constexpr double frame_rate = 60, latest_second = 1e7;

// iMouse and iDate stay zero, so that a picture depends on the flags alone.
std::vector<std::byte> shader_inputs(const Source& source, const Extent& size, double seconds) {
    std::vector<Assignment> values = {
        {"iResolution", fmt::format("{},{},1", size[0], size[1])},
        {"iTime", fmt::to_string(seconds)},
        {"iFrame", fmt::to_string(std::lround(seconds * frame_rate))},
        {"iFrameRate", fmt::to_string(frame_rate)},
        {"iTimeDelta", fmt::to_string(1 / frame_rate)},
    };
    for (const Assignment& value : source.values) {
        if (value.name.starts_with("iResolution")) fail("--set: iResolution comes from --size");
        values.push_back(value);
    }
    std::vector<std::byte> constants;
    for (const ParameterValue& value : resolve_parameters(source.module.interface, values)) value.write_to(constants);
    return constants;
}

}  // namespace

void render(KernelFlags kernel_flags, const RenderFlags& flags, const TimingFlags& timing) {
    const Extent size = at("--size", [&] { return parse_extent(flags.size, 2, longest_side); });
    if (flags.size.find_first_of(",xX") == std::string::npos)
        fail("--size needs a width and a height, such as 640x480");
    if (!(std::abs(flags.seconds) <= latest_second)) fail("--time must be within {} seconds of zero", latest_second);
    std::string output = flags.output;
    if (output.empty()) output = std::filesystem::path(kernel_flags.file).filename().replace_extension(".png");
    if (const std::string suffix = extension(output); !suffix.empty() && suffix != ".png") {
        fail("cannot write {}: the only image format is PNG", output);
    }

    kernel_flags.language = "shadertoy";
    Source source = load_source(kernel_flags);
    if (source.module.interface.bindings.size() != 1) {
        fail("{}: an image shader cannot declare buffers; use `heddle run`", kernel_flags.file);
    }
    const std::vector<std::byte> constants = shader_inputs(source, size, flags.seconds);
    std::vector<uint32_t> pixels(size_t{size[0]} * size[1]);
    const BufferRange image{pixels.data(), pixels.size() * sizeof(uint32_t)};
    const Launch launch{.groups = groups_for(size, {shadertoy_tile, shadertoy_tile, 1}),
                        .buffers = {&image, 1},
                        .constants = constants};
    compile_and_launch(std::move(source), launch, kernel_flags, timing);

    OutputFiles files;
    files.write(output, {encode_png(pixels, size[0])});
    files.commit();
}

}  // namespace heddle::cli
