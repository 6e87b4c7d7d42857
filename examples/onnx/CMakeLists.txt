cmake_minimum_required(VERSION 3.21)
project(kiln_onnx LANGUAGES CXX)

add_subdirectory(../.. kiln)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)
# These files share their headers, which are then read only once.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the importer's files together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Also what the MNIST example and the tests read their tensors with.
add_library(onnx_files SHARED src/array.cpp src/extents.cpp src/read_model.cpp src/schema.cpp)
target_link_libraries(onnx_files PRIVATE onnx)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/operators/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(array|extents|read_model|schema)\\.cpp$")
add_executable(kiln-onnx ${sources})
target_link_libraries(kiln-onnx PRIVATE kiln::kiln onnx_files)

# kiln_add_onnx_model finds it there.
set_target_properties(kiln-onnx PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kiln")
install(TARGETS kiln-onnx onnx_files RUNTIME DESTINATION bin LIBRARY DESTINATION lib/kiln)
