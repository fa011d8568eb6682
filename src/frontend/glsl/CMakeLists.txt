find_package(Threads REQUIRED)
find_package(glslang CONFIG REQUIRED)

# A library of its own, so that glslang stays out of the drivers.
heddle_library(heddle_glsl frontend/glsl
    LINK heddle_core glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
target_compile_definitions(heddle_glsl PRIVATE ENABLE_HLSL)
target_compile_options(heddle_glsl PRIVATE -fno-sanitize=vptr)  # glslang is built without type information
