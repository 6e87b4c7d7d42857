# Each .cpp here is one program. Those that include Google Benchmark are linked to it.
find_package(benchmark QUIET)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" uses_google_benchmark REGEX "#include <benchmark/")
  if(uses_google_benchmark AND NOT benchmark_FOUND)
    message(WARNING "Skipping bench/${name}.cpp, which needs Google Benchmark (Debian: libbenchmark-dev)")
    continue()
  endif()

  add_executable(bench_${name} "${source}")
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE kiln_program)
  if(uses_google_benchmark)
    target_link_libraries(bench_${name} PRIVATE benchmark::benchmark_main)
  endif()
endforeach()

# Where a short loop falls in a cache line can change its time by more than this benchmark has to resolve.
target_compile_options(bench_window_loop PRIVATE -falign-loops=64)
