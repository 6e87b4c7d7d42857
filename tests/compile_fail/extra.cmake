set(compile "${CMAKE_CXX_COMPILER}" -std=c++20 ${kiln_program_flags} -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")

# Most of a failed compilation is reading kiln.hpp, so the cases share one precompiled copy.
set(header "${CMAKE_CURRENT_BINARY_DIR}/precompiled.hpp")
file(CONFIGURE OUTPUT "${header}" CONTENT "#include <kiln/kiln.hpp>\n#include <ostream>\n")
add_test(NAME compile_fail/precompile
         COMMAND ${compile} -x c++-header "${header}" -o "${header}.$<IF:$<STREQUAL:${CMAKE_CXX_COMPILER_ID},GNU>,gch,pch>")
set_tests_properties(compile_fail/precompile PROPERTIES FIXTURES_SETUP precompiled)

file(GLOB cases CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
foreach(case IN LISTS cases)
  cmake_path(GET case STEM name)
  add_test(NAME compile_fail/${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/check.py" "${case}" ${compile} -include "${header}")
  set_tests_properties(compile_fail/${name} PROPERTIES FIXTURES_REQUIRED precompiled)
endforeach()

add_test(NAME compile_fail/documented COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/documented.py")
