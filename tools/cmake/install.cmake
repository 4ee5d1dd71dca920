# `cmake --install`, find_package(ranksweep), and the Debian package that `cpack` makes.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries from modules, Spack or conda are then found again without their environment.
set_target_properties(ranksweep ranksweep-report ranksweep_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ranksweep ranksweep-report)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ranksweep)
install(TARGETS ranksweep_library EXPORT ranksweep INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ranksweep TYPE INCLUDE)
install(EXPORT ranksweep NAMESPACE ranksweep:: FILE ranksweep-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(ranksweep-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tools/cmake/ranksweep-config.cmake ${PROJECT_BINARY_DIR}/ranksweep-config-version.cmake
  DESTINATION ${package_folder})

set(data_folder ${CMAKE_INSTALL_DATADIR}/ranksweep)
install(DIRECTORY sweeps slurm DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Building this target makes all that `cmake --install` copies, and no tests.
add_custom_target(installed_files ALL)
add_dependencies(installed_files ranksweep ranksweep-report ranksweep_library)
if(TARGET python_package)
  add_dependencies(installed_files python_package)
endif()

# Files that the built programs write themselves.
function(ranksweep_install_output name destination program)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${file} COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share
    COMMAND ${program} ${ARGN} ${file} DEPENDS ${program} COMMENT "Writing share/${name}" VERBATIM)
  target_sources(installed_files PRIVATE ${file})
  install(FILES ${file} DESTINATION ${destination})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  foreach(program ranksweep ranksweep-report)
    ranksweep_install_output(${program}.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
      ${program} --bash-completion >)
  endforeach()
  ranksweep_install_output(ranksweep.schema.json ${data_folder} ranksweep schema >)
  get_directory_property(analyzer_engine DIRECTORY src/analysis/web DEFINITION engine)
  if(analyzer_engine)
    ranksweep_install_output(analyzer.html ${data_folder} ranksweep-report analyzer --force -o)
  endif()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The ranksweep project")
set(CPACK_PACKAGE_DESCRIPTION "An MPI program that estimates the time, memory and bottleneck of every way to lay a
transformer over a GPU cluster, and a program that reports on its HDF5 files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, shfmt")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, hdf5-tools, python3-h5py, slurm-client")
include(CPack)
