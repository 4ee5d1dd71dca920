#include "analysis/export/text_out.hpp"

#include <cerrno>
#include <charconv>
#include <utility>

#include "io/text/errors.hpp"

namespace ranksweep::exports {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 17U;

[[noreturn]] void cannot_write(const std::string& path) {
  throw text::RunError(path + ": cannot write: " + std::strerror(errno));
}

}  // namespace

TextOut::TextOut(const std::string& path, std::string shown)
    : shown_(std::move(shown)), file_(std::fopen(path.c_str(), "wb")), buffer_(kBufferBytes) {
  if (file_ == nullptr) cannot_write(shown_);
}

TextOut::~TextOut() {
  if (file_ != nullptr) std::fclose(file_);
}

void TextOut::flush(std::size_t room) {
  if (std::fwrite(buffer_.data(), 1, used_, file_) != used_) cannot_write(shown_);
  used_ = 0;
  if (buffer_.size() < room) buffer_.resize(room);
}

void TextOut::close() {
  flush(0);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) cannot_write(shown_);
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
