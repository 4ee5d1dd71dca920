# Each command is a file in its program's folder, and registers itself (see cli/command.hpp).
add_subdirectory(cli)
get_property(libraries GLOBAL PROPERTY RANKSWEEP_LIBRARIES)
list(TRANSFORM libraries PREPEND rs_)
foreach(program ranksweep ranksweep-report)
  file(GLOB sources CONFIGURE_DEPENDS ${program}/*.cpp)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ${libraries} fmt::fmt Threads::Threads)
  target_compile_options(${program} PRIVATE -O1)  # The work is in the libraries.
  if(NOT APPLE)
    target_link_options(${program} PRIVATE LINKER:--as-needed)  # The report program then starts without MPI.
  endif()
endforeach()
if(RANKSWEEP_TESTS)
  add_subdirectory(benchmarks)
endif()
