cmake_minimum_required(VERSION 3.21)
project(python_kernels LANGUAGES CXX)

add_subdirectory(../.. kiln)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Without NOMINSIZE, nanobind would optimise the kernel for size.
nanobind_add_module(kernels NOMINSIZE src/kernels.cpp)
target_link_libraries(kernels PRIVATE kiln::kiln)
