// Writes JSON (RFC 8259) piece by piece into memory. For a large document, send text() on and clear() now and then.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ranksweep::inline base {

// The white space between the items of one object or array.
enum class JsonSpacing : std::uint8_t {
  compact,   // {"a":1,"b":2}
  spaced,    // {"a": 1, "b": 2}
  indented,  // an item a line, two spaces a level
};

// A string literal that needs no escapes. The compiler checks that, so writing it is a plain copy.
struct JsonLiteral {
  consteval JsonLiteral(const char* literal) : text(literal) {
    for (const char each : text) {
      if (each < ' ' || each > '~' || each == '"' || each == '\\') std::abort();
    }
  }
  std::string_view text;
};

// `count` thousandths, written exactly and with all three decimals: nanoseconds as microseconds.
struct JsonThousandths {
  std::int64_t count = 0;
};

// The caller closes what it opens, and gives each value in an object a key.
class JsonWriter {
 public:
  std::string_view text() const { return {buffer_.data(), used_}; }
  // Forgets the text, but not the place in the document.
  void clear() { used_ = 0; }

  JsonWriter& open_object(JsonSpacing spacing = JsonSpacing::compact) { return open('{', '}', spacing); }
  JsonWriter& open_array(JsonSpacing spacing = JsonSpacing::compact) { return open('[', ']', spacing); }

  // Closes the innermost object or array.
  JsonWriter& close() {
    const Level closed = std::exchange(level_, outer_levels_.back());
    outer_levels_.pop_back();
    if (line_break_ || (closed.spacing == JsonSpacing::indented && closed.has_items)) put_line_break(closed.spacing);
    put_byte(closed.bracket);
    return *this;
  }

  // Starts the next item or closing bracket on a line of its own.
  JsonWriter& new_line() {
    line_break_ = true;
    return *this;
  }

  JsonWriter& key(std::string_view name) { return put_key(name); }

  // Takes nullptr, a bool, a number, JsonThousandths or a string. NaN and infinities become null, and bytes that are
  // not UTF-8 become U+FFFD.
  JsonWriter& value(const auto& scalar) {
    start_value();
    put(scalar);
    return *this;
  }

  // A number that the caller has spelled, in JSON's syntax.
  JsonWriter& spelled_number(std::string_view digits) {
    start_value();
    put_bytes(digits);
    return *this;
  }

  // A key and its value.
  [[gnu::always_inline]] JsonWriter& member(JsonLiteral name, const auto& scalar) {
    return put_key(name).value(scalar);
  }

 private:
  static constexpr std::size_t kLongestNumber = 32;

  struct Level {
    char bracket = '\0';
    JsonSpacing spacing = JsonSpacing::compact;
    bool has_items = false;
  };

  JsonWriter& open(char opening, char closing, JsonSpacing spacing) {
    start_value();
    put_byte(opening);
    outer_levels_.push_back(std::exchange(level_, {.bracket = closing, .spacing = spacing}));
    return *this;
  }

  [[gnu::always_inline]] void start_item() {
    const bool follows = std::exchange(level_.has_items, true);
    if (follows) put_byte(',');
    if (line_break_ || level_.spacing == JsonSpacing::indented) {
      put_line_break(level_.spacing);
    } else if (follows && level_.spacing == JsonSpacing::spaced) {
      put_byte(' ');
    }
  }

  void start_value() {
    if (!std::exchange(after_key_, false)) start_item();
  }

  [[gnu::always_inline]] JsonWriter& put_key(const auto& name) {
    start_item();
    put(name);
    put_byte(':');
    if (level_.spacing != JsonSpacing::compact) put_byte(' ');
    after_key_ = true;
    return *this;
  }

  void put_line_break(JsonSpacing spacing) {
    line_break_ = false;
    put_byte('\n');
    for (std::size_t level = 0; spacing == JsonSpacing::indented && level < outer_levels_.size(); ++level) {
      put_bytes("  ");
    }
  }

