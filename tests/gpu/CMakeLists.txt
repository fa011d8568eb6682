heddle_test(gpu heddle_fuzz heddle_glsl heddle_gpu)
add_dependencies(gpu_test heddle_vulkan optimising_layer)
set_tests_properties(gpu PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${vulkan_manifest})

add_library(optimising_layer MODULE layer/layer.cpp)
target_link_libraries(optimising_layer PRIVATE heddle::heddle)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/layers/optimise.json INPUT layer/layer.json)

# The tests that give shaders to the Vulkan driver run again, on the optimiser's output.
set(layer VK_ADD_LAYER_PATH=${PROJECT_BINARY_DIR}/layers VK_INSTANCE_LAYERS=VK_LAYER_HEDDLE_optimise)
add_test(NAME gpu_optimised COMMAND gpu_test --gtest_brief=1 --gtest_filter=Devices.*)
add_test(NAME vulkan_optimised COMMAND vulkan_test --gtest_brief=1)
add_test(NAME vkfft_optimised COMMAND vkfft_test --gtest_brief=1)
set_tests_properties(gpu_optimised vulkan_optimised vkfft_optimised PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${vulkan_manifest};${layer};HEDDLE_FALLBACK=off;HEDDLE_DEBUG=log"
    FAIL_REGULAR_EXPRESSION "FAILED"
    PASS_REGULAR_EXPRESSION "optimise_spirv.*PASSED")

if(CMAKE_CROSSCOMPILING)
    return()
endif()

# The embedded language's kernel tests, through SPIR-V. Those left out are about the host, or need more buffers than
# lavapipe binds.
find_file(LAVAPIPE_MANIFEST lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json PATH_SUFFIXES share/vulkan/icd.d REQUIRED)
set(left_out Functions.* Coroutines.* Dumps.* Memory.KernelsTakeRawPointers Memory.AKernelMayHaveManyParameters)
list(JOIN left_out : left_out)
add_test(NAME library_on_lavapipe COMMAND library_test --gtest_brief=1 --gtest_filter=-${left_out})
set_tests_properties(library_on_lavapipe PROPERTIES ENVIRONMENT
    "VK_DRIVER_FILES=${LAVAPIPE_MANIFEST};HEDDLE_TEST_DEVICE=0;HEDDLE_DEBUG=validate;MESA_SHADER_CACHE_DISABLE=true")
