# Only run.sh builds this, since the test needs a newer NumPy than Debian's.
add_executable(numpy_evaluate EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/evaluate.cpp")
target_link_libraries(numpy_evaluate PRIVATE kiln_test_options)
