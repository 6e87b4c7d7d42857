foreach(check IN ITEMS rooms snippets links amalgamation)
  add_test(NAME repository/${check} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_LIST_DIR}/${check}.py")
endforeach()
add_test(NAME repository/single_header_is_fresh
         COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/cmake/amalgamate.py" --check)
