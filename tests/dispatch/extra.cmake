set(compile "${CMAKE_CXX_COMPILER}" -std=c++20 -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")

# By its path, since a cross build would run the target Python3::Interpreter in the emulator.
add_test(NAME dispatch/flag_names COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/flag_names.py"
                                          "${CMAKE_CXX_COMPILER}" -std=c++20 -I "${PROJECT_SOURCE_DIR}/include")

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT KILN_SANITIZE)
  add_test(NAME dispatch/mixed_flags
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/mixed_flags.py" "${CMAKE_CURRENT_BINARY_DIR}/dispatch"
                   ${compile})

  add_test(NAME dispatch/no_call COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/kernel/no_call.py"
                                         "${CMAKE_CURRENT_LIST_DIR}/every_loop.cpp" ${compile})

  set(show_f16 ${compile} -O1 -mavx2 -mfma -S -o - "${CMAKE_CURRENT_LIST_DIR}/f16_conversion.cpp")
  add_test(NAME dispatch/with_f16c COMMAND ${show_f16} -mf16c)
  add_test(NAME dispatch/without_f16c COMMAND ${show_f16})
  set_tests_properties(dispatch/with_f16c PROPERTIES PASS_REGULAR_EXPRESSION vcvtph2ps)
  set_tests_properties(dispatch/without_f16c PROPERTIES FAIL_REGULAR_EXPRESSION "vcvtph2ps|vcvtps2ph")

  # An instrumented function is also compiled on its own, so its name would show.
  add_test(NAME dispatch/not_instrumented COMMAND ${show_f16} -finstrument-functions)
  set_tests_properties(dispatch/not_instrumented PROPERTIES FAIL_REGULAR_EXPRESSION lanewise)
endif()

# Builds every_set.cpp with the remaining arguments as its flags, and runs it on each instruction set.
function(kiln_test_every_set name)
  add_executable(dispatch_${name} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/every_set.cpp")
  target_link_libraries(dispatch_${name} PRIVATE kiln::kiln)
  target_compile_options(dispatch_${name} PRIVATE ${ARGN})
  foreach(set IN ITEMS sse2 avx2 avx512)
    add_test(NAME dispatch/${name}_${set} COMMAND dispatch_${name})
    set_tests_properties(dispatch/${name}_${set} PROPERTIES ENVIRONMENT KILN_MAX_ISA=${set})
  endforeach()
endfunction()

kiln_test_every_set(inlined -O2)
kiln_test_every_set(not_inlined -O2 -fno-inline)
