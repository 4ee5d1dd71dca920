#include "io/format/value.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace ranksweep::format {
namespace {

using Json = nlohmann::ordered_json;

struct JsonBuilder {
  Json operator()(std::monostate /*null*/) const { return nullptr; }
  Json operator()(const Value::Array& items) const {
    Json array = Json::array();
    for (const Value& item : items) array.push_back(std::visit(*this, item.data));
    return array;
  }
  Json operator()(const Value::Object& members) const {
    Json object = Json::object();
    for (const auto& [key, member] : members) object[key] = std::visit(*this, member.data);
    return object;
  }
  template <typename Scalar>
  Json operator()(const Scalar& scalar) const {
    return scalar;
  }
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
  return std::visit(JsonBuilder{}, value.data).dump(indented ? 2 : -1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ranksweep::format
