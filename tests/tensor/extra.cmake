add_executable(tensor_no_exceptions "${CMAKE_CURRENT_LIST_DIR}/no_exceptions.cpp")
target_link_libraries(tensor_no_exceptions PRIVATE kiln_test_options)
target_compile_options(tensor_no_exceptions PRIVATE -fno-exceptions -fno-rtti)
add_test(NAME tensor/no_exceptions COMMAND tensor_no_exceptions)
