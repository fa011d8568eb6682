find_package(OpenCL REQUIRED)
find_package(SPIRV-Tools REQUIRED)
heddle_test(opencl OpenCL::OpenCL SPIRV-Tools-static heddle_opencl_c)
add_dependencies(opencl_test heddle_opencl)
target_compile_definitions(opencl_test PRIVATE CL_TARGET_OPENCL_VERSION=300 DRIVER="$<TARGET_FILE:heddle_opencl>")

set(environment OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/etc/OpenCL/vendors HEDDLE_CACHE=off)
if(CMAKE_CROSSCOMPILING_EMULATOR)  # qemu-user ignores limits on memory, and loses the errors of posix_spawn
    list(APPEND environment GTEST_FILTER=-*.LaunchesGoOnWithoutThreads:*.LargeObjectsAreRefused:*WithoutTheHelper)
endif()
set_tests_properties(opencl PROPERTIES ENVIRONMENT "${environment}")

find_program(CLINFO clinfo REQUIRED)
add_test(NAME clinfo COMMAND ${CLINFO})
set_tests_properties(clinfo PROPERTIES
    ENVIRONMENT "${environment}"
    PASS_REGULAR_EXPRESSION "Device Version +OpenCL 3.0 Heddle"
    FAIL_REGULAR_EXPRESSION ": error|mismatch")

add_test(NAME opencl_bad_setting COMMAND ${CLINFO} --list)
set_tests_properties(opencl_bad_setting PROPERTIES
    ENVIRONMENT "${environment};HEDDLE_OPT=fast"
    PASS_REGULAR_EXPRESSION "heddle: HEDDLE_OPT: 'fast' is not one of")

if(HEDDLE_SANITIZE)  # a sanitized library loads only into a sanitized program
    set_tests_properties(clinfo opencl_bad_setting PROPERTIES DISABLED ON)
endif()
