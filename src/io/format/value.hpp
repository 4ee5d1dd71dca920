// A JSON-shaped value. It keeps the JSON library, which is slow to compile, out of every other file.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace ranksweep::format {

struct Value {
  using Array = std::vector<Value>;
  using Object = std::vector<std::pair<std::string, Value>>;  // in the order written

  Value();
  Value(bool flag);
  Value(std::int64_t whole);
  template <std::integral Integer>
  Value(Integer whole) : Value(static_cast<std::int64_t>(whole)) {}
  Value(double number);  // NaN and infinities become null
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(Array items);
  Value(Object members);
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  bool is_null() const { return std::holds_alternative<std::monostate>(data); }

  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> data;
};

// Numbers keep full precision. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Value& value, bool indented = true);

}  // namespace ranksweep::format
