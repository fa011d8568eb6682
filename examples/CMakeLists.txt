# A project of its own, which builds against an installed Heddle:
#
#     cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build/examples && ctest --test-dir build/examples
cmake_minimum_required(VERSION 3.25)
project(heddle_examples LANGUAGES CXX)

find_package(heddle 0.1 REQUIRED)
enable_testing()

foreach(name composite blitter formula primes)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE heddle::heddle)
endforeach()

# Each program checks its own results.
add_test(NAME composite COMMAND composite)
add_test(NAME blitter COMMAND blitter)
add_test(NAME formula COMMAND formula "pow(v, 0.8) * (1 - abs(x - 0.5)) + sin(40 * y) / 20")
add_test(NAME primes COMMAND primes)
