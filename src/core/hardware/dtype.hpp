#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ranksweep::hardware {

enum class Dtype : std::uint8_t { fp32, bf16, fp16, fp8, int8, fp4 };
constexpr std::array<std::string_view, 6> names_of(Dtype /*tag*/) {
  return {"fp32", "bf16", "fp16", "fp8", "int8", "fp4"};
}

// Of 8 bits or fewer.
constexpr bool is_narrow(Dtype dtype) { return dtype >= Dtype::fp8; }

// Bytes of a stored weight, gradient or activation. Narrow training narrows only the inputs of its GEMMs.
constexpr int stored_bytes(Dtype dtype) { return dtype == Dtype::fp32 ? 4 : 2; }

}  // namespace ranksweep::hardware
