#include "store/chunk_encoder.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace ranksweep {

struct ChunkEncoder::State {
  isal_zstream stream;
  std::vector<std::uint8_t> scratch = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
  std::vector<std::uint8_t> planes;
  std::vector<std::uint8_t> output;
};

ChunkEncoder::ChunkEncoder() : state_(std::make_unique<State>()) {}
ChunkEncoder::~ChunkEncoder() = default;

Chunk ChunkEncoder::encode(ColumnValues values, std::size_t width, std::size_t rows, std::size_t padded_rows) {
  auto& [stream, scratch, planes, output] = *state_;
  const auto* bytes = static_cast<const std::uint8_t*>(values.data);
  const std::size_t given = values.constant ? 1 : rows;
  planes.resize(width * padded_rows);
  for (std::size_t plane = 0; plane < width; ++plane) {
    std::uint8_t* target = &planes[plane * padded_rows];
    for (std::size_t row = 0; row < given; ++row) target[row] = bytes[row * width + plane];
    std::fill(target + given, target + padded_rows, target[given - 1]);
  }
  output.resize(2 * planes.size() + 1024);
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = scratch.data();
  stream.level_buf_size = scratch.size();
  stream.gzip_flag = IGZIP_ZLIB;
  stream.next_in = planes.data();
  stream.avail_in = planes.size();
  stream.next_out = output.data();
  stream.avail_out = output.size();
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::logic_error("ISA-L could not compress a chunk");
  return {{reinterpret_cast<const char*>(output.data()), stream.total_out}, true};
}

}  // namespace ranksweep
