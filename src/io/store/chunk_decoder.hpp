#pragma once

#include <span>

#include "io/store/chunk.hpp"

namespace ranksweep::store {

// Fills `values`, of `width` bytes each. False when the chunk is damaged or of another size.
bool decode_chunk(const Chunk& chunk, std::size_t width, std::span<char> values);

}  // namespace ranksweep::store
