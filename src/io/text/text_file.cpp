#include "io/text/text_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/text/decoding.hpp"
#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"

namespace ranksweep::text {

std::string decoded_text(std::string_view bytes, std::string_view name) {
  std::string text = to_utf8(bytes, [&] { return bytes; }, name);
  refuse_binary(text, name);
  text.resize(LineEnds().normalise(text));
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
