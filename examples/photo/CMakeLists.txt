find_path(KILN_STB_DIR stb_image.h PATH_SUFFIXES stb DOC "The folder that holds stb_image.h")
if(NOT KILN_STB_DIR)
  message(WARNING "Skipping the photo example, which needs stb (Debian: libstb-dev)")
  return()
endif()

# stb is other people's code, so it gets neither kiln's warnings nor its sanitizers.
add_library(photo_stb STATIC EXCLUDE_FROM_ALL stb.cpp)
target_include_directories(photo_stb SYSTEM PUBLIC "${KILN_STB_DIR}")
target_compile_options(photo_stb PRIVATE -w)

add_library(photo_images STATIC EXCLUDE_FROM_ALL image_file.cpp pnm.cpp still_life.cpp)
target_include_directories(photo_images PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(photo_images PRIVATE photo_stb kiln_program)

add_executable(photo ${only_on_request} main.cpp)
target_link_libraries(photo PRIVATE photo_images kiln_program)
