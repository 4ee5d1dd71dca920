// Users' spellings of enum values. An enum opts in with an overload of `names_of` beside it.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ranksweep::inline base {

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(Enum{})[static_cast<std::size_t>(value)];
}

template <typename Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

template <typename Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

template <typename Enum>
inline constexpr std::size_t kCountOf = names_of(Enum{}).size();

}  // namespace ranksweep::inline base