  void put(std::nullptr_t /*null*/) { put_bytes("null"); }
  void put(std::same_as<bool> auto flag) { put_bytes(flag ? "true" : "false"); }

  // A fraction gets the fewest digits that read back as the same number.
  template <typename Number>
    requires(std::is_arithmetic_v<Number> && !std::same_as<Number, bool>)
  void put(Number number) {
    if constexpr (std::floating_point<Number>) {
      if (!std::isfinite(number)) return put(nullptr);
    }
    char* const at = room_for(kLongestNumber);
    used_ += std::to_chars(at, at + kLongestNumber, number).ptr - at;
  }

  void put(JsonThousandths number) {
    if (number.count < 0) put_byte('-');
    put(std::abs(number.count / 1000));
    const auto decimals = static_cast<unsigned>(std::abs(number.count % 1000));
    const char fraction[] = {'.', digit(decimals / 100), digit(decimals / 10 % 10), digit(decimals % 10)};
    put_bytes({fraction, sizeof fraction});
  }

  [[gnu::always_inline]] void put(std::same_as<JsonLiteral> auto literal) {
    char* const at = room_for(literal.text.size() + 2);
    used_ += literal.text.size() + 2;
    at[0] = at[literal.text.size() + 1] = '"';
    std::memcpy(at + 1, literal.text.data(), literal.text.size());
  }

  void put(std::string_view string) {
    put_byte('"');
    while (!string.empty()) {
      char* const at = room_for(string.size());
      std::size_t plain = 0;
      for (; plain < string.size() && is_plain(string[plain]); ++plain) at[plain] = string[plain];
      used_ += plain;
      string.remove_prefix(plain);
      if (string.empty()) break;
      string.remove_prefix(is_ascii(string[0]) ? put_escape(string[0]) : put_multibyte(string));
    }
    put_byte('"');
  }

  static char digit(unsigned value) { return "0123456789abcdef"[value]; }
  static bool is_ascii(unsigned char byte) { return byte < 0x80; }
  static bool is_plain(unsigned char byte) { return byte >= ' ' && is_ascii(byte) && byte != '"' && byte != '\\'; }

  // This and put_multibyte return the number of bytes that they took.
  std::size_t put_escape(char byte) {
    const std::size_t named = std::string_view("\"\\\b\f\n\r\t").find(byte);
    put_byte('\\');
    if (named != std::string_view::npos) {
      put_byte("\"\\bfnrt"[named]);
    } else {
      const char code[] = {'u', '0', '0', digit(byte / 16), digit(byte % 16)};
      put_bytes({code, sizeof code});
    }
    return 1;
  }

  // The ranges are those of the Unicode Standard's table 3-7. The longest valid start of a character is one U+FFFD.
  std::size_t put_multibyte(std::string_view string) {
    const auto lead = static_cast<unsigned char>(string[0]);
    const std::size_t length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    std::size_t taken = 1;
    for (; taken < length && taken < string.size(); ++taken) {
      const auto byte = static_cast<unsigned char>(string[taken]);
      if (byte < lowest || byte > highest) break;
      lowest = 0x80;
      highest = 0xBF;
    }
    put_bytes(taken == length ? string.substr(0, taken) : "\xEF\xBF\xBD");
    return taken;
  }

  [[gnu::always_inline]] char* room_for(std::size_t bytes) {
    if (buffer_.size() - used_ < bytes) [[unlikely]] {
      buffer_.resize(2 * (used_ + bytes));
    }
    return buffer_.data() + used_;
  }

  [[gnu::always_inline]] void put_byte(char byte) {
    char* const at = room_for(1);
    ++used_;
    *at = byte;
  }

  void put_bytes(std::string_view bytes) {
    std::memcpy(room_for(bytes.size()), bytes.data(), bytes.size());
    used_ += bytes.size();
  }

  std::string buffer_;
  std::size_t used_ = 0;
  Level level_;
  std::vector<Level> outer_levels_;
  bool after_key_ = false;
  bool line_break_ = false;
};

}  // namespace ranksweep::inline base
