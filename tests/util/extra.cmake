if(IS_DIRECTORY "${KILN_SHARED_DIR}/data/lifetimes")
  add_test(NAME util/published_packings COMMAND util_pack_buffers_test "[published]")
else()
  kiln_skip_test(util/published_packings "the problems in ${KILN_SHARED_DIR}/data/lifetimes")
endif()

add_test(NAME util/no_warning
         COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O3 -Werror ${kiln_program_flags} -I "${kiln_include_dir}"
                 -idirafter "${KILN_HANA_DIR}" -c "${CMAKE_CURRENT_LIST_DIR}/short_list.cpp" -o short_list.o)
