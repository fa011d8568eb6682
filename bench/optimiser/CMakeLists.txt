find_package(SPIRV-Tools-opt REQUIRED)

add_executable(heddle-bench-optimiser main.cpp)
target_link_libraries(heddle-bench-optimiser PRIVATE heddle_gpu SPIRV-Tools-opt)
