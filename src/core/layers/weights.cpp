#include "core/layers/weights.hpp"

#include <algorithm>

namespace ranksweep::layers {
namespace {

// Megatron's five Newton-Schulz steps. Each has two products of the matrix with a square of its shorter side, and one
// of two such squares. Every tensor-parallel rank does the whole matrix (its muon_tp_mode "duplicated").
double newton_schulz_flops(const Linear& linear) {
  constexpr double kSteps = 5;
  const double side = std::min(linear.in, linear.out);
  return kSteps * 2 * side * (2.0 * linear.in * linear.out + side * side);
}

}  // namespace

WeightList::WeightList(const model::Model& model, const parallel::Recipe& recipe, Shards shards)
    : model_(model), recipe_(recipe), shards_(shards) {
  constexpr std::size_t kTensorsOfALayer = 24;
  tensors.reserve(kTensorsOfALayer);
}

void WeightList::add_norm(std::int64_t width, Sharding sharding) {
  add({width, sharding});
  if (model_.norm == model::Norm::layer) add({width, sharding});
}

void WeightList::add_matrices(const Linear& linear, Sharding sharding, std::int64_t copies, int ranks, int met) {
  const std::int64_t elements = linear.in * linear.out;
  add({.elements = copies * elements / ranks,
       .sharding = sharding,
       .products = elements * met,
       .is_narrow = linear.narrow,
       .muon_flops = linear.narrow ? copies * newton_schulz_flops(linear) : 0,
       .matrices = copies});
  if (const std::int64_t adapters = linear.adapter_elements(recipe_); adapters > 0)
    tensors.push_back({copies * adapters / ranks, sharding, adapters * met});
}

void WeightList::add_linear(const Linear& linear) {
  const bool is_whole = linear.parallel == Linear::Parallel::whole;
  add_matrices(linear, is_whole ? Sharding::replicated : Sharding::tensor, 1, is_whole ? 1 : shards_.tp, 1);
  if (!linear.bias) return;
  if (linear.parallel == Linear::Parallel::column) {
    add({linear.out / shards_.tp, Sharding::tensor});
  } else {
    add({linear.out, Sharding::replicated});
  }
}

void WeightList::add_experts(const Linear& up, const Linear& down) {
  const std::int64_t local = model_.experts / shards_.ep;
  for (const Linear& linear : {up, down}) add_matrices(linear, Sharding::expert, local, shards_.etp, model_.top_k);
  if (up.bias) add({local * (up.out / shards_.etp + down.out), Sharding::expert});
}

}  // namespace ranksweep::layers
