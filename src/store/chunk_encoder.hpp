#pragma once

#include <memory>

#include "store/chunk.hpp"
#include "store/rows.hpp"

namespace ranksweep {

// Compresses chunks. The bytes depend on the values alone, so they are the same from any thread or rank.
class ChunkEncoder {
 public:
  ChunkEncoder();
  ~ChunkEncoder();

  // A chunk of `padded_rows` values, of which the first `rows` are given. It lasts until the next call.
  Chunk encode(ColumnValues values, std::size_t width, std::size_t rows, std::size_t padded_rows);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ranksweep
