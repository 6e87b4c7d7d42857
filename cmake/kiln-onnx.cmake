# kiln_add_onnx_model(<target> <model.onnx> [NAMESPACE <name>] [LOAD_WEIGHTS] [OPTIONS <option>...] [DEPENDS <file>...])
#
# Lets the target include "<name>.hpp", which is imported again whenever the model or one of DEPENDS changes. The name
# is by default the model's. The importer is KILN_ONNX_EXECUTABLE, or else the target kiln-onnx, or else on the path.
function(kiln_add_onnx_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg LOAD_WEIGHTS NAMESPACE "OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_onnx_model: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  if(NOT DEFINED arg_NAMESPACE)
    cmake_path(GET model STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "${stem}" arg_NAMESPACE)
  endif()
  if(NOT arg_NAMESPACE MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "kiln_add_onnx_model: '${arg_NAMESPACE}' cannot name a namespace; pass NAMESPACE")
  endif()
  if(arg_LOAD_WEIGHTS)
    list(APPEND arg_OPTIONS --load-weights)
  endif()

  if(TARGET kiln-onnx AND NOT KILN_ONNX_EXECUTABLE)
    set(importer kiln-onnx)
  else()
    find_program(KILN_ONNX_EXECUTABLE kiln-onnx DOC "The importer, which kiln's examples/onnx builds" REQUIRED)
    set(importer "${KILN_ONNX_EXECUTABLE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/kiln-onnx-models/${target}")
  set(header "${folder}/${arg_NAMESPACE}.hpp")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${header}" "${header}.safetensors"
    COMMAND "${importer}" --namespace "${arg_NAMESPACE}" ${arg_OPTIONS} "${model}" "${header}"
    DEPENDS "${importer}" "${model}" ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Importing the ONNX model ${arg_NAMESPACE}"
    USES_TERMINAL VERBATIM)
  # A target of its own lets `target` be one of another folder.
  add_custom_target(${target}-onnx-${arg_NAMESPACE} DEPENDS "${header}")
  add_dependencies(${target} ${target}-onnx-${arg_NAMESPACE})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # __FILE__ would not do under -ffile-prefix-map.
  string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" escaped "${header}")
  target_compile_definitions(${target} PUBLIC "$<BUILD_INTERFACE:KILN_ONNX_PATH_${arg_NAMESPACE}=\"${escaped}\">")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES kiln::kiln)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES kiln::kiln)
  set(${arg_NAMESPACE}_WEIGHTS "${header}.safetensors" PARENT_SCOPE)
endfunction()
