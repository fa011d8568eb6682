add_test(NAME package COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(package PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")

add_library(pretend_gpu MODULE pretend_gpu.cpp)
target_compile_definitions(pretend_gpu PRIVATE CL_TARGET_OPENCL_VERSION=300)
