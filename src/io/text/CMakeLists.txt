ranksweep_library(USES base LINKS fmt::fmt)

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
    -P ${PROJECT_SOURCE_DIR}/tools/cmake/revision.cmake
  BYPRODUCTS ${version_source} VERBATIM)
add_dependencies(rs_text revision)
target_sources(rs_text PRIVATE ${version_source})
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_path(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)
target_include_directories(rs_text SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
