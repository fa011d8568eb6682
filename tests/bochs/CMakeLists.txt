if(NOT host STREQUAL x86)
    return()
endif()

find_library(ZYDIS_LIBRARY Zydis REQUIRED)
add_library(bochs_repairs MODULE repairs.cpp)
target_link_libraries(bochs_repairs PRIVATE ${ZYDIS_LIBRARY})
