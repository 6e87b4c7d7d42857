find_package(Threads REQUIRED)
if(TARGET cost_stack_test)
  target_link_libraries(cost_stack_test PRIVATE Threads::Threads)
  target_compile_options(cost_stack_test PRIVATE -O2)
endif()

# The limits are for SSE2 alone, so that they hold on every x86-64 machine.
find_program(KILN_VALGRIND valgrind)
if(KILN_VALGRIND AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME cost/code
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/count_code.py" "${CMAKE_CXX_COMPILER}" -std=c++20 -O2
                   -DKILN_DISPATCH=0 -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")
else()
  kiln_skip_test(cost/code "Valgrind, on x86-64")
endif()
