find_package(GTest REQUIRED)

# heddle_test(NAME [LIBRARY...]): the sources in tests/NAME become the program NAME_test, which is one CTest test.
# The label says that a test needs no program of the system's, so a cross build can run it too.
function(heddle_test name)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cpp)
    add_executable(${name}_test ${sources})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE ${ARGN} heddle_core GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION HEDDLE_FALLBACK=set:off LABELS portable)
endfunction()

# heddle_execution_test(NAME [LIBRARY...]): a test of every configuration. On x86, NAME_neon repeats it in the simulator.
function(heddle_execution_test name)
    heddle_test(${name} heddle_test_support ${ARGN})
    if(host STREQUAL x86)
        add_test(NAME ${name}_neon COMMAND ${name}_test --gtest_brief=1)
        set_tests_properties(${name}_neon PROPERTIES ENVIRONMENT "HEDDLE_TEST_SIMULATOR=1;HEDDLE_FALLBACK=off")
    endif()
endfunction()

# heddle_vulkan_test(NAME [LIBRARY...]): a test that reaches the Vulkan driver through the loader.
set(vulkan_manifest ${PROJECT_BINARY_DIR}/share/vulkan/icd.d/heddle_icd.json)
function(heddle_vulkan_test name)
    heddle_test(${name} vulkan_harness ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${vulkan_manifest})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
