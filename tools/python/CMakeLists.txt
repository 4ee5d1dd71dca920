# The package `ranksweep`: in build/python, or with the two programs in a wheel (see pyproject.toml).
option(RANKSWEEP_PYTHON_PACKAGE "Build the Python package" ON)
if(NOT RANKSWEEP_PYTHON_PACKAGE)
  return()
endif()
# Debian's python3-* packages belong to /usr/bin/python3, which may not be first on PATH.
if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()
if(SKBUILD)
  set(need REQUIRED)
else()
  set(need QUIET)
endif()
find_package(Python 3.10 ${need} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG ${need})
endif()
if(NOT pybind11_FOUND)
  ranksweep_leave_out("Python's headers or pybind11 were not found, so the Python package is left out")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/ranksweep)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(python_core MODULE WITH_SOABI ${sources})
set_target_properties(python_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(python_core PRIVATE pybind11::headers ranksweep_commands ranksweep-report_commands)
target_compile_options(python_core PRIVATE -O1)  # The work is in the libraries.
if(NOT APPLE)
  target_link_options(python_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ranksweep
  ranksweep/*.py ranksweep/*.pyi ranksweep/py.typed)
foreach(module IN LISTS modules)
  add_custom_command(OUTPUT ${package}/${module} DEPENDS ranksweep/${module}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/ranksweep/${module} ${package}/${module} VERBATIM)
endforeach()
list(TRANSFORM modules PREPEND ${package}/)
add_custom_target(python_package ALL DEPENDS ${modules})
add_dependencies(python_package python_core)

if(SKBUILD)
  install(TARGETS python_core DESTINATION ranksweep COMPONENT wheel)
  install(TARGETS ranksweep ranksweep-report DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
