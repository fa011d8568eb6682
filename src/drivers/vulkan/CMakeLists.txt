find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_path(VULKAN_HEADERS vulkan/vk_icd.h REQUIRED)
find_file(VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/vulkan_api.h ${CMAKE_CURRENT_BINARY_DIR}/vulkan_api.cpp)
add_custom_command(OUTPUT ${generated}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${VULKAN_REGISTRY} ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS generate.py registry.py support.py ${VULKAN_REGISTRY}
    VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_driver(heddle_vulkan ${sources} ${generated})
target_include_directories(heddle_vulkan SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${VULKAN_HEADERS})
target_compile_definitions(heddle_vulkan PRIVATE VK_NO_PROTOTYPES
    "HEDDLE_DRIVER_VERSION=VK_MAKE_API_VERSION(0,${PROJECT_VERSION_MAJOR},${PROJECT_VERSION_MINOR},${PROJECT_VERSION_PATCH})")
target_compile_options(heddle_vulkan PRIVATE -Wno-missing-field-initializers)  # Vulkan means zero by them

# The manifest finds the library by a relative path, which holds in the build tree and under any prefix.
configure_file(heddle_icd.json ${PROJECT_BINARY_DIR}/share/vulkan/icd.d/heddle_icd.json COPYONLY)
install(FILES heddle_icd.json DESTINATION share/vulkan/icd.d)
