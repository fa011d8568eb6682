heddle_test(library heddle::heddle)
set_tests_properties(library PROPERTIES ENVIRONMENT HEDDLE_DEBUG=validate)
add_test(NAME library_specialised COMMAND library_test --gtest_brief=1)
set_tests_properties(library_specialised PROPERTIES ENVIRONMENT HEDDLE_DEBUG=validate,specialise=always)
