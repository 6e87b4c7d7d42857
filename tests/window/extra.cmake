add_test(NAME window/no_loop
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/no_loop.py" "${CMAKE_CXX_COMPILER}" -std=c++20
                 ${kiln_program_flags} -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")
