find_library(XXHASH_LIBRARY xxhash REQUIRED)
heddle_library(heddle_cache frontend/cache LINK heddle_core ${XXHASH_LIBRARY})
