include(CMakePackageConfigHelpers)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(libheddle SHARED ${sources})
add_library(heddle::heddle ALIAS libheddle)
set_target_properties(libheddle PROPERTIES OUTPUT_NAME heddle EXPORT_NAME heddle
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(libheddle PUBLIC cxx_std_20)
target_include_directories(libheddle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(libheddle PRIVATE heddle_glsl heddle_gpu)
# nodelete: worker threads may still be in the library when a program closes it.
target_link_options(libheddle PRIVATE
    LINKER:-z,nodelete,-Bsymbolic-functions,--gc-sections,--as-needed
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Until version 1, each minor version has an ABI of its own.
write_basic_package_version_file(heddleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(heddle.pc.in heddle.pc @ONLY)
install(TARGETS libheddle EXPORT heddle LIBRARY DESTINATION lib COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/heddle DESTINATION include COMPONENT library)
install(EXPORT heddle NAMESPACE heddle:: FILE heddleConfig.cmake DESTINATION lib/cmake/heddle COMPONENT library)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddleConfigVersion.cmake DESTINATION lib/cmake/heddle COMPONENT library)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.pc DESTINATION lib/pkgconfig COMPONENT library)
