// What a narrow dtype's recipe means for a tensor, after Transformer Engine's common/recipe and torchao's float8.
#pragma once

#include "core/parallel/training.hpp"

namespace ranksweep::parallel {

struct NarrowFormat {
  double bytes = 1;  // of an element, with its share of the scales
  // Whether each row or block has a scale, so that the transposed tensor must be cast apart.
  bool has_many_scales = false;
  // Passes over the wide tensor to find its scales and cast it; 0 where the kernel that makes the tensor casts it.
  int wide_reads = 0;

  // A GEMM's operand is needed as it is in one pass, and transposed in another.
  int copies(bool has_microscaling) const { return has_many_scales || !has_microscaling ? 2 : 1; }
};

constexpr NarrowFormat narrow_format(const Recipe& recipe) {
  // An FP8 scale for 16 elements, after a pass for the largest value.
  if (recipe.dtype == hardware::Dtype::fp4) return {.bytes = 0.5 + 1.0 / 16, .has_many_scales = true, .wide_reads = 2};
  if (recipe.dtype != hardware::Dtype::fp8) return {};
  switch (recipe.precision_recipe) {
    case PrecisionRecipe::tensorwise: return {.wide_reads = 2};
    case PrecisionRecipe::rowwise: return {.has_many_scales = true, .wide_reads = 3};
    // An fp32 scale for 128 elements, or a one-byte scale for 32.
    case PrecisionRecipe::blockwise:
    case PrecisionRecipe::mxfp8: return {.bytes = 1 + 1.0 / 32, .has_many_scales = true, .wide_reads = 1};
    default: return {};
  }
}

// Four bits, a one-byte scale for 64 weights, and an fp32 scale for 256 of those (Dettmers et al., 2023).
inline constexpr double kNf4Bytes = 0.5 + 1.0 / 64 + 4.0 / (64 * 256);

// Of a frozen weight in a layer's linear.
constexpr double frozen_weight_bytes(const Recipe& recipe) {
  if (recipe.frozen_dtype == FrozenDtype::nf4) return kNf4Bytes;
  const bool is_narrow = recipe.fp8_parameters && hardware::is_narrow(recipe.dtype);
  return is_narrow ? narrow_format(recipe).bytes : hardware::stored_bytes(recipe.dtype);
}

}  // namespace ranksweep::parallel
