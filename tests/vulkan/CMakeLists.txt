heddle_vulkan_test(vulkan heddle_glsl)

find_program(VULKANINFO vulkaninfo REQUIRED)
add_test(NAME vulkaninfo COMMAND ${VULKANINFO})
set_tests_properties(vulkaninfo PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${vulkan_manifest};DISPLAY=;WAYLAND_DISPLAY="
    PASS_REGULAR_EXPRESSION "deviceName += Heddle.*shaderFloat16 += true"
    DISABLED $<BOOL:${HEDDLE_SANITIZE}>)  # a sanitized library loads only into a sanitized program
