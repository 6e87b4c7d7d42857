foreach(topic IN ITEMS earlier_kernel hostile long_kernel scalars)
  add_executable(kernel_${topic} "${CMAKE_CURRENT_LIST_DIR}/${topic}.cpp")
  target_link_libraries(kernel_${topic} PRIVATE kiln_test_options)
  add_test(NAME kernel/${topic} COMMAND kernel_${topic})
endforeach()
target_compile_options(kernel_hostile PRIVATE -O2 -ffast-math -fno-exceptions -fno-rtti)
target_compile_options(kernel_float_mode_test PRIVATE -O2)
target_compile_options(kernel_scalars PRIVATE -O2)

# Raising the compiler's limit on steps lifts kiln's limit on operations, which is lowered here to keep the test quick.
add_test(NAME kernel/raised_limit
         COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DKILN_MAX_OPERATIONS=100 ${kiln_program_flags}
                 $<IF:$<STREQUAL:${CMAKE_CXX_COMPILER_ID},GNU>,-fconstexpr-ops-limit=1000000000,-fconstexpr-steps=100000000>
                 -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}" "${CMAKE_CURRENT_LIST_DIR}/long_kernel.cpp")

add_test(NAME kernel/no_call
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/no_call.py" "${CMAKE_CURRENT_LIST_DIR}/long_kernel.cpp"
                 "${CMAKE_CXX_COMPILER}" -std=c++20 ${kiln_program_flags} -I "${kiln_include_dir}"
                 -idirafter "${KILN_HANA_DIR}")

include("${PROJECT_SOURCE_DIR}/cmake/opencv.cmake")
if(TARGET kiln_opencv AND EXISTS "${KILN_SHARED_DIR}/data/photos/coffee.ppm"
   AND EXISTS "${KILN_SHARED_DIR}/data/photos/camera.pgm")
  kiln_add_test(kernel opencv "${CMAKE_CURRENT_LIST_DIR}/opencv.cpp")
  target_link_libraries(kernel_opencv_test PRIVATE kiln_opencv)
else()
  kiln_skip_test(kernel/opencv "OpenCV, and the photographs in ${KILN_SHARED_DIR}/data/photos")
endif()
