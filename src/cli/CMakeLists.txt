find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heddle ${sources})
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle PRIVATE heddle_glsl heddle_opencl_c heddle_gpu heddle_arm64 CLI11::CLI11 PNG::PNG)
add_dependencies(heddle heddle-opencl-c)
install(TARGETS heddle RUNTIME DESTINATION bin)

# Optimising CLI11 triples this file's build time and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
