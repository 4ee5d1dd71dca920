// Reads JSON-shaped values and tables. Each function throws when the value has another shape.
#pragma once

#include <stdexcept>

#include "io/format/table.hpp"

namespace ranksweep {

inline const format::Value::Array& items_of(const format::Value& value) {
  return std::get<format::Value::Array>(value.data);
}

inline format::Value member_of(const format::Value& object, const std::string& key) {
  for (const auto& [name, member] : std::get<format::Value::Object>(object.data)) {
    if (name == key) return member;
  }
  throw std::out_of_range("no member " + key);
}

// `path` is keys and positions with dots between, as in "datasets.0.mean".
inline format::Value value_at(const format::Value& value, const std::string& path) {
  const std::size_t dot = path.find('.');
  const std::string step = path.substr(0, dot);
  const bool is_array = std::holds_alternative<format::Value::Array>(value.data);
  format::Value found = is_array ? items_of(value).at(std::stoul(step)) : member_of(value, step);
  return dot == std::string::npos ? found : value_at(found, path.substr(dot + 1));
}

inline double number_at(const format::Value& value, const std::string& path) {
  const format::Value found = value_at(value, path);
  const auto* whole = std::get_if<std::int64_t>(&found.data);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(found.data);
}

inline std::string text_at(const format::Value& value, const std::string& path) {
  return std::get<std::string>(value_at(value, path).data);
}

inline std::size_t size_at(const format::Value& value, const std::string& path) {
  return items_of(value_at(value, path)).size();
}

}  // namespace ranksweep
