#pragma once

#include <cstdio>
#include <cstdlib>

namespace ranksweep::inline base {

// Ends the program on a fault in the core itself, which no input can cause. The core has no exceptions.
[[noreturn]] inline void broken_invariant(const char* what) {
  std::fprintf(stderr, "ranksweep has a bug: %s\n", what);
  std::abort();
}

}  // namespace ranksweep::inline base
