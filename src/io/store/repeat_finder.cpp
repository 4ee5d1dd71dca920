#include "io/store/repeat_finder.hpp"

#include <algorithm>

#include "core/base/vectorised.hpp"

namespace ranksweep::store {
namespace {

using Word = std::uint64_t;

constexpr int kHashBits = 12;
// Values between two looks at the size, which is also what a cycle may take to start repeating.
constexpr std::size_t kStretch = 256;

inline Word word_at(const std::uint8_t* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The end of the bytes from `at` on that equal those `distance` before them.
inline const std::uint8_t* end_of_match(const std::uint8_t* at, const std::uint8_t* end, std::size_t distance) {
  constexpr std::ptrdiff_t kLine = 64;
  for (int words = 0; end - at >= std::ptrdiff_t{sizeof(Word)}; at += sizeof(Word)) {
    if (const Word differs = word_at(at) ^ word_at(at - distance); differs != 0)
      return at + std::countr_zero(differs) / 8;
    if (++words != 8) continue;
    // A match this long is likely to be much longer.
    for (; end - at >= kLine + std::ptrdiff_t{sizeof(Word)}; at += kLine) {
      Word differs = 0;
      for (std::ptrdiff_t next = 8; next <= kLine; next += 8)
        differs |= word_at(at + next) ^ word_at(at + next - distance);
      if (differs != 0) break;
    }
  }
  return at;
}

template <std::size_t kWidth>
RANKSWEEP_VECTORISED bool write_repeats_of(std::span<const std::uint8_t> bytes, double most_share, ZlibWriter& writer) {
  // Where a word last began a run, modulo 2^16. A wrong entry does no harm, since the word is compared.
  std::array<std::uint16_t, 1 << kHashBits> last_seen{};
  const std::uint8_t* const begin = bytes.data();
  const std::uint8_t* const end = begin + bytes.size();
  const std::uint8_t* const last_word = end - sizeof(Word);
  ZlibWriter output = writer;
  output.open_block();
  output.literals<kWidth>(begin);
  const std::uint8_t* at = begin + kWidth;
  while (at <= last_word) {
    const std::uint8_t* const stretch_end = at + std::min<std::ptrdiff_t>(last_word - at, kStretch * kWidth);
    while (at <= stretch_end) {
      const Word word = word_at(at);
      std::size_t distance = kWidth;
      if (word != word_at(at - kWidth)) {
        // The middle of a run is never entered: from a run's start, a match can go on through the whole cycle.
        std::uint16_t& seen = last_seen[word * 0x9E3779B97F4A7C15U >> (64 - kHashBits)];
        const auto here = static_cast<std::uint16_t>(at - begin);
        distance = static_cast<std::uint16_t>(here - seen);
        seen = here;
        if (word != word_at(at - distance) || distance - 1 >= ZlibWriter::kWindow) {
          output.literals<kWidth>(at);
          at += kWidth;
          continue;
        }
      }
      const std::size_t length = (end_of_match(at + sizeof(Word), end, distance) - at) / kWidth * kWidth;
      output.match(length, distance);
      at += length;
    }
    if (output.end() - writer.end() > most_share * (at - begin) + 2 * kStretch * kWidth) return false;
  }
  for (; at < end; at += kWidth) output.literals<kWidth>(at);
  output.close_block();
  writer = output;
  return true;
}

}  // namespace

bool write_repeats(std::span<const std::uint8_t> bytes, std::size_t width, double most_share, ZlibWriter& writer) {
  if (bytes.size() < 2 * sizeof(Word)) return false;
  constexpr std::array kByWidth{write_repeats_of<1>, write_repeats_of<2>, write_repeats_of<4>, write_repeats_of<8>};
  return kByWidth.at(std::countr_zero(width))(bytes, most_share, writer);
}

}  // namespace ranksweep::store
