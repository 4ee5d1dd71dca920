// RapidJSON's AutoUTFInputStream finds the encoding and decodes it. Its rule is fixed (the mark, else RFC 4627's), so
// it never takes one 8-bit encoding for another as a statistical detector may, and it is only a header.
#include "io/text/decoding.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>

#include <array>

#include "io/text/errors.hpp"

namespace ranksweep::text {
namespace {

// NOLINTBEGIN(readability-identifier-naming): the names of RapidJSON's stream concept
// Unlike RapidJSON's MemoryStream, this one counts past the end, which shows a torn character, and lets a file of under
// four bytes be recognised.
struct ByteStream {
  using Ch = char;

  explicit ByteStream(std::string_view all) : bytes(all) { all.copy(first.data(), first.size()); }
  const char* Peek4() const { return first.data(); }
  char Take() { return ++taken <= bytes.size() ? bytes[taken - 1] : '\0'; }

  std::string_view bytes;
  std::array<char, 4> first{'\n', '\n', '\n', '\n'};
  std::size_t taken = 0;
};

struct StringSink {
  using Ch = char;

  void Put(char byte) { text += byte; }

  std::string text;
};
// NOLINTEND(readability-identifier-naming)

// It reads one code unit ahead.
using Decoder = rapidjson::AutoUTFInputStream<unsigned, ByteStream>;

// RFC 4627's rule needs two Latin characters, and unmarked UTF-16 may start with only one, as in "Měření". The library
// has a default for when its rule is silent: that is what it makes of the first character twice.
rapidjson::UTFType default_encoding(std::string_view head) {
  const std::string twice = fmt::format("{0}{0}", head.substr(0, 2));
  ByteStream bytes(twice);
  return Decoder(bytes).GetType();
}

}  // namespace

std::string to_utf8(std::string_view head, const std::function<std::string_view()>& whole_file, std::string_view name) {
  ByteStream bytes(head);
  Decoder decoder(bytes, default_encoding(head));
  if (decoder.GetType() == rapidjson::kUTF8) return std::string(head.substr(bytes.taken - 1));

  constexpr std::array kNames{"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
  const std::size_t unit_bytes = decoder.GetType() < rapidjson::kUTF32LE ? 2 : 4;
  bytes.bytes = whole_file();
  StringSink utf8;
  for (std::size_t at = bytes.taken - unit_bytes; at < bytes.bytes.size(); at = bytes.taken - unit_bytes) {
    const bool valid = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(decoder, utf8);
    if (!valid || bytes.taken - unit_bytes > bytes.bytes.size()) {
      throw InputError(
          fmt::format("{}: byte {} is not valid {}; save it as UTF-8", name, at, kNames[decoder.GetType()]));
    }
  }
  refuse_binary(utf8.text, name);
  return std::move(utf8.text);
}

void refuse_binary(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos) throw InputError(fmt::format("{}: not a text file", name));
}

std::size_t LineEnds::normalise(std::span<char> piece) {
  const bool has_return = std::string_view(piece.data(), piece.size()).find('\r') != std::string_view::npos;
  if (!after_return_ && !has_return) return piece.size();
  std::size_t kept = 0;
  for (const char letter : piece) {
    if (letter != '\n' || !after_return_) piece[kept++] = letter == '\r' ? '\n' : letter;
    after_return_ = letter == '\r';
  }
  return kept;
}

}  // namespace ranksweep::text
