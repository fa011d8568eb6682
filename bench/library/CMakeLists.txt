find_path(HALIDE_HEADERS Halide.h PATH_SUFFIXES halide14 REQUIRED)
find_library(HALIDE_LIBRARY NAMES Halide14 Halide REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heddle-bench-library ${sources})
target_include_directories(heddle-bench-library PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_include_directories(heddle-bench-library SYSTEM PRIVATE ${HALIDE_HEADERS})
target_link_libraries(heddle-bench-library PRIVATE heddle::heddle fmt::fmt ${HALIDE_LIBRARY})
# GCC vectorises roots and minima only if it need not set errno or exception flags.
set_source_files_properties(loops.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-fno-math-errno;-fno-trapping-math;-ffp-contract=fast")
