// The checksum that ends a zlib stream (RFC 1950). ISA-L's was a tenth of a trace job's time, and has no short cut for
// repeated bytes.
#pragma once

#include <cstdint>
#include <span>

namespace ranksweep::store {

class Adler32 {
 public:
  void add(std::span<const std::uint8_t> bytes);
  void add_repeated(std::uint8_t byte, std::size_t count);
  std::uint32_t value() const { return sum_ | sum_of_sums_ << 16; }

 private:
  // `weighted` counts the last byte once, the one before it twice, and so on.
  void extend(std::uint64_t count, std::uint64_t sum, std::uint64_t weighted);

  std::uint64_t sum_ = 1;
  std::uint64_t sum_of_sums_ = 0;
};

}  // namespace ranksweep::store
