find_library(ZYDIS_LIBRARY Zydis REQUIRED)
add_library(bochs_gather MODULE gather.cpp)
target_link_libraries(bochs_gather PRIVATE ${ZYDIS_LIBRARY})
