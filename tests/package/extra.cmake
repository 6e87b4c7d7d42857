set(ways add_subdirectory fetch_content find_package include_path single_header standalone_header)
find_program(KILN_PKG_CONFIG pkg-config)
if(KILN_PKG_CONFIG)
  list(APPEND ways pkg_config)
else()
  kiln_skip_test(package/pkg_config pkg-config)
endif()

foreach(way IN LISTS ways)
  add_test(NAME package/${way} COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/consume.sh" ${way} "${KILN_HANA_DIR}")
  set_tests_properties(package/${way} PROPERTIES
                       ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endforeach()
