#include "io/store/zlib_writer.hpp"

#include <algorithm>

namespace ranksweep::store {
namespace {

// Huffman codes go into the stream from their highest bit.
constexpr std::uint16_t reversed(unsigned code, unsigned count) {
  unsigned result = 0;
  for (unsigned bit = 0; bit < count; ++bit) result |= (code >> bit & 1U) << (count - 1 - bit);
  return result;
}

// RFC 1951, section 3.2.6.
template <typename Code>
constexpr Code fixed_code(unsigned symbol) {
  if (symbol < 144) return {reversed(0x30 + symbol, 8), 8};
  if (symbol < 256) return {reversed(0x190 + symbol - 144, 9), 9};
  if (symbol < 280) return {reversed(symbol - 256, 7), 7};
  return {reversed(0xC0 + symbol - 280, 8), 8};
}

template <typename Code, std::size_t kCount>
constexpr std::array<Code, kCount> tabulate(Code (*code_of)(unsigned)) {
  std::array<Code, kCount> table{};
  for (unsigned index = 0; index < kCount; ++index) table[index] = code_of(index);
  return table;
}

}  // namespace

constinit const std::array<ZlibWriter::Code, 256> ZlibWriter::kLiterals = tabulate<Code, 256>(fixed_code<Code>);

// Four symbols share each power of two (section 3.2.5).
constinit const std::array<ZlibWriter::Code, 259> ZlibWriter::kLengths = tabulate<Code, 259>([](unsigned length) {
  if (length == kLongestMatch) return fixed_code<Code>(285);
  const unsigned beyond = std::max(length, 3U) - 3;
  const unsigned extra = std::bit_width(beyond | 4U) - 3;
  const Bits bits = fixed_code<Code>(257 + 4 * extra + (beyond >> extra)).bits().then({beyond % (1U << extra), extra});
  return Code{static_cast<std::uint16_t>(bits.value), static_cast<std::uint16_t>(bits.count)};
});

constinit const std::array<ZlibWriter::Code, 30> ZlibWriter::kDistances =
    tabulate<Code, 30>([](unsigned symbol) { return Code{reversed(symbol, 5), 5}; });

void ZlibWriter::store(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kLongestStored = 0xFFFF;
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), kLongestStored);
    put({0b000, 3});
    align();
    put({size | (size ^ kLongestStored) << 16, 32});
    next_ = std::copy_n(bytes.data(), size, next_);
    bytes = bytes.subspan(size);
  }
}

void ZlibWriter::repeat(std::uint8_t byte, std::size_t count) {
  ZlibWriter local = *this;  // A local cannot alias the output, and so stays in registers.
  local.open_block();
  const std::size_t spelled = count > kShortestMatch ? 1 : count;
  for (std::size_t index = 0; index < spelled; ++index) local.literals<1>(&byte);
  if (count > spelled) local.match(count - spelled, 1);
  local.close_block();
  *this = local;
}

void ZlibWriter::finish(std::uint32_t adler) {
  put({0b011, 3});  // an empty last block
  close_block();
  align();
  put({__builtin_bswap32(adler), 32});
}

}  // namespace ranksweep::store
