heddle_test(process)
