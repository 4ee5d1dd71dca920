#include "io/store/chunk_decoder.hpp"

#include <isa-l/igzip_lib.h>

#include <memory>
#include <vector>

#include "core/base/vectorised.hpp"

namespace ranksweep::store {
namespace {

template <std::size_t kWidth>
RANKSWEEP_VECTORISED void unshuffle(const char* __restrict planes, char* __restrict values, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t plane = 0; plane < kWidth; ++plane) values[row * kWidth + plane] = planes[plane * rows + row];
  }
}

bool inflate_exactly(std::string_view stream, std::span<char> bytes) {
  thread_local const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(stream.data()));
  state->avail_in = stream.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
  state->avail_out = bytes.size();
  state->crc_flag = ISAL_ZLIB;
  return isal_inflate_stateless(state.get()) == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH &&
         state->avail_out == 0;
}

}  // namespace

bool decode_chunk(const Chunk& chunk, std::size_t width, std::span<char> values) {
  if (!chunk.shuffled || width == 1) return inflate_exactly(chunk.bytes, values);
  thread_local std::vector<char> planes;
  if (planes.size() < values.size()) planes.resize(values.size());
  if (!inflate_exactly(chunk.bytes, {planes.data(), values.size()})) return false;
  const auto restore = width == 2 ? unshuffle<2> : width == 4 ? unshuffle<4> : unshuffle<8>;
  restore(planes.data(), values.data(), values.size() / width);
  return true;
}

}  // namespace ranksweep::store
