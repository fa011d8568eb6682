set(command $<TARGET_FILE:heddle>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(command ${CMAKE_CURRENT_BINARY_DIR}/heddle)
    heddle_emulate(heddle ${command})
endif()

# Debian's own Python is the one that sees python3-numpy.
add_test(NAME cli COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT "HEDDLE=${command};HEDDLE_CACHE=off" LABELS portable)
