file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(heddle_fuzz STATIC ${sources})
target_link_libraries(heddle_fuzz PUBLIC heddle_test_support)

add_executable(heddle-fuzz fuzz/main.cpp)
target_link_libraries(heddle-fuzz PRIVATE heddle_fuzz)

heddle_execution_test(random heddle_fuzz)
add_test(NAME fuzz_command COMMAND heddle-fuzz --first 1000000 --count 20 --rotate 2)
