file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_test_support STATIC ${sources})
target_include_directories(heddle_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(heddle_test_support PUBLIC heddle_arm64)
