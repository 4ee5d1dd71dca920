# Run by every build. Rewrites OUTPUT only when the revision has changed, so that nothing else recompiles.
execute_process(COMMAND git --git-dir=${SOURCE}/.git --work-tree=${SOURCE} describe --always --dirty --abbrev=12
  WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT revision)
  set(revision unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "io/text/version.hpp"
const char* ranksweep::text::program_version() { return "@VERSION@"; }
const char* ranksweep::text::program_revision() { return "@revision@"; }
]] @ONLY)
