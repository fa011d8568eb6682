heddle_test(stress heddle::heddle heddle_glsl ${CMAKE_DL_LIBS})
add_dependencies(stress_test heddle_opencl heddle_vulkan)
target_compile_options(stress_test PRIVATE -Wno-missing-field-initializers)
target_compile_definitions(stress_test PRIVATE CL_TARGET_OPENCL_VERSION=300
    OPENCL_DRIVER="$<TARGET_FILE:heddle_opencl>" VULKAN_DRIVER="$<TARGET_FILE:heddle_vulkan>"
    VULKAN_MANIFEST="${vulkan_manifest}")
set_tests_properties(stress PROPERTIES ENVIRONMENT HEDDLE_DEBUG=specialise=always LABELS "")
