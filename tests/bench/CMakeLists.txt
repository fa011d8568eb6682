if(HEDDLE_BENCH)
    add_test(NAME bench COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(bench PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;BUILD=${PROJECT_BINARY_DIR}")
endif()
