heddle_test(ir heddle_test_support)
target_compile_definitions(ir_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
