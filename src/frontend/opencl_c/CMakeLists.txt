find_library(XXHASH_LIBRARY xxhash REQUIRED)
heddle_library(heddle_opencl_c frontend/opencl_c LINK heddle_core ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})

find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
set(HEDDLE_LLVM_ROOT ${CMAKE_SYSROOT}/usr/lib/llvm-15 CACHE PATH "Where LLVM and clang 15 are installed")
find_library(LLVM_LIBRARY LLVM-15 HINTS ${HEDDLE_LLVM_ROOT}/lib REQUIRED)
find_library(CLANG_LIBRARY clang-cpp HINTS ${HEDDLE_LLVM_ROOT}/lib REQUIRED)
find_library(TRANSLATOR_LIBRARY LLVMSPIRVLib HINTS ${HEDDLE_LLVM_ROOT}/lib REQUIRED)
file(GLOB clang_headers ${HEDDLE_LLVM_ROOT}/lib/clang/15*/include)
find_file(CLANG_OPENCL_HEADER opencl-c-base.h HINTS ${clang_headers} REQUIRED)

add_executable(heddle-opencl-c helper/main.cpp helper/clang.cpp)
target_include_directories(heddle-opencl-c SYSTEM PRIVATE ${HEDDLE_LLVM_ROOT}/include)
target_link_libraries(heddle-opencl-c PRIVATE
    heddle_opencl_c SPIRV-Tools-link ${TRANSLATOR_LIBRARY} ${CLANG_LIBRARY} ${LLVM_LIBRARY})
target_link_options(heddle-opencl-c PRIVATE LINKER:--as-needed)
set_target_properties(heddle-opencl-c PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
if(CMAKE_CROSSCOMPILING_EMULATOR)  # it does not follow a program into another, so a script starts it again
    set_target_properties(heddle-opencl-c PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    heddle_emulate(heddle-opencl-c ${PROJECT_BINARY_DIR}/libexec/heddle-opencl-c)
endif()
set(prelude ${CMAKE_CURRENT_SOURCE_DIR}/helper/prelude.cl)
# The time goes in LLVM's libraries, so optimising this file would only slow the build.
set_source_files_properties(helper/clang.cpp PROPERTIES
    COMPILE_OPTIONS -O0
    COMPILE_DEFINITIONS "CLANG_OPENCL_HEADER=\"${CLANG_OPENCL_HEADER}\";HEDDLE_PRELUDE=\"${prelude}\""
    OBJECT_DEPENDS "${CLANG_OPENCL_HEADER};${prelude}")
install(TARGETS heddle-opencl-c RUNTIME DESTINATION libexec)
