ranksweep_library(USES base LINKS fmt::fmt)

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
    -P ${PROJECT_SOURCE_DIR}/tools/cmake/revision.cmake
  BYPRODUCTS ${version_source} VERBATIM)
add_dependencies(rs_text revision)
target_sources(rs_text PRIVATE ${version_source})
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The C library has iconv, but a prefix such as conda's may put GNU libiconv's header first, which needs its own library.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(rs_text PRIVATE ${ICONV_LIBRARY})
endif()
