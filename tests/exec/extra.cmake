# The sanitizers' own locks and lists of threads do not survive a fork among running threads.
if(UNIX AND NOT KILN_SANITIZE)
  kiln_add_test(exec fork "${CMAKE_CURRENT_LIST_DIR}/fork.cpp")
endif()
