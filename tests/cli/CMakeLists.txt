# Debian's own Python is the one that sees python3-numpy.
add_test(NAME cli COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT "HEDDLE=$<TARGET_FILE:heddle>;HEDDLE_CACHE=off")
