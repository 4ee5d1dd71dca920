# The installed library. It holds the parts that it needs and hides their symbols, so users link nothing else.
add_library(ranksweep_library SHARED study.cpp)
add_library(ranksweep::ranksweep ALIAS ranksweep_library)
set_target_properties(ranksweep_library PROPERTIES OUTPUT_NAME ranksweep EXPORT_NAME ranksweep SOVERSION 1
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(ranksweep_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(ranksweep_library INTERFACE cxx_std_17)
target_link_libraries(ranksweep_library PRIVATE rs_spec fmt::fmt Threads::Threads)
if(NOT APPLE)
  target_link_options(ranksweep_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()
