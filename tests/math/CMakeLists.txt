heddle_test(math heddle_test_support)
