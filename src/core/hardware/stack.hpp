// The software that runs the training.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/hardware/dtype.hpp"

namespace ranksweep::hardware {

enum class Stack : std::uint8_t { megatron_core, megatron_legacy, megatron_deepspeed, pytorch_fsdp, torchtitan };
constexpr std::array<std::string_view, 5> names_of(Stack /*tag*/) {
  return {"megatron-core", "megatron-legacy", "megatron-deepspeed", "pytorch-fsdp", "torchtitan"};
}

constexpr bool is_megatron(Stack stack) { return stack < Stack::pytorch_fsdp; }

constexpr Dtype default_grad_dtype(Stack stack, Dtype dtype) {
  if (dtype == Dtype::fp16) return Dtype::fp16;
  return stack == Stack::pytorch_fsdp && dtype != Dtype::fp32 ? Dtype::bf16 : Dtype::fp32;
}

// Older stacks send each tensor-parallel rank's share of a pipeline message, and gather it on arrival.
constexpr bool scatters_pipeline_sends(Stack stack) {
  return stack == Stack::megatron_legacy || stack == Stack::megatron_deepspeed;
}

// Whether the weight-gradient GEMM adds straight into the gradient buffer.
constexpr bool accumulates_in_gemm(Stack stack) {
  return stack == Stack::megatron_core || stack == Stack::megatron_legacy;
}

}  // namespace ranksweep::hardware
