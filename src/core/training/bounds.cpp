#include "core/training/bounds.hpp"

#include "core/training/stage_group.hpp"

namespace ranksweep::training {

void Bounds::set_grid(const parallel::Layout& layout) {
  const model::Model& model = *grid_.setting.model;
  const parallel::Training& training = *grid_.setting.training;
  const std::vector<hardware::Pool>& pools = grid_.setting.cluster->pools;
  counts_ = {1, 1.0 * (model.layers - model.expert_layers()), 1.0 * model.expert_layers(), 1};
  layer_ = index_of(model.has_experts() ? model::Piece::expert_layer : model::Piece::dense_layer);
  is_uniform_ = pools.size() == 1 && counts_[layer_] == model.layers;
  microbatches_ = 1.0 * training.global_batch / layout.micro_batch;
  step_ends_ = {};
  replica_memory_ = 0;
  for (const hardware::Pool& pool : pools) replica_memory_ += pool.device.usable_memory * pool.gpus;
  replica_memory_ /= layout.tp * layout.cp * layout.dp;

  const double dense_share = 1.0 / (layout.dp * layout.cp);
  const double expert_share = 1.0 / layout.expert_dp();
  const auto state_of = [&](const PieceMix& mix) {
    const ParameterCounts parameters = parameters_of(mix, grid_.parameters());
    const double whole = parameters.total();
    const double shard = parameters.dense * dense_share + parameters.expert * expert_share;
    const double weight = hardware::stored_bytes(training.dtype);
    const double gradient = hardware::stored_bytes(training.grad_dtype);
    const double optimizer = optimizer_bytes(training);
    return std::array{(weight + gradient + optimizer) * whole, (weight + gradient) * whole + optimizer * shard,
                      weight * whole + (gradient + optimizer) * shard, (weight + gradient + optimizer) * shard};
  };
  model_state_ = state_of(counts_);
  first_stage_state_ = state_of({1, counts_[1] / layout.pp, counts_[2] / layout.pp, 0});
}

double Bounds::least_step_time(const parallel::Layout& layout) {
  const std::vector<hardware::Pool>& pools = grid_.setting.cluster->pools;
  if (has_like_stages(layout) && !parallel::defers_weight_gradients(layout.schedule)) {
    // The last stage works on every microbatch, after the first has come to it and before the last has gone back.
    const PieceCosts& pieces = grid_.pieces(0, layout).costs(layout);
    const PieceCost& layer = pieces[layer_];
    const double layers = counts_[layer_] / layout.pp;
    const double microbatches = microbatches_ / layout.dp;
    const double ends = pieces.back().seconds() + (layout.pp == 1 ? pieces.front().seconds() : 0);
    const double launches = layer.host[0] + layer.host[1];
    const double last_stage = std::max(layers * layer.seconds() + ends, layers * launches);
    const double fill = (layout.pp - 1) * layers * std::max(layer.seconds(), launches) / layout.vpp;
    return grid_.straggler_stretch * (microbatches * last_stage + fill);
  }
  // Every GPU is busy all the time. Pools that take stages may take the pieces that suit them, so there only the
  // pieces of one kind are sure to be shared by speed.
  const bool counts_all = pools.size() == 1 || grid_.lanes > 1;
  double microbatches_per_s = 0;
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    const PieceCosts& pieces = grid_.pieces(static_cast<int>(pool), layout).costs(layout);
    double seconds = 0;
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      if (counts_all || piece == layer_) seconds += counts_[piece] * pieces[piece].seconds();
    }
    microbatches_per_s += pools[pool].gpus / (seconds * layout.tp * layout.cp);
  }
  return grid_.straggler_stretch * microbatches_ / microbatches_per_s;
}

// The first stage ends last, and only then sums its gradients, updates its weights and gathers them.
double Bounds::least_step_end(const parallel::Layout& layout) {
  if (!has_like_stages(layout) || parallel::defers_weight_gradients(layout.schedule)) return 0;
  double& seconds = step_ends_[2 * layout.zero + (layout.dp_overlap ? 1 : 0)];
  if (seconds > 0) return seconds;
  parallel::Layout one_bucket = layout;
  one_bucket.vpp = 1;
  grid_.link(layout);
  const StageState state =
      stage_state(grid_, one_bucket, {.all = {1, counts_[1] / layout.pp, counts_[2] / layout.pp, 0}});
  const double traffic = layout.dp_overlap ? 0 : state.reduce.transfer.seconds + state.gather.transfer.seconds;
  return seconds = traffic + grid_.tied_gradient_sum.seconds + state.update.seconds;
}

double Bounds::least_memory_share(const parallel::Layout& layout, int zero) {
  const double kept = counts_[layer_] * grid_.pieces(0, layout).costs(layout)[layer_].kept_bytes;
  if (!has_like_stages(layout)) return (model_state_[zero] + kept / 2) / replica_memory_;
  const double chunks = chunks_in_flight(layout, 0, static_cast<int>(microbatches_ / layout.dp));
  return (first_stage_state_[zero] * layout.pp + chunks * kept / layout.vpp) / replica_memory_;
}

}  // namespace ranksweep::training
