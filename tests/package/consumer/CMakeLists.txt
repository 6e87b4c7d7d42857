cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(KILN_FOLDER)
  add_subdirectory("${KILN_FOLDER}" kiln)
elseif(KILN_URL)
  include(FetchContent)
  FetchContent_Declare(kiln GIT_REPOSITORY "${KILN_URL}" GIT_TAG "${KILN_TAG}")
  FetchContent_MakeAvailable(kiln)
else()
  find_package(kiln 0.2 REQUIRED)
  find_package(kiln REQUIRED)  # as a second dependency would
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kiln::kiln)
