# Targets that write the single headers. Neither is part of the default build.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

set(amalgamate Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/amalgamate.py")
add_custom_target(kiln_single_header COMMAND ${amalgamate} VERBATIM
                  COMMENT "Writing single_include/kiln/kiln.hpp")
add_custom_target(kiln_standalone_header VERBATIM
                  COMMAND ${amalgamate} --hana "${KILN_HANA_DIR}" --output standalone/kiln/kiln.hpp
                  COMMENT "Writing ${PROJECT_BINARY_DIR}/standalone/kiln/kiln.hpp")
