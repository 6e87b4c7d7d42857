find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(KILN_AUDIO QUIET IMPORTED_TARGET sndfile libpng)
endif()
if(NOT KILN_AUDIO_FOUND)
  message(WARNING "Skipping the audio example, which needs pkg-config, libsndfile and libpng "
                  "(Debian: libsndfile1-dev libpng-dev)")
  return()
endif()

add_executable(audio ${only_on_request} main.cpp)
target_link_libraries(audio PRIVATE PkgConfig::KILN_AUDIO kiln_program)
