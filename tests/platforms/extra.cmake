add_executable(platforms_tour "${CMAKE_CURRENT_LIST_DIR}/tour.cpp")
target_link_libraries(platforms_tour PRIVATE kiln_test_options)
add_test(NAME platforms/tour COMMAND platforms_tour)

add_executable(platforms_checked_tour "${CMAKE_CURRENT_LIST_DIR}/tour.cpp")
target_link_libraries(platforms_checked_tour PRIVATE kiln_program)
target_compile_options(platforms_checked_tour PRIVATE -O0 -D_GLIBCXX_DEBUG)
add_test(NAME platforms/checked_containers COMMAND platforms_checked_tour)

kiln_add_test(platforms constant_copies "${CMAKE_CURRENT_LIST_DIR}/constant_copies.cpp")
set_target_properties(platforms_constant_copies_test PROPERTIES KILN_OPTIMIZATION -O2)

# By its path, since a cross build would run the target Python3::Interpreter in the emulator.
add_test(NAME platforms/unsupported
         COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/unsupported.py" "${CMAKE_CXX_COMPILER}" -std=c++20
                 -I "${kiln_include_dir}" -idirafter "${KILN_HANA_DIR}")
