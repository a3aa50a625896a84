include(CMakePackageConfigHelpers)

install(TARGETS coxmed)
install(PROGRAMS slurm/coxmed-job TYPE BIN)
install(FILES ${PROJECT_BINARY_DIR}/coxmed.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/coxmed.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME coxmed)
install(DIRECTORY configs slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/coxmed PATTERN coxmed-job EXCLUDE)
install(FILES README.md LICENSE CHANGELOG.md CITATION.cff TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/coxmed)
install(DIRECTORY include/coxmed TYPE INCLUDE PATTERN cli EXCLUDE)
install(EXPORT coxmed NAMESPACE coxmed:: FILE Targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(coxmedConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/coxmedConfig.cmake cmake/Dependencies.cmake ${PROJECT_BINARY_DIR}/coxmedConfigVersion.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The coxmed developers")
set(CPACK_PACKAGE_DESCRIPTION "Finds the probes that carry an exposure's effect on survival, on a laptop or a cluster.")
set(CPACK_PACKAGE_FILE_NAME coxmed-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
include(CPack)
