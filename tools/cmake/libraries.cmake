# A group uses only those before it. `tools` holds the command line.
set(RANKSWEEP_GROUPS core io jobs analysis tools)

# ranksweep_library([USES library...] [LINKS other...])
#
# Makes rs_NAME from the sources of the folder GROUP/NAME, and the test program NAME_tests from the *_test.cpp files in
# the same folder of tests/. It may include the headers of the libraries that it USES, and no others.
function(ranksweep_library)
  cmake_parse_arguments(PARSE_ARGV 0 library "" "" "USES;LINKS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  string(REGEX MATCH "^([a-z]+)/(.*)" root ${folder})
  set(root ${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1})
  set(test_folder tests/${CMAKE_MATCH_2})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  list(TRANSFORM library_USES PREPEND rs_ OUTPUT_VARIABLE used_targets)
  if(sources)
    add_library(rs_${name} STATIC ${sources})
    target_include_directories(rs_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
    target_link_libraries(rs_${name} PUBLIC ${used_targets} PRIVATE ${library_LINKS})
  else()
    add_library(rs_${name} INTERFACE)
    target_include_directories(rs_${name} INTERFACE $<BUILD_INTERFACE:${root}>)
    target_link_libraries(rs_${name} INTERFACE ${used_targets})
  endif()
  set_property(GLOBAL APPEND PROPERTY RANKSWEEP_LIBRARIES ${name})
  set_property(GLOBAL APPEND_STRING PROPERTY RANKSWEEP_TABLE
    "set(folder_${name} ${folder})\nset(uses_${name} ${library_USES})\n")

  ranksweep_unit_tests(${name} rs_${name} ${folder} ${test_folder})
endfunction()

# Adds each library of these groups of src/.
function(ranksweep_add_groups)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*/CMakeLists.txt" OUTPUT_VARIABLE patterns)
  file(GLOB library_lists CONFIGURE_DEPENDS ${patterns})
  foreach(library_list IN LISTS library_lists)
    cmake_path(GET library_list PARENT_PATH library_folder)
    add_subdirectory(${library_folder})
  endforeach()
endfunction()

# Fails the build on what check_dependencies.cmake refuses.
function(ranksweep_check_dependencies)
  get_property(libraries GLOBAL PROPERTY RANKSWEEP_LIBRARIES)
  get_property(table GLOBAL PROPERTY RANKSWEEP_TABLE)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/library_table.cmake
    CONTENT "set(groups ${RANKSWEEP_GROUPS})\nset(libraries ${libraries})\n${table}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.[ch]pp ${PROJECT_SOURCE_DIR}/tools/cli/*.[ch]pp)
  set(script ${PROJECT_SOURCE_DIR}/tools/cmake/check_dependencies.cmake)
  add_custom_command(OUTPUT dependencies.checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DTABLE=${PROJECT_BINARY_DIR}/library_table.cmake -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch dependencies.checked
    DEPENDS ${files} ${script} ${PROJECT_BINARY_DIR}/library_table.cmake
    COMMENT "Checking that dependencies point one way" VERBATIM)
  add_custom_target(check_dependencies ALL DEPENDS dependencies.checked)
endfunction()
