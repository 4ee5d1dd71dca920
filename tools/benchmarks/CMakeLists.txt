# For `tools/bench storage`: ranksweep, with one file of the store replaced by what a library offers. The linker takes
# the stand-in's symbols first, and then has no need of the store's own file.
foreach(stand_in isal_encoder stock_driver)
  set(program ranksweep_with_${stand_in})
  add_executable(${program} ${stand_in}.cpp $<TARGET_OBJECTS:ranksweep>)
  target_link_libraries(${program} PRIVATE ranksweep_commands)
  target_link_options(${program} PRIVATE $<TARGET_PROPERTY:ranksweep,LINK_OPTIONS>)
  target_include_directories(${program} SYSTEM PRIVATE $<TARGET_PROPERTY:rs_store,INCLUDE_DIRECTORIES>)
  set_target_properties(${program} PROPERTIES OUTPUT_NAME ranksweep
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${stand_in}/bin)
endforeach()
