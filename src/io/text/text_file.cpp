#include "io/text/text_file.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"

namespace ranksweep::text {
namespace {

// UTF-16 without a mark shows as a zero byte beside each ASCII character.
const char* utf16_kind(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

std::string from_utf16(std::string bytes, const char* kind, std::string_view name) {
  std::string text(bytes.size() * 3 / 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", kind);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) {
    throw InputError(fmt::format("{}: byte {} is not valid {}; save it as UTF-8", name, bytes.size() - unread, kind));
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string decoded_text(std::string_view bytes, std::string_view name) {
  const char* kind = utf16_kind(bytes);
  std::string text = kind != nullptr ? from_utf16(std::string(bytes), kind, name) : std::string(bytes);
  if (text.find('\0') != std::string::npos) throw InputError(fmt::format("{}: not a text file", name));
  std::size_t kept = 0;
  for (std::size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

std::string read_text_file(const std::string& path, std::size_t limit_bytes) {
  note_input(path);
  const auto cannot_read = [&] { return InputError(fmt::format("{}: cannot read: {}", path, std::strerror(errno))); };
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                              [](std::FILE* open) { std::fclose(open); });
  if (!file) throw cannot_read();
  std::string bytes;
  std::array<char, 65536> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    bytes.append(piece.data(), size);
    if (bytes.size() > limit_bytes) {
      throw InputError(fmt::format("{}: larger than the limit of {} for such a file", path, human_bytes(limit_bytes)));
    }
  }
  if (std::ferror(file.get()) != 0) throw cannot_read();
  return decoded_text(bytes, path);
}

}  // namespace ranksweep::text
