# Each example checks its own results, and fails if they are wrong.
get_directory_property(examples DIRECTORY "${PROJECT_SOURCE_DIR}/examples" BUILDSYSTEM_TARGETS)
foreach(example IN LISTS examples)
  set_target_properties(${example} PROPERTIES EXCLUDE_FROM_ALL OFF)
  string(REGEX REPLACE "^example_" "examples/" name ${example})
  add_test(NAME ${name} COMMAND ${example})
endforeach()
