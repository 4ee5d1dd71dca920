// One column's rows as HDF5's shuffle and deflate filters would leave them.
#pragma once

#include <cstdint>
#include <string_view>

namespace ranksweep {

struct Chunk {
  std::string_view bytes;  // a zlib stream
  bool shuffled = true;    // the stream holds every value's first byte, then every second byte, and so on
};

// The bit in HDF5's filter mask for a chunk that left out the first filter.
inline constexpr std::uint32_t kShuffleSkipped = 1;

}  // namespace ranksweep

// Compiles a loop for several instruction sets, and picks one when the program starts.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define RANKSWEEP_VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define RANKSWEEP_VECTORISED
#endif
