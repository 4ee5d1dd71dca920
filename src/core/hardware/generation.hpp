// What the training software could do at a date. It selects kernels and overheads; no constant drifts with time.
#pragma once

#include "core/base/month.hpp"
#include "core/hardware/stack.hpp"

namespace ranksweep::hardware {

enum class Generation : std::uint8_t {
  first,   // each stack brings its own attention kernel and its own gathers
  flash2,  // PyTorch ships FlashAttention-2 and FSDP2
  flash3,  // Transformer Engine has attention that is written for Hopper
  fused,   // routing is fused, the libraries are tuned for Blackwell, and PyTorch too takes the vendor's attention
};
constexpr std::array<std::string_view, 4> names_of(Generation /*tag*/) {
  return {"first", "flash2", "flash3", "fused"};
}

// The other stacks were measured only in the first.
constexpr bool has_generations(Stack stack) { return stack == Stack::megatron_core || stack == Stack::torchtitan; }

constexpr Generation newest_measured(Stack stack) {
  return has_generations(stack) ? Generation::fused : Generation::first;
}

constexpr Generation generation_of(Stack stack, Month date) {
  if (date == Month{}) return newest_measured(stack);
  if (date == Month::unknown()) return std::min(Generation::flash2, newest_measured(stack));
  if (date < Month::of(2024, 1)) return Generation::first;
  if (date < Month::of(2024, 9)) return Generation::flash2;
  return date < Month::of(2025, 9) ? Generation::flash3 : Generation::fused;
}

}  // namespace ranksweep::hardware
