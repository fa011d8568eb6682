cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 LANGUAGES C CXX)

option(HEDDLE_PROGRAMS "Build the command and the drivers as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BENCH "Build the benchmark's runner" OFF)
set(HEDDLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# In another project, the build type is that project's. With none, Heddle is still optimised.
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release)
elseif(NOT CMAKE_BUILD_TYPE)
    add_compile_options($<$<CONFIG:>:-O2>)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The constant folder and the interpreter must round each operation by itself.
add_compile_options(-Wall -Wextra $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror> -ffp-contract=off)
if(HEDDLE_SANITIZE)
    add_compile_options(-fsanitize=${HEDDLE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
    add_link_options(-fsanitize=${HEDDLE_SANITIZE})
endif()

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(VIXL REQUIRED IMPORTED_TARGET vixl)

# heddle_library(NAME FOLDER... [LINK LIBRARY...]): a static library of the sources in these folders of src/.
function(heddle_library name)
    cmake_parse_arguments(ARG "" "" LINK ${ARGN})
    list(TRANSFORM ARG_UNPARSED_ARGUMENTS REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.cpp")
    file(GLOB sources CONFIGURE_DEPENDS ${ARG_UNPARSED_ARGUMENTS})
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${name} PUBLIC ${ARG_LINK})
endfunction()

# heddle_driver(NAME SOURCE...): a library for a loader to open, which exports only what its folder's exports.map names.
function(heddle_driver name)
    add_library(${name} MODULE ${ARGN})
    target_link_libraries(${name} PRIVATE heddle_core)
    # nodelete: worker threads may still be in the library when the loader closes it.
    target_link_options(${name} PRIVATE
        LINKER:-z,now,-z,nodelete,--gc-sections,--as-needed
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    if(NOT HEDDLE_SANITIZE)
        target_link_options(${name} PRIVATE LINKER:-z,defs)
    endif()
    set_property(TARGET ${name} PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

# heddle_emulate(TARGET SCRIPT): writes a script that runs a cross-built program.
function(heddle_emulate target script)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" words)
    file(GENERATE OUTPUT ${script} CONTENT "#!/bin/sh\nexec '${words}' '$<TARGET_FILE:${target}>' \"$@\"\n"
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

# The core holds one back end. VIXL is a shared library of 4 MB, which the drivers should only load on Arm.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(host arm64)
else()
    set(host x86)
endif()
heddle_library(heddle_core
    ir support lang builtins frontend/spirv opt spmd checks codegen targets/interpreter targets/${host} compiler runtime
    LINK fmt::fmt TBB::tbb)
if(host STREQUAL arm64)
    target_link_libraries(heddle_core PUBLIC PkgConfig::VIXL)
    add_library(heddle_arm64 ALIAS heddle_core)
else()
    heddle_library(heddle_arm64 targets/arm64 LINK heddle_core PkgConfig::VIXL)
    set_target_properties(heddle_arm64 PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
# At -O2, GCC 12 calls thunks of VIXL's inline virtual functions that it does not emit.
set_source_files_properties(src/targets/arm64/encode.cpp src/targets/arm64/c_entry.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(HEDDLE_SANITIZE MATCHES thread)
    # ThreadSanitizer cannot see how Debian's oneTBB hands work over, so this file tells it.
    set_source_files_properties(src/runtime/workers.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=thread;-DHEDDLE_TSAN")
    # It does not model fences either. The only one is a kernel's own.
    set_source_files_properties(src/targets/interpreter/interpreter.cpp PROPERTIES
        COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
include(src/frontend/spirv/names.cmake)
add_subdirectory(src/frontend/glsl)
add_subdirectory(src/inspect)
# Apart from the core, so that SPIRV-Tools stays out of the drivers. It opens the Vulkan loader itself.
heddle_library(heddle_gpu targets/spirv compiler/gpu runtime/gpu LINK heddle_inspect ${CMAKE_DL_LIBS})
add_subdirectory(src/library)
if(NOT HEDDLE_PROGRAMS)
    return()
endif()

add_subdirectory(src/frontend/cache)
add_subdirectory(src/frontend/opencl_c)
add_subdirectory(src/drivers/vulkan)
add_subdirectory(src/drivers/opencl)
add_subdirectory(src/cli)
if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(packaging)
endif()

if(HEDDLE_BENCH)
    add_subdirectory(bench)
endif()
if(HEDDLE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
