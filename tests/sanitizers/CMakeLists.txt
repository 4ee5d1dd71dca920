# Only a sanitizer's build runs the faults. The others keep the target, so that the linter sees it.
add_executable(planted_faults EXCLUDE_FROM_ALL planted_faults.cpp)
if(RANKSWEEP_SANITIZE STREQUAL thread)
  ranksweep_gtest(planted_faults planted_faults LABELS threads ARGS --gtest_filter=Thread*)
elseif(RANKSWEEP_SANITIZE)
  ranksweep_gtest(planted_faults planted_faults LABELS unit ARGS --gtest_filter=-Thread*)
else()
  target_link_libraries(planted_faults PRIVATE GTest::gtest_main)
endif()
