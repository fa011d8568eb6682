# Like the folder above, a project of its own. It also needs an MPI, such as Debian's libopenmpi-dev and openmpi-bin.
cmake_minimum_required(VERSION 3.25)
project(heddle_mpi_example LANGUAGES CXX)

find_package(heddle 0.1 REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE heddle::heddle MPI::MPI_CXX)

enable_testing()
add_test(NAME heat COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${MPIEXEC_MAX_NUMPROCS} $<TARGET_FILE:heat>)
