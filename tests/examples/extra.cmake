# Each example checks its own results, and fails if they are wrong.
get_directory_property(examples DIRECTORY "${PROJECT_SOURCE_DIR}/examples" BUILDSYSTEM_TARGETS)
foreach(example IN LISTS examples)
  set_target_properties(${example} PROPERTIES EXCLUDE_FROM_ALL OFF)
  string(REGEX REPLACE "^example_" "examples/" name ${example})
  add_test(NAME ${name} COMMAND ${example})
endforeach()

if(TARGET audio)
  set_target_properties(audio PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME examples/audio COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/audio.py" $<TARGET_FILE:audio>)
else()
  kiln_skip_test(examples/audio "pkg-config, libsndfile1-dev and libpng-dev")
endif()
