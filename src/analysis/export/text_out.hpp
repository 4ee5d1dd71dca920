// A file that is written in many small pieces.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "io/output/file_stream.hpp"

namespace ranksweep::exports {

// `value` over 10^decimals, exactly: nanoseconds as milliseconds are Scaled{nanos, 6}.
struct Scaled {
  std::int64_t value = 0;  // not negative
  int decimals = 0;
};

// Throws RunError when the disk takes no more.
class TextOut {
 public:
  explicit TextOut(output::FileStream file);

  template <typename... Pieces>
  void write(const Pieces&... pieces) {
    (put(pieces), ...);
  }

  // The pieces with commas between them, and a line end.
  template <typename First, typename... Rest>
  void write_row(const First& first, const Rest&... rest) {
    put(first);
    (write(",", rest), ...);
    put("\n");
  }

  void close();

 private:
  static constexpr std::size_t kLongestNumber = 48;

  char* room_for(std::size_t bytes) {
    if (buffer_.size() - used_ < bytes) flush(bytes);
    return buffer_.data() + used_;
  }
  void flush(std::size_t room);

  void put(std::string_view text) {
    std::memcpy(room_for(text.size()), text.data(), text.size());
    used_ += text.size();
  }
  void put(std::int64_t number);
  void put(std::integral auto number) { put(static_cast<std::int64_t>(number)); }
  void put(double number);
  void put(Scaled number);

  output::FileStream file_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

}  // namespace ranksweep::exports
