# ranksweep_part(NAME [USES part...] [LINKS library...])
#
# Makes the library rs_NAME from the sources in src/NAME, and the test program NAME_tests from tests/NAME/*_test.cpp.
# The part may include the headers of the parts that it USES, directly or through them, and no others.
function(ranksweep_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  list(TRANSFORM part_USES PREPEND rs_ OUTPUT_VARIABLE used_targets)
  if(sources)
    add_library(rs_${name} STATIC ${sources})
    target_include_directories(rs_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
    target_link_libraries(rs_${name} PUBLIC ${used_targets} PRIVATE ${part_LINKS})
  else()
    add_library(rs_${name} INTERFACE)
    target_include_directories(rs_${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
    target_link_libraries(rs_${name} INTERFACE ${used_targets})
  endif()
  set_property(GLOBAL APPEND PROPERTY RANKSWEEP_PARTS ${name})
  set_property(GLOBAL PROPERTY RANKSWEEP_USES_${name} ${part_USES})

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*_test.cpp)
  if(RANKSWEEP_TESTS AND tests)
    add_executable(${name}_tests ${tests})
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(${name}_tests PRIVATE -O0)  # Optimising test code costs more time than it saves.
    target_link_libraries(${name}_tests PRIVATE rs_${name} fmt::fmt GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS unit)
  endif()
endfunction()

# Fails the build when a part includes a header of a part that it does not use, when parts form a cycle,
# or when two headers define types of one name.
function(ranksweep_check_dependencies)
  get_property(parts GLOBAL PROPERTY RANKSWEEP_PARTS)
  set(table "set(parts ${parts})\n")
  foreach(part IN LISTS parts)
    get_property(uses GLOBAL PROPERTY RANKSWEEP_USES_${part})
    string(APPEND table "set(uses_${part} ${uses})\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/part_uses.cmake CONTENT "${table}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.[ch]pp)
  set(script ${PROJECT_SOURCE_DIR}/tools/cmake/check_dependencies.cmake)
  add_custom_command(OUTPUT dependencies.checked
    COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -DTABLE=${PROJECT_BINARY_DIR}/part_uses.cmake -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch dependencies.checked
    DEPENDS ${files} ${script} ${PROJECT_BINARY_DIR}/part_uses.cmake
    COMMENT "Checking that dependencies point one way" VERBATIM)
  add_custom_target(check_dependencies ALL DEPENDS dependencies.checked)
endfunction()
