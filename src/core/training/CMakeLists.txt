ranksweep_library(USES base model schedules parallel layers)
# As one unit, the small steps of an estimate inline into each other.
set_target_properties(rs_training PROPERTIES UNITY_BUILD_BATCH_SIZE 0)


# Wider packs are chosen at run time. They rest on GCC's `flatten`, which needs the optimiser (see packs_of.hpp).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT RANKSWEEP_SANITIZE)
  target_compile_definitions(rs_training PRIVATE RANKSWEEP_WIDE_PACKS)
  set_source_files_properties(packs_avx2.cpp PROPERTIES COMPILE_OPTIONS "-O2;-mavx2")
  set_source_files_properties(packs_avx512.cpp PROPERTIES COMPILE_OPTIONS "-O2;-mavx512dq;-mavx512vl")
endif()
