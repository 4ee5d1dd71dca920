#include "analysis/export/text_out.hpp"

#include <charconv>
#include <utility>

namespace ranksweep::exports {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 17U;

}  // namespace

TextOut::TextOut(output::FileStream file) : file_(std::move(file)), buffer_(kBufferBytes) {}

void TextOut::flush(std::size_t room) {
  file_.write({buffer_.data(), used_});
  used_ = 0;
  if (buffer_.size() < room) buffer_.resize(room);
}

void TextOut::close() {
  flush(0);
  file_.close();
}

void TextOut::put(std::int64_t number) {
  char* at = room_for(kLongestNumber);
  used_ += std::to_chars(at, at + kLongestNumber, number).ptr - at;
}

void TextOut::put(double number) {
  char* at = room_for(kLongestNumber);
  used_ += std::to_chars(at, at + kLongestNumber, number).ptr - at;
}

void TextOut::put(Scaled number) {
  char* at = room_for(kLongestNumber);
  const std::size_t digits = std::to_chars(at, at + kLongestNumber, number.value).ptr - at;
  const auto decimals = static_cast<std::size_t>(number.decimals);
  if (digits > decimals) {
    char* point = at + digits - decimals;
    std::memmove(point + 1, point, decimals);
    *point = '.';
    used_ += digits + 1;
  } else {
    std::memmove(at + 2 + decimals - digits, at, digits);
    std::memset(at, '0', 2 + decimals - digits);
    at[1] = '.';
    used_ += decimals + 2;
  }
}

}  // namespace ranksweep::exports
