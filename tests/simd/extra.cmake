target_compile_options(simd_fast_math_test PRIVATE -ffast-math)

# Vectors wider than the -m flags allow are only ever inlined, so g++'s note on their ABI does not apply.
foreach(topic arithmetic convert copy_block copy_pixels fast_math math memory pixels)
  target_compile_options(simd_${topic}_test PRIVATE -Wno-psabi)
endforeach()

# Not part of `all`: a whole run takes minutes. The program is linked without -ffast-math, which would flush subnormals.
add_library(simd_sweep_reference OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/sweep/reference.cpp")
add_executable(simd_sweep EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/sweep/main.cpp")
target_link_libraries(simd_sweep_reference PRIVATE kiln_program)
target_link_libraries(simd_sweep PRIVATE kiln_program simd_sweep_reference Catch2::Catch2)
target_include_directories(simd_sweep PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(simd_sweep_reference PRIVATE -ffast-math)
foreach(target simd_sweep simd_sweep_reference)
  target_compile_options(${target} PRIVATE -O3 -Wno-psabi
                         $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)
endforeach()
