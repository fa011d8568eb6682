heddle_execution_test(math)
