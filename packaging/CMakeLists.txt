# What `cpack` builds: a Debian package, and a tarball that works wherever it is unpacked.
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/heddle)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/heddle)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME heddle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Heddle developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "JIT compiler that runs GPU-style kernels on the CPU")
set(CPACK_PACKAGE_DESCRIPTION "A C++ library, a command, a Vulkan compute driver and an OpenCL driver.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/place_vendor_file.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, ocl-icd-libopencl1")
include(CPack)
