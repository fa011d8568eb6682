heddle_test(opencl_c heddle_opencl_c)
add_dependencies(opencl_c_test heddle-opencl-c)
