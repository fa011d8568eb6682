heddle_vulkan_test(vulkan heddle_glsl)

find_program(VULKANINFO vulkaninfo REQUIRED)
add_test(NAME vulkaninfo COMMAND ${VULKANINFO})
set_tests_properties(vulkaninfo PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${vulkan_manifest};DISPLAY=;WAYLAND_DISPLAY="
    PASS_REGULAR_EXPRESSION "deviceName += Heddle.*shaderFloat16 += true")

add_test(NAME vulkan_bad_setting COMMAND ${VULKANINFO} --summary)
set_tests_properties(vulkan_bad_setting PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${vulkan_manifest};HEDDLE_OPT=fast"
    PASS_REGULAR_EXPRESSION "heddle: vkCreateInstance: HEDDLE_OPT: 'fast' is not one of")

add_test(NAME vulkan_device_type COMMAND ${VULKANINFO} --summary)
set_tests_properties(vulkan_device_type PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${vulkan_manifest};HEDDLE_DEVICE_TYPE=discrete;DISPLAY=;WAYLAND_DISPLAY="
    PASS_REGULAR_EXPRESSION "apiVersion += 1.3.*DISCRETE_GPU")

if(HEDDLE_SANITIZE)  # a sanitized library loads only into a sanitized program
    set_tests_properties(vulkaninfo vulkan_bad_setting vulkan_device_type PROPERTIES DISABLED ON)
endif()

add_test(NAME vulkan_docs COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(vulkan_docs PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/src/drivers/vulkan)
