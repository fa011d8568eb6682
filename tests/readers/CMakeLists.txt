# Every build compiles this, so that it stays sound. Only one with libFuzzer links it: see docs/fuzzing.md.
add_library(readers OBJECT readers.cpp)
target_link_libraries(readers PUBLIC heddle_opencl_c)
target_compile_definitions(readers PUBLIC CL_TARGET_OPENCL_VERSION=300)

if(HEDDLE_SANITIZE MATCHES fuzzer)
    set(parts cli/array.cpp cli/npy.cpp cli/values.cpp drivers/opencl/executable.cpp)
    list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/)
    add_executable(heddle-fuzz-reader ${parts})
    target_link_libraries(heddle-fuzz-reader PRIVATE readers -fsanitize=fuzzer)
endif()
