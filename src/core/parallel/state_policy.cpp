// The stages of sharding are ZeRO's (Rajbhandari et al., 2020), and the bytes are those of Megatron's optimizers and of
// PyTorch's fully_shard.
#include "core/parallel/state_policy.hpp"

#include "core/parallel/precision.hpp"

namespace ranksweep::parallel {
namespace {

constexpr double kFp32Bytes = 4;
// A byte, and an fp32 scale for each block of 256 (Dettmers et al., 2022, with bitsandbytes' blocks).
constexpr double kEightBitMomentBytes = 1 + kFp32Bytes / 256;

bool has_master_weights(const Recipe& recipe) { return recipe.master_weights && recipe.dtype != hardware::Dtype::fp32; }

DenseAndExpert trained_in_layers(const Holdings& held) { return {held.trained_in_layers() - held.expert, held.expert}; }

}  // namespace

StatePolicy::StatePolicy(const Setting& setting, const Grid& grid, const DataOptions& options)
    : shards_update_(options.zero >= 1),
      offloads_optimizer_(options.optimizer_offload),
      weight_bytes_(hardware::stored_bytes(setting.training->dtype)),
      gradient_bytes_(hardware::stored_bytes(setting.training->grad_dtype)) {
  const Recipe& recipe = *setting.training;
  const int replicas = options.shard_replicas(grid);
  ranks_ = {1.0 * grid.dp * grid.cp / replicas, setting.model->has_experts() ? 1.0 * grid.expert_dp() / replicas : 1};
  // In a pipeline, torchtitan keeps a stage's gathered weights and whole gradients until the step's last pass.
  const bool is_torchtitan = setting.runs_on(hardware::Stack::torchtitan);
  const bool stays_gathered = is_torchtitan && grid.pp > 1;
  const bool shards_gradients = options.zero >= 2 && !stays_gathered;
  const bool shards_weights = options.zero >= 3 && !stays_gathered;
  gradients_ = Part::of(gradient_bytes_, shards_gradients);
  if (options.zero >= 2) gradients_.sharded = gradient_bytes_;
  keep_weights(setting, shards_weights);
  keep_optimizer(recipe);
  // There the shards are the master weights, which are cast as they are gathered.
  if (is_torchtitan && shards_weights && has_master_weights(recipe) && !offloads_optimizer_) {
    weights_.sharded = kFp32Bytes;
    optimizer_bytes_ -= kFp32Bytes;
  }

  // FSDP, PyTorch's or Megatron's, has no way to turn its prefetching off.
  const bool is_fsdp =
      options.zero >= 2 && (setting.runs_on_current_stack() || setting.runs_on(hardware::Stack::pytorch_fsdp));
  each_step_ = {.shard_replicas = replicas, .overlaps = options.dp_overlap || is_fsdp};
  if (shards_gradients) each_microbatch_ = each_step_;
  (shards_gradients ? each_microbatch_ : each_step_).reduced_bytes = gradient_bytes_;
  if (!shards_update_) return;
  StateTraffic& gathers = shards_weights ? each_microbatch_ : each_step_;
  gathers.gathered_bytes = weight_bytes_;
  // Megatron gathers MXFP8 weights wide, in the gradient buffer, and casts them afterwards.
  if (recipe.has_narrow_parameters() && !recipe.has_adapters() && recipe.precision_recipe != PrecisionRecipe::mxfp8)
    gathers.narrow_saving = weight_bytes_ - narrow_format(recipe).bytes;
}

void StatePolicy::keep_weights(const Setting& setting, bool is_sharded) {
  const Recipe& recipe = *setting.training;
  weights_ = Part::of(weight_bytes_, is_sharded);
  frozen_ = Part::of(1, is_sharded);
  // Transformer Engine hands autograd a stand-in gradient for each shape of weight, and adds the real one in place.
  if (setting.runs_on(hardware::Stack::megatron_core)) stand_in_bytes_ = weight_bytes_;
  // It also keeps each layer's narrow weights for the whole step, where torchao casts them for every pass.
  if (!recipe.is_narrow() || setting.runs_on(hardware::Stack::torchtitan)) return;
  const NarrowFormat format = narrow_format(recipe);
  const bool has_microscaling = std::ranges::all_of(
      setting.cluster->pools, [](const hardware::Pool& pool) { return pool.device.has_microscaling(); });
  const int further_copies = format.copies(has_microscaling) - (recipe.fp8_parameters ? 1 : 0);
  if (!is_sharded) narrow_copy_bytes_ = further_copies * format.bytes;
  if (recipe.fp8_parameters && !recipe.has_adapters())
    narrow_saving_ = Part::of(weight_bytes_ - format.bytes, is_sharded);
}

void StatePolicy::keep_optimizer(const Recipe& recipe) {
  const bool is_eight_bit = recipe.optimizer == Optimizer::adam_8bit;
  const double moment = is_eight_bit ? kEightBitMomentBytes : hardware::stored_bytes(recipe.optimizer_dtype);
  // Muon keeps one moment for the layers' matrices, and leaves the rest to Adam (Jordan et al., 2024).
  if (recipe.optimizer == Optimizer::muon) muon_saving_ = moment;
  // Megatron widens 16-bit gradients, except in its precision-aware optimizer.
  const bool widens_gradients = gradient_bytes_ < kFp32Bytes && hardware::is_megatron(recipe.stack) &&
                                recipe.master_weights && moment == kFp32Bytes;
  optimizer_bytes_ = 2 * moment + (has_master_weights(recipe) ? kFp32Bytes : 0) + (widens_gradients ? kFp32Bytes : 0);
  // The update reads and writes the moments and the weight, and reads the gradient for its norm and again for the step.
  // From a master weight it also writes the one that the passes use.
  update_bytes_ =
      2 * (2 * moment + gradient_bytes_) + (recipe.master_weights ? 2 * kFp32Bytes + weight_bytes_ : 2 * weight_bytes_);
}

StateMemory StatePolicy::memory(const Holdings& held) const {
  const DenseAndExpert in_layers = trained_in_layers(held);
  const double optimizer = optimizer_bytes_ * updated(held) - muon_saving_ * updated(in_layers);
  // The piece in hand has whole gradients, and both it and the next have whole weights.
  const double unsharded = held.largest_piece * (each_microbatch_.reduced_bytes + 2 * each_microbatch_.gathered_bytes) +
                           2 * frozen_.sharded * held.largest_frozen_bytes;
  return {.weights = bytes_of(weights_, held) - bytes_of(narrow_saving_, in_layers) +
                     bytes_of(frozen_, held.frozen_bytes) + narrow_copy_bytes_ * held.in_layers,
          .gradients = bytes_of(gradients_, held),
          .optimizer = offloads_optimizer_ ? 0 : optimizer,
          .buffers = stand_in_bytes_ * held.shapes + unsharded,
          .on_host = offloads_optimizer_ ? optimizer + gradient_bytes_ * updated(held) : 0};
}

// The gradient buffer is then cleared.
UpdateWork StatePolicy::update(const Holdings& held) const {
  const double parameters = updated(held);
  const double bytes = parameters * update_bytes_ - 2 * muon_saving_ * updated(trained_in_layers(held));
  const double cleared = bytes_of(gradients_, held);
  const double flops = muon_saving_ > 0 ? updated(held.muon_flops) : 0;
  if (!offloads_optimizer_) return {.bytes = bytes + cleared, .flops = flops};
  const double copied = parameters * (gradient_bytes_ + weight_bytes_);
  return {.bytes = copied + cleared, .flops = flops, .host_link_bytes = copied, .host_bytes = bytes};
}

}  // namespace ranksweep::parallel
