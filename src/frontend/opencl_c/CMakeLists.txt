heddle_library(heddle_opencl_c frontend/opencl_c LINK heddle_cache ${CMAKE_DL_LIBS})

find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
set(HEDDLE_LLVM_ROOT ${CMAKE_SYSROOT}/usr/lib/llvm-15 CACHE PATH "Where LLVM and clang 15 are installed")
find_package(ZLIB REQUIRED)
find_library(TINFO_LIBRARY tinfo REQUIRED)
find_library(TRANSLATOR_LIBRARY LLVMSPIRVLib HINTS ${HEDDLE_LLVM_ROOT}/lib REQUIRED)
file(GLOB clang_headers ${HEDDLE_LLVM_ROOT}/lib/clang/15*/include)
find_file(CLANG_OPENCL_HEADER opencl-c-base.h HINTS ${clang_headers} REQUIRED)

# The helper holds clang and LLVM, at a fixed address: relocating their shared libraries takes several times as long as
# a small build. Debian's translator is only a shared library, which asks for LLVM's. So the helper takes that one's name,
# and exports what the translator imports from it.
execute_process(COMMAND ${CMAKE_NM} --dynamic --undefined-only ${TRANSLATOR_LIBRARY}
    OUTPUT_VARIABLE imports COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${TRANSLATOR_LIBRARY})
string(REGEX MATCHALL "[^ ]+@LLVM_15" imports "${imports}")
list(TRANSFORM imports REPLACE "@.*" "")
list(JOIN imports " " kept)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.ld)
file(CONFIGURE OUTPUT ${exports} CONTENT "EXTERN(${kept})\nVERSION { LLVM_15 { ${imports}; }; }\n")
set(archives CodeGen Frontend Driver Parse Serialization Sema Analysis ASTMatchers Edit AST Lex Basic Support)
list(TRANSFORM archives REPLACE "(.+)" "${HEDDLE_LLVM_ROOT}/lib/libclang\\1.a")
file(GLOB llvm_archives ${HEDDLE_LLVM_ROOT}/lib/libLLVM*.a ${HEDDLE_LLVM_ROOT}/lib/libPolly*.a)

add_executable(heddle-opencl-c helper/main.cpp helper/clang.cpp helper/large_stack.cpp)
target_include_directories(heddle-opencl-c SYSTEM PRIVATE ${HEDDLE_LLVM_ROOT}/include)
target_link_libraries(heddle-opencl-c PRIVATE heddle_opencl_c SPIRV-Tools-link ${TRANSLATOR_LIBRARY}
    "$<LINK_GROUP:RESCAN,${archives},${llvm_archives}>" ZLIB::ZLIB ${TINFO_LIBRARY})
target_link_options(heddle-opencl-c PRIVATE -no-pie LINKER:--as-needed,--gc-sections,-soname,libLLVM-15.so.1 ${exports})
set_property(TARGET heddle-opencl-c PROPERTY LINK_DEPENDS ${exports})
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
