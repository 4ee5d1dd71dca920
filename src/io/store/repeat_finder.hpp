// Finds runs and cycles in a column. It looks only at whole values, and gives up early on noise.
#pragma once

#include "io/store/zlib_writer.hpp"

namespace ranksweep::store {

// Writes `bytes`, which are values of `width` bytes, as one block. Returns false, and leaves `writer` as it was, once
// that has taken clearly more than `most_share` of the bytes that it has covered.
bool write_repeats(std::span<const std::uint8_t> bytes, std::size_t width, double most_share, ZlibWriter& writer);

}  // namespace ranksweep::store
