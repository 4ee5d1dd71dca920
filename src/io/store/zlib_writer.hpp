// Writes a zlib stream (RFC 1950 and 1951) from literals, matches and stored bytes that the caller chooses. It uses
// deflate's fixed code, so nothing is counted or sorted. It is a small value: a copy marks a place to come back to.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace ranksweep::store {

static_assert(std::endian::native == std::endian::little);

class ZlibWriter {
 public:
  static constexpr std::size_t kWindow = 32768;
  static constexpr std::size_t kShortestMatch = 3;

  // What `output` must hold for `bytes` of data: a literal takes up to nine bits.
  static constexpr std::size_t room_for(std::size_t bytes) { return bytes + bytes / 4 + 256; }

  explicit ZlibWriter(std::uint8_t* output) : next_(output) { put({0x0178, 16}); }

  const std::uint8_t* end() const { return next_; }

  // Literals and matches go between these two.
  void open_block() { put({0b010, 3}); }
  void close_block() { put({0, 7}); }

  template <std::size_t kCount>
  void literals(const std::uint8_t* bytes) {
    if constexpr (kCount > 4) {
      literals<4>(bytes);
      literals<kCount - 4>(bytes + 4);
    } else {
      Bits joined;
      for (std::size_t index = 0; index < kCount; ++index) joined = joined.then(kLiterals[bytes[index]].bits());
      put(joined);
    }
  }

  // Any length from kShortestMatch up.
  void match(std::size_t length, std::size_t distance) {
    const Bits from = distance_bits(distance);
    if (length > kLongestMatch) {
      const Bits longest = kLengths[kLongestMatch].bits().then(from);
      for (; length >= kLongestMatch + kShortestMatch; length -= kLongestMatch) put(longest);
      if (length > kLongestMatch) {
        put(kLengths[kShortestMatch].bits().then(from));
        length -= kShortestMatch;
      }
    }
    put(kLengths[length].bits().then(from));
  }

  // Each of these is a whole block.
  void store(std::span<const std::uint8_t> bytes);
  void repeat(std::uint8_t byte, std::size_t count);

  void finish(std::uint32_t adler);

 private:
  static constexpr std::size_t kLongestMatch = 258;

  // The first bit to write is the lowest.
  struct Bits {
    std::uint64_t value = 0;
    unsigned count = 0;
    constexpr Bits then(Bits later) const { return {value | later.value << count, count + later.count}; }
  };
  struct Code {
    std::uint16_t value;
    std::uint16_t count;
    constexpr Bits bits() const { return {value, count}; }
  };
  static const std::array<Code, 256> kLiterals;
  static const std::array<Code, kLongestMatch + 1> kLengths;
  static const std::array<Code, 30> kDistances;

  // Two symbols share each power of two, and the bits below them follow as they are.
  static Bits distance_bits(std::size_t distance) {
    const auto beyond = static_cast<unsigned>(distance - 1);
    const unsigned extra = std::bit_width(beyond | 2U) - 2;
    return kDistances[2 * extra + (beyond >> extra)].bits().then({beyond & ((1U << extra) - 1), extra});
  }

  // Up to 56 bits.
  void put(Bits bits) {
    pending_ = pending_.then(bits);
    std::memcpy(next_, &pending_.value, sizeof pending_.value);
    next_ += pending_.count / 8;
    pending_ = {pending_.value >> (pending_.count & ~7U), pending_.count % 8};
  }
  void align() { put({0, (8 - pending_.count) % 8}); }

  std::uint8_t* next_;
  Bits pending_;
};

}  // namespace ranksweep::store
