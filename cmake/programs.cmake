# How kiln's own tests, examples and benchmarks are compiled. None of this reaches kiln::kiln.
include(CheckCXXCompilerFlag)

check_cxx_compiler_flag(-march=native kiln_has_march_native)
if(kiln_has_march_native)
  set(default_arch_flags -march=native)
endif()
set(KILN_ARCH_FLAGS "${default_arch_flags}" CACHE STRING "Flags that choose the instruction set")
set(KILN_SANITIZE "" CACHE STRING "The value for -fsanitize=, such as address,undefined")
option(KILN_USE_SINGLE_HEADER "Compile against single_include/ instead of include/" OFF)
option(KILN_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Fills `folder` with a stand-in for each header, so that a test may include a room's header by name and still get
# the single header. A header that kiln.hpp does not include is taken from include/.
function(kiln_forward_to_single_header folder)
  set(single "${PROJECT_SOURCE_DIR}/single_include/kiln/kiln.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${single}")
  file(STRINGS "${single}" inlined REGEX "^// ==== kiln/")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include"
       "${PROJECT_SOURCE_DIR}/include/*.hpp")
  foreach(header IN LISTS headers)
    set(real "${PROJECT_SOURCE_DIR}/include/${header}")
    if("// ==== ${header}" IN_LIST inlined)
      set(real "${single}")
    endif()
    file(CONFIGURE OUTPUT "${folder}/${header}" CONTENT "#include \"@real@\"\n" @ONLY)
  endforeach()
endfunction()

# kiln_include_dir and kiln_program_flags are also for tests that call the compiler themselves.
set(kiln_include_dir "${PROJECT_SOURCE_DIR}/include")
if(KILN_USE_SINGLE_HEADER)
  set(kiln_include_dir "${PROJECT_BINARY_DIR}/forwarding")
  kiln_forward_to_single_header("${kiln_include_dir}")
endif()

separate_arguments(kiln_program_flags UNIX_COMMAND "-Wall -Wextra ${KILN_ARCH_FLAGS}")
if(KILN_WERROR)
  list(APPEND kiln_program_flags -Werror)
endif()

add_library(kiln_program INTERFACE)
target_include_directories(kiln_program INTERFACE "${kiln_include_dir}")
target_compile_features(kiln_program INTERFACE cxx_std_20)
target_compile_options(kiln_program INTERFACE ${kiln_program_flags})
target_link_libraries(kiln_program INTERFACE kiln::hana Threads::Threads)
if(KILN_SANITIZE)
  target_compile_options(kiln_program INTERFACE -fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -g1)
  target_link_options(kiln_program INTERFACE -fsanitize=${KILN_SANITIZE})
endif()
