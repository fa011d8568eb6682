find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_driver(heddle_opencl ${sources})
target_include_directories(heddle_opencl SYSTEM PRIVATE ${OPENCL_HEADERS})
target_compile_definitions(heddle_opencl PRIVATE CL_TARGET_OPENCL_VERSION=300 HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle_opencl PRIVATE heddle_opencl_c)
add_dependencies(heddle_opencl heddle-opencl-c)

# The loader takes the vendor file's one line as it stands, so the path is absolute, and is known only at installation.
set(vendor_file etc/OpenCL/vendors/heddle.icd)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${vendor_file} CONTENT "$<TARGET_FILE:heddle_opencl>\n")
install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    file(WRITE \"${CMAKE_CURRENT_BINARY_DIR}/heddle.icd\" \"\${prefix}/lib/$<TARGET_FILE_NAME:heddle_opencl>\\n\")")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.icd DESTINATION etc/OpenCL/vendors)
