// The ways a command can end early. Any other exception is a failure too, and exits with status 1.
#pragma once

#include <stdexcept>
#include <string_view>

namespace ranksweep::text {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitStopped = 75;

// Bad usage or input. The message says where, what, and what would work.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The input was fine but the work could not be done, as on a full disk.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A signal stopped the work, and its progress is saved.
struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Prints "warning: ..." on standard error.
void warn(std::string_view message);

// Turns warnings off, for the ranks of a job that would only repeat those of rank 0.
void silence_warnings();

}  // namespace ranksweep::text
