set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS mpi serialization)
ranksweep_library(USES base text output format store
  LINKS fmt::fmt MPI::MPI_CXX Boost::mpi Boost::serialization Threads::Threads)
target_compile_options(rs_runner PRIVATE -O1)  # It handles whole blocks, never rows.

# Parts are resumed only by a build whose figures come from the same sources.
set(model_folders core jobs/sweep jobs/trace)
list(TRANSFORM model_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.[ch]pp")
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${model_folders})
set(digest_source ${CMAKE_CURRENT_BINARY_DIR}/model_digest.cpp)
add_custom_command(OUTPUT ${digest_source}
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${model_sources}" -DOUTPUT=${digest_source}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/model_digest.cmake
  DEPENDS ${model_sources} model_digest.cmake COMMENT "Taking a digest of the model's sources" VERBATIM)
target_sources(rs_runner PRIVATE ${digest_source})
set_source_files_properties(${digest_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
