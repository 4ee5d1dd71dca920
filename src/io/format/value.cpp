#include "io/format/value.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "core/base/json_writer.hpp"

namespace ranksweep::format {
namespace {

struct ValueWriter {
  JsonWriter& json;
  JsonSpacing spacing;

  void operator()(std::monostate /*null*/) const { json.value(nullptr); }
  // Released output has this library's spelling, such as 2.0 and 1e-05, whose last digit std::to_chars may not share.
  void operator()(double number) const { json.spelled_number(nlohmann::json(number).dump()); }
  void operator()(const Value::Array& items) const {
    json.open_array(spacing);
    for (const Value& item : items) std::visit(*this, item.data);
    json.close();
  }
  // A key that is given twice keeps its first place and its last value.
  void operator()(const Value::Object& members) const {
    json.open_object(spacing);
    std::unordered_map<std::string_view, const Value*> unwritten(members.size());
    for (const auto& [key, value] : members) unwritten[key] = &value;
    for (const auto& member : members) {
      if (const Value* last = std::exchange(unwritten[member.first], nullptr)) {
        json.key(member.first);
        std::visit(*this, last->data);
      }
    }
    json.close();
  }
  void operator()(const auto& scalar) const { json.value(scalar); }
};

}  // namespace

Value::Value() = default;
Value::Value(bool flag) : data(flag) {}
Value::Value(std::int64_t whole) : data(whole) {}
Value::Value(double number) {
  if (std::isfinite(number)) data = number;
}
Value::Value(std::string text) : data(std::move(text)) {}
Value::Value(std::string_view text) : data(std::string(text)) {}
Value::Value(const char* text) : data(std::string(text)) {}
Value::Value(Array items) : data(std::move(items)) {}
Value::Value(Object members) : data(std::move(members)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

std::string to_json(const Value& value, bool indented) {
  JsonWriter json;
  std::visit(ValueWriter{json, indented ? JsonSpacing::indented : JsonSpacing::compact}, value.data);
  return std::string(json.text());
}

}  // namespace ranksweep::format
