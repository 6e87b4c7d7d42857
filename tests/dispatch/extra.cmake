if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT KILN_SANITIZE)
  add_test(NAME dispatch/mixed_flags
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/mixed_flags.py" "${CMAKE_CURRENT_BINARY_DIR}/dispatch"
                   "${CMAKE_CXX_COMPILER}" -std=c++20 -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")
endif()

add_executable(dispatch_half_registers "${CMAKE_CURRENT_LIST_DIR}/half_registers.cpp")
target_link_libraries(dispatch_half_registers PRIVATE kiln::kiln)
target_compile_options(dispatch_half_registers PRIVATE -O2)
add_test(NAME dispatch/half_registers COMMAND dispatch_half_registers)
