file(GLOB cases CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
foreach(case IN LISTS cases)
  cmake_path(GET case STEM name)
  add_test(NAME compile_fail/${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/check.py" "${case}" "${CMAKE_CXX_COMPILER}"
                   -std=c++20 ${kiln_program_flags} -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")
endforeach()
