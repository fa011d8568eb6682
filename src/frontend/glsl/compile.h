// GLSL and HLSL compute shaders to SPIR-V, through glslang.
#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::glsl {

enum class Language : uint8_t { glsl, hlsl };

struct Options {
    Language language = Language::glsl;
    std::string file_name = "shader";  // for messages, and the place that #include starts from
    std::string entry_point = "main";
    std::vector<std::string> defines{};  // NAME or NAME=VALUE
    bool for_vulkan_1_1 = false;         // SPIR-V 1.3 instead of 1.5
    std::function<void(const std::string& path)> before_include{};
};

// Throws an Error that names the file and line.
std::vector<uint32_t> compile(std::string_view source, const Options& options = {});

}  // namespace heddle::glsl
