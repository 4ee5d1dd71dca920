#include "io/store/chunk_encoder.hpp"

#include <algorithm>

#include "core/base/vectorised.hpp"
#include "io/store/adler32.hpp"
#include "io/store/repeat_finder.hpp"

namespace ranksweep::store {
namespace {

// The search for repeats must shrink the data to this share to be worth its time.
constexpr double kMostShareOfValues = 0.7;
constexpr double kMostShareOfPlane = 0.4;

template <typename Unsigned>
Unsigned value_at(const std::uint8_t* values, std::size_t row) {
  Unsigned value = 0;
  std::memcpy(&value, values + row * sizeof value, sizeof value);
  return value;
}

template <typename Unsigned>
RANKSWEEP_VECTORISED std::uint64_t varying_bits(const std::uint8_t* values, std::size_t rows) {
  const auto first = value_at<Unsigned>(values, 0);
  Unsigned varying = 0;
  for (std::size_t row = 0; row < rows; ++row) varying |= value_at<Unsigned>(values, row) ^ first;
  return varying;
}

// A plane is the same byte of every value.
template <typename Unsigned>
RANKSWEEP_VECTORISED void copy_plane(const std::uint8_t* __restrict values, std::size_t rows, unsigned plane,
                                     std::uint8_t* __restrict target) {
  for (std::size_t row = 0; row < rows; ++row) target[row] = value_at<Unsigned>(values, row) >> 8 * plane;
}

constexpr std::array kVaryingBits{varying_bits<std::uint8_t>, varying_bits<std::uint16_t>, varying_bits<std::uint32_t>,
                                  varying_bits<std::uint64_t>};
constexpr std::array kCopyPlane{copy_plane<std::uint8_t>, copy_plane<std::uint16_t>, copy_plane<std::uint32_t>,
                                copy_plane<std::uint64_t>};

void grow(std::vector<std::uint8_t>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

}  // namespace

std::span<const std::uint8_t> ChunkEncoder::padded(const std::uint8_t* values, std::size_t width, std::size_t rows,
                                                   std::size_t padded_rows) {
  if (rows == padded_rows) return {values, rows * width};
  padded_.assign(values, values + rows * width);
  padded_.resize(padded_rows * width);
  for (std::size_t at = rows * width; at < padded_.size(); ++at) padded_[at] = padded_[at - width];
  return padded_;
}

Chunk ChunkEncoder::encode(ColumnValues values, std::size_t width, std::size_t rows, std::size_t padded_rows) {
  const auto* first = static_cast<const std::uint8_t*>(values.data);
  const int by_width = std::countr_zero(width);
  const std::uint64_t varying = values.constant ? 0 : kVaryingBits.at(by_width)(first, rows);
  const auto plane_varies = [&](unsigned plane) { return (varying >> 8 * plane & 0xFF) != 0; };
  int varying_planes = 0;
  for (unsigned plane = 0; plane < width; ++plane) varying_planes += plane_varies(plane) ? 1 : 0;
  const auto bytes = varying == 0 ? std::span<const std::uint8_t>() : padded(first, width, rows, padded_rows);

  grow(output_, ZlibWriter::room_for(padded_rows * width));
  ZlibWriter writer(output_.data());
  Adler32 adler;
  // Where whole values repeat, shuffling would make the search find each repeat once in every plane.
  const bool shuffled =
      varying_planes < 2 || !write_repeats(bytes, width, kMostShareOfValues * varying_planes / width, writer);
  if (!shuffled) adler.add(bytes);
  for (unsigned plane = 0; shuffled && plane < width; ++plane) {
    if (!plane_varies(plane)) {
      writer.repeat(first[plane], padded_rows);
      adler.add_repeated(first[plane], padded_rows);
      continue;
    }
    grow(plane_, padded_rows);
    kCopyPlane.at(by_width)(bytes.data(), padded_rows, plane, plane_.data());
    const std::span<const std::uint8_t> copied(plane_.data(), padded_rows);
    if (!write_repeats(copied, 1, kMostShareOfPlane, writer)) writer.store(copied);
    adler.add(copied);
  }
  writer.finish(adler.value());
  return {{reinterpret_cast<const char*>(output_.data()), static_cast<std::size_t>(writer.end() - output_.data())},
          shuffled};
}

}  // namespace ranksweep::store
