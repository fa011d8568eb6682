# VkFFT 1.2.26 fills glslang's resource limits by position, and glslang 12 has nine more, for EXT mesh shaders.
find_file(VKFFT_HEADER vkFFT.h REQUIRED)
file(READ ${VKFFT_HEADER} header)
set(last_nv_limit "/* .maxMeshViewCountNV = */ 4,")
string(REPLACE "${last_nv_limit}" "${last_nv_limit} 0, 0, 0, 0, 0, 0, 0, 0, 0," header "${header}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/vkFFT.h.new "${header}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/vkFFT.h.new ${CMAKE_CURRENT_BINARY_DIR}/vkFFT.h ONLY_IF_DIFFERENT)

heddle_vulkan_test(vkfft heddle_glsl)
target_include_directories(vkfft_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(vkfft_test PRIVATE VKFFT_BACKEND=0)
# VkFFT's own faults are not ours to find, and instrumenting its 30,000 lines is slow.
target_compile_options(vkfft_test PRIVATE -fno-sanitize=all -g0)
