# Each test writes NAME.xml here, in JUnit's format, for tools/check_skips.py.
set(RANKSWEEP_TEST_REPORTS ${PROJECT_BINARY_DIR}/test-reports)

# The one way to say that the build goes without a part or a test, so that a strict build can refuse.
function(ranksweep_leave_out reason)
  if(RANKSWEEP_STRICT)
    message(SEND_ERROR "RANKSWEEP_STRICT: ${reason}")
  else()
    message(STATUS "${reason}")
  endif()
endfunction()

# ranksweep_gtest(NAME PROGRAM LABELS label... [ARGS argument...])
#
# Registers a GoogleTest program as the test NAME. The target LABEL_tests builds what `ctest -L LABEL` runs.
function(ranksweep_gtest name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "LABELS;ARGS")
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${program} PRIVATE -O0)  # Optimising test code costs more time than it saves.
  target_link_libraries(${program} PRIVATE fmt::fmt GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 --gtest_output=xml:${RANKSWEEP_TEST_REPORTS}/${name}.xml
    ${test_ARGS} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 1200)
  foreach(label IN LISTS test_LABELS)
    if(NOT TARGET ${label}_tests)
      add_custom_target(${label}_tests)
    endif()
    add_dependencies(${label}_tests ${program})
  endforeach()
endfunction()

# Makes NAME_tests, for the library target built from `folder`, out of the *_test.cpp files in `test_folder`.
function(ranksweep_unit_tests name library folder test_folder)
  if(NOT RANKSWEEP_TESTS)
    return()
  endif()
  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${test_folder}/*_test.cpp)
  if(NOT tests)
    ranksweep_leave_out("${folder} has no unit tests; add a *_test.cpp file to ${test_folder}")
    return()
  endif()
  add_executable(${name}_tests ${tests})
  target_link_libraries(${name}_tests PRIVATE ${library})
  set_property(GLOBAL APPEND PROPERTY RANKSWEEP_TEST_SOURCES ${tests})

  # TSan runs the tests of the libraries that start threads, lock against them, or hand work to the runner's.
  set(labels unit)
  file(GLOB_RECURSE sources ${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} found REGEX "^#include (<(j?thread|future|mutex|shared_mutex)>|\"jobs/runner/job.hpp)")
    if(found)
      set(labels unit threads)
    endif()
  endforeach()
  ranksweep_gtest(${name} ${name}_tests LABELS ${labels})
endfunction()
