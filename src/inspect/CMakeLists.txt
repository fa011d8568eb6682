find_package(SPIRV-Tools REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# A library of its own, so that SPIRV-Tools and the disassemblers stay out of the drivers.
heddle_library(heddle_inspect inspect LINK heddle_core SPIRV-Tools-static ${ZYDIS_LIBRARY} PkgConfig::VIXL)
