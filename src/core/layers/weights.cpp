#include "core/layers/weights.hpp"

namespace ranksweep::layers {

WeightList::WeightList(const model::Model& model, Shards shards) : model_(model), shards_(shards) {
  constexpr std::size_t kTensorsOfALayer = 24;
  tensors.reserve(kTensorsOfALayer);
}

void WeightList::add_norm(std::int64_t width) {
  add({width, Sharding::replicated});
  if (model_.norm == model::Norm::layer) add({width, Sharding::replicated});
}

void WeightList::add_linear(const Linear& linear) {
  const std::int64_t elements = linear.in * linear.out;
  if (linear.parallel == Linear::Parallel::whole) {
    add({elements, Sharding::replicated, elements});
  } else {
    add({elements / shards_.tp, Sharding::tensor, elements});
  }
  if (!linear.bias) return;
  if (linear.parallel == Linear::Parallel::column) {
    add({linear.out / shards_.tp, Sharding::tensor});
  } else {
    add({linear.out, Sharding::replicated});
  }
}

void WeightList::add_experts(const Linear& up, const Linear& down) {
  const std::int64_t local = model_.experts / shards_.ep;
  for (const Linear& linear : {up, down}) {
    const std::int64_t elements = linear.in * linear.out;
    add({local * elements / shards_.etp, Sharding::expert, elements * model_.top_k});
  }
  if (up.bias) add({local * (up.out / shards_.etp + down.out), Sharding::expert});
}

}  // namespace ranksweep::layers
