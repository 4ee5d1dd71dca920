// Standard output and standard error, whatever they are connected to.
#pragma once

#include <string>

namespace ranksweep::output {

// Call it before any file is opened. Afterwards a write to a closed standard stream, to a broken pipe or past the
// file-size limit is an error that the writer sees: it neither kills the process nor lands in another file.
void guard_standard_streams();

// Prints one line on standard error, unless there is a host. A failure is ignored, since there is nowhere left to
// report it.
void announce(const std::string& line);

}  // namespace ranksweep::output
