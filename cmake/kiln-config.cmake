include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/kiln-find-hana.cmake")
if(NOT TARGET kiln::hana)
  set(kiln_FOUND FALSE)
  set(kiln_NOT_FOUND_MESSAGE "${kiln_hana_advice}")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/kiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kiln-onnx.cmake")
