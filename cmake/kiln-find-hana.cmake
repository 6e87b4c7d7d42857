# Defines kiln::hana if Boost.Hana is found. The installed package runs this too, so it holds no path of the
# machine that installed it. The target is imported, which makes Hana a system header.
set(kiln_hana_advice
    "kiln needs the headers of Boost.Hana 1.74 or later. Install them (Debian: libboost-dev), or set KILN_HANA_DIR to the folder that holds boost/hana.hpp.")

if(NOT TARGET kiln::hana)
  set(kiln_hana_hints "")
  if(NOT KILN_HANA_DIR AND NOT TARGET Boost::headers)
    find_package(Boost 1.74 CONFIG QUIET)
  endif()
  if(TARGET Boost::headers)
    get_target_property(kiln_hana_hints Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
  endif()
  # Some distributions of the headers, conda-forge's among them, have no config file.
  find_path(KILN_HANA_DIR boost/hana.hpp HINTS ${kiln_hana_hints} DOC "The folder that holds boost/hana.hpp")
  unset(kiln_hana_hints)

  if(KILN_HANA_DIR AND EXISTS "${KILN_HANA_DIR}/boost/hana.hpp")
    add_library(kiln::hana INTERFACE IMPORTED)
    target_include_directories(kiln::hana INTERFACE "${KILN_HANA_DIR}")
  endif()
endif()
