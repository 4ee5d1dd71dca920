#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "core/base/enum_names.hpp"

namespace ranksweep::inline base {

// Some of an enum's values, of which it may have sixteen.
template <typename Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> values) {
    for (const Enum value : values) add(value);
  }

  constexpr void add(Enum value) { bits_ |= bit_of(value); }
  constexpr void remove(Enum value) { bits_ &= ~bit_of(value); }
  constexpr bool has(Enum value) const { return (bits_ & bit_of(value)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  // Bit n is the enum's value n.
  constexpr int bits() const { return bits_; }
  bool operator==(const EnumSet&) const = default;

 private:
  static_assert(kCountOf<Enum> <= 16);
  static constexpr unsigned bit_of(Enum value) { return 1U << index_of(value); }

  std::conditional_t<kCountOf<Enum> <= 8, std::uint8_t, std::uint16_t> bits_ = 0;
};

}  // namespace ranksweep::inline base
