// The stages of sharding are ZeRO's (Rajbhandari et al., 2020), and the bytes are those of Megatron's optimizers.
#include "core/parallel/state_policy.hpp"

namespace ranksweep::parallel {
namespace {

constexpr double kFp32Bytes = 4;

}  // namespace

StatePolicy::StatePolicy(const Recipe& recipe, const DataOptions& options)
    : weights_{.bytes = 1.0 * hardware::stored_bytes(recipe.dtype), .sharded = options.zero >= 3},
      gradients_{.bytes = 1.0 * hardware::stored_bytes(recipe.grad_dtype), .sharded = options.zero >= 2} {
  // Adam has two moments and, unless the weights are fp32, a master weight. Megatron also widens 16-bit gradients.
  const double moments = 2.0 * hardware::stored_bytes(recipe.optimizer_dtype);
  const double master_weight = recipe.dtype == hardware::Dtype::fp32 ? 0 : kFp32Bytes;
  const bool widens_gradients = gradients_.bytes < kFp32Bytes && recipe.stack != hardware::Stack::pytorch_fsdp;
  optimizer_ = {.bytes = moments + master_weight + (widens_gradients ? kFp32Bytes : 0), .sharded = options.zero >= 1};
  // The update reads and writes the moments and an fp32 weight, reads the gradient for its norm and again for the step,
  // and writes the weight that the passes use.
  update_bytes_ = 2 * (moments + kFp32Bytes) + 2 * gradients_.bytes + weights_.bytes;

  // Eight-bit training caches each layer's weights in 8 bits, as they are and transposed.
  narrow_copy_bytes_ = hardware::is_eight_bit(recipe.dtype) && !weights_.sharded ? 2 : 0;
  // Transformer Engine hands autograd a stand-in gradient for each shape of weight, and adds the real one in place.
  stand_in_bytes_ = recipe.stack == hardware::Stack::megatron_core ? weights_.bytes : 0;

  (gradients_.sharded ? each_microbatch_ : each_step_).reduced_bytes = gradients_.bytes;
  if (optimizer_.sharded) (weights_.sharded ? each_microbatch_ : each_step_).gathered_bytes = weights_.bytes;
  each_microbatch_.overlaps = options.dp_overlap && gradients_.sharded;
  each_step_.overlaps = options.dp_overlap;
}

double StatePolicy::Part::parameters_kept(const Holdings& held, const Grid& grid) const {
  if (!sharded) return held.total();
  return held.dense / (grid.dp * grid.cp) + (held.expert > 0 ? held.expert / grid.expert_dp() : 0);
}

StateMemory StatePolicy::memory(const Holdings& held, const Grid& grid) const {
  // The piece in hand has whole gradients, and both it and the next have whole weights.
  const double unsharded_bytes = each_microbatch_.reduced_bytes + 2 * each_microbatch_.gathered_bytes;
  return {.weights = weights_.bytes_kept(held, grid) + narrow_copy_bytes_ * held.in_layers,
          .gradients = gradients_.bytes_kept(held, grid),
          .optimizer = optimizer_.bytes_kept(held, grid),
          .buffers = stand_in_bytes_ * held.shapes + held.largest_piece * unsharded_bytes};
}

// The gradient buffer is then cleared.
double StatePolicy::update_bytes(const Holdings& held, const Grid& grid) const {
  return optimizer_.parameters_kept(held, grid) * update_bytes_ + gradients_.bytes_kept(held, grid);
}

}  // namespace ranksweep::parallel
