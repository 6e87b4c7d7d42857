cmake_minimum_required(VERSION 3.21)
project(mpi_heat LANGUAGES CXX)

add_subdirectory(../.. kiln)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)

add_executable(heat src/heat.cpp)
target_link_libraries(heat PRIVATE kiln::kiln MPI::MPI_CXX)
