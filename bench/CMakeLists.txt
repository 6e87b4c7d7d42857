# Each .cpp here is one program, linked to Google Benchmark, and to OpenCV if it includes that.
# The peers in peers/ need two compilers and their own libraries, so run.sh builds them.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(WARNING "Skipping bench/, which needs Google Benchmark (Debian: libbenchmark-dev)")
  return()
endif()
include("${PROJECT_SOURCE_DIR}/cmake/opencv.cmake")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" uses_opencv REGEX "#include <opencv2/")
  if(uses_opencv AND NOT TARGET kiln_opencv)
    message(STATUS "Skipping bench/${name}.cpp, which needs OpenCV (Debian: libopencv-imgproc-dev)")
    continue()
  endif()

  add_executable(bench_${name} "${source}")
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE kiln_program benchmark::benchmark)
  if(uses_opencv)
    target_link_libraries(bench_${name} PRIVATE kiln_opencv)
  endif()
endforeach()

# Where a short loop falls in a cache line can change its time by more than this benchmark has to resolve.
target_compile_options(bench_window_loop PRIVATE -falign-loops=64)
