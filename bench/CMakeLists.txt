find_package(OpenCL REQUIRED)
find_package(Vulkan REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS runner/*.cpp)
add_executable(heddle-bench-runner ${sources})
target_compile_definitions(heddle-bench-runner PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(heddle-bench-runner PRIVATE -Wno-missing-field-initializers)
target_link_libraries(heddle-bench-runner PRIVATE OpenCL::OpenCL Vulkan::Vulkan)
# A driver from outside Debian may bring a newer C++ runtime, which it can load only if ours is not there first.
target_link_options(heddle-bench-runner PRIVATE -static-libstdc++ -static-libgcc)

add_subdirectory(library)
add_subdirectory(optimiser)

if(host STREQUAL x86)
    add_executable(heddle-trace trace/main.cpp)
    target_link_libraries(heddle-trace PRIVATE heddle_arm64 heddle_inspect)
    target_compile_options(heddle-trace PRIVATE -mno-red-zone)  # it pushes the flags
endif()
