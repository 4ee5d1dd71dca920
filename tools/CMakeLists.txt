# Each command is a file in its program's folder, and registers itself (see src/cli/command.hpp).
get_property(parts GLOBAL PROPERTY RANKSWEEP_PARTS)
list(TRANSFORM parts PREPEND rs_)
foreach(program ranksweep ranksweep-report)
  file(GLOB sources CONFIGURE_DEPENDS ${program}/*.cpp)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ${parts} fmt::fmt Threads::Threads)
  if(NOT APPLE)
    target_link_options(${program} PRIVATE LINKER:--as-needed)  # The report program then starts without MPI.
  endif()
endforeach()
