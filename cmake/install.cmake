# Installs the headers and a package that still works after the prefix is moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/kiln")
# Before 1.0, a new minor version may break the interface.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/kiln-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/kiln DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS kiln EXPORT kiln-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT kiln-targets NAMESPACE kiln:: DESTINATION "${package_dir}")
install(FILES cmake/kiln-config.cmake cmake/kiln-find-hana.cmake cmake/kiln-onnx.cmake
              "${PROJECT_BINARY_DIR}/kiln-config-version.cmake"
        DESTINATION "${package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/kiln")

# pkg-config finds the headers relative to the .pc file, unless a folder was given as an absolute path.
if(IS_ABSOLUTE "${CMAKE_INSTALL_DATADIR}")
  set(pc_prefix "${CMAKE_INSTALL_PREFIX}")
else()
  file(RELATIVE_PATH pc_prefix "/prefix/${CMAKE_INSTALL_DATADIR}/pkgconfig" /prefix)
  string(REGEX REPLACE "^(.*)/$" "\${pcfiledir}/\\1" pc_prefix "${pc_prefix}")
endif()
cmake_path(APPEND pc_includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/kiln.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
