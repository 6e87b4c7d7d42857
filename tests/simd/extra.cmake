target_compile_options(simd_fast_math_test PRIVATE -ffast-math)

# Vectors wider than the -m flags allow are only ever inlined, so g++'s note on their ABI does not apply.
foreach(topic arithmetic convert copy_block fast_math math memory)
  target_compile_options(simd_${topic}_test PRIVATE -Wno-psabi)
endforeach()
