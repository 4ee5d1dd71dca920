find_package(yaml-cpp REQUIRED)
if(TARGET yaml-cpp::yaml-cpp)
  set(yaml_library yaml-cpp::yaml-cpp)
else()
  set(yaml_library yaml-cpp)  # Its name before version 0.8.
endif()
ranksweep_library(USES base model hardware parallel layers training search timeline fabric text shell format tables
  LINKS fmt::fmt ${yaml_library})

foreach(name devices models profile track_record)
  file(READ catalogue/${name}.yaml ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalogue/${name}.yaml)
endforeach()
set(catalogue_source ${CMAKE_CURRENT_BINARY_DIR}/catalogue_text.cpp)
configure_file(catalogue_text.cpp.in ${catalogue_source} @ONLY)
target_sources(rs_spec PRIVATE ${catalogue_source})

target_compile_options(rs_spec PRIVATE -O1)  # Reading a spec is no hot path.
set_source_files_properties(${catalogue_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
