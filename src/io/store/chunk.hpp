// One column's rows as HDF5's shuffle and deflate filters would leave them.
#pragma once

#include <cstdint>
#include <string_view>

namespace ranksweep::store {

struct Chunk {
  std::string_view bytes;  // a zlib stream
  bool shuffled = true;    // the stream holds every value's first byte, then every second byte, and so on
};

// The bit in HDF5's filter mask for a chunk that left out the first filter.
inline constexpr std::uint32_t kShuffleSkipped = 1;

}  // namespace ranksweep::store
