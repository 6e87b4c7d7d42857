add_subdirectory(jobs)

# Each .cpp here is one program, and so is variety/. They link Google Benchmark, and OpenCV if they include that.
# The peers in peers/ need two compilers and their own libraries, so run.sh builds them.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(WARNING "Skipping bench/, which needs Google Benchmark (Debian: libbenchmark-dev)")
  return()
endif()
include("${PROJECT_SOURCE_DIR}/cmake/opencv.cmake")
find_package(Eigen3 QUIET)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" uses_opencv REGEX "#include <opencv2/")
  if(uses_opencv AND NOT TARGET kiln_opencv)
    message(STATUS "Skipping bench/${name}.cpp, which needs OpenCV (Debian: libopencv-imgproc-dev)")
    continue()
  endif()

  if(name STREQUAL "small" AND NOT TARGET Eigen3::Eigen)
    message(STATUS "Skipping bench/small.cpp, which needs Eigen (Debian: libeigen3-dev)")
    continue()
  endif()

  add_executable(bench_${name} "${source}")
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE kiln_program benchmark::benchmark)
  if(uses_opencv)
    target_link_libraries(bench_${name} PRIVATE kiln_opencv)
  endif()
endforeach()

# Its plain loops and Eigen's are at their best at -O3.
if(TARGET bench_small)
  target_compile_options(bench_small PRIVATE -O3)
  target_link_libraries(bench_small PRIVATE Eigen3::Eigen)
endif()

# Where a short loop falls in a cache line can change its time by more than this benchmark has to resolve.
target_compile_options(bench_window_loop PRIVATE -falign-loops=64)

file(GLOB variety_loops CONFIGURE_DEPENDS variety/loops/*.cpp)
add_library(variety_loops OBJECT ${variety_loops})
target_link_libraries(variety_loops PRIVATE kiln_program)
target_compile_options(variety_loops PRIVATE -O3 -falign-loops=64 $<$<BOOL:${kiln_has_march_native}>:-march=native>)

file(GLOB variety_kernels CONFIGURE_DEPENDS variety/*.cpp)
add_executable(bench_variety ${variety_kernels})
target_link_libraries(bench_variety PRIVATE variety_loops kiln_program benchmark::benchmark)
target_compile_options(bench_variety PRIVATE -O2)
