// Stands in for io/store/chunk_encoder.cpp: HDF5's shuffle, then ISA-L's deflate. To be a fair rival it has a
// vectorised shuffle, and compresses each constant column only once.
#include <isa-l/igzip_lib.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "core/base/vectorised.hpp"
#include "io/store/chunk_encoder.hpp"

namespace ranksweep::store {
namespace {

template <typename Unsigned>
RANKSWEEP_VECTORISED void shuffle(const std::uint8_t* __restrict values, std::size_t rows, std::size_t padded_rows,
                                  std::uint8_t* __restrict planes) {
  for (std::size_t plane = 0; plane < sizeof(Unsigned); ++plane, planes += padded_rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      Unsigned value = 0;
      std::memcpy(&value, values + row * sizeof value, sizeof value);
      planes[row] = value >> 8 * plane;
    }
    std::memset(planes + rows, planes[rows - 1], padded_rows - rows);
  }
}

constexpr std::array kShuffles{shuffle<std::uint8_t>, shuffle<std::uint16_t>, shuffle<std::uint32_t>,
                               shuffle<std::uint64_t>};

std::string_view deflate(std::span<std::uint8_t> bytes, std::vector<std::uint8_t>& output) {
  thread_local isal_zstream stream;
  thread_local std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
  if (output.size() < 2 * bytes.size() + 1024) output.resize(2 * bytes.size() + 1024);
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = scratch.data();
  stream.level_buf_size = scratch.size();
  stream.gzip_flag = IGZIP_ZLIB;
  stream.end_of_stream = 1;
  stream.next_in = bytes.data();
  stream.avail_in = bytes.size();
  stream.next_out = output.data();
  stream.avail_out = output.size();
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::logic_error("ISA-L could not deflate a chunk");
  return {reinterpret_cast<const char*>(output.data()), stream.total_out};
}

}  // namespace

Chunk ChunkEncoder::encode(ColumnValues values, std::size_t width, std::size_t rows, std::size_t padded_rows) {
  const auto compress = [&](std::size_t given_rows) {
    if (plane_.size() < padded_rows * width) plane_.resize(padded_rows * width);
    kShuffles.at(std::countr_zero(width))(static_cast<const std::uint8_t*>(values.data), given_rows, padded_rows,
                                          plane_.data());
    return deflate({plane_.data(), padded_rows * width}, output_);
  };
  if (!values.constant) return {compress(rows)};
  thread_local std::map<std::pair<std::string, std::size_t>, std::string> constants;
  std::string& known = constants[{std::string(static_cast<const char*>(values.data), width), padded_rows}];
  if (known.empty()) known = compress(1);
  return {known};
}

}  // namespace ranksweep::store
