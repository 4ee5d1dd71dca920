// Compresses chunks. A general compressor spends most of its time on bytes that are plainly constant or plainly noise,
// so this one sorts those out first, and searches only the rest. Any zlib inflates the result.
// It stays because it saves a whole sweep or trace over 15% against ISA-L, as `tools/bench storage` shows.
#pragma once

#include <vector>

#include "io/store/chunk.hpp"
#include "io/store/rows.hpp"

namespace ranksweep::store {

// The bytes depend on the values alone, so they are the same from any thread, rank or CPU.
class ChunkEncoder {
 public:
  // A chunk of `padded_rows` values, of which the first `rows` are given. It lasts until the next call.
  Chunk encode(ColumnValues values, std::size_t width, std::size_t rows, std::size_t padded_rows);

 private:
  std::span<const std::uint8_t> padded(const std::uint8_t* values, std::size_t width, std::size_t rows,
                                       std::size_t padded_rows);

  std::vector<std::uint8_t> padded_;
  std::vector<std::uint8_t> plane_;
  std::vector<std::uint8_t> output_;
};

}  // namespace ranksweep::store
