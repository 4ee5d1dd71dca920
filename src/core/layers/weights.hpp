// A block's weights. A linear is declared once, and its tensors, its FLOPs and its kernels all follow from that.
#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::layers {

struct Linear {
  // How Megatron's tensor_parallel/layers.py shares it among the TP ranks.
  enum class Parallel : std::uint8_t { whole, column, row };

  Parallel parallel = Parallel::whole;
  std::int64_t in = 0;
  std::int64_t out = 0;
  bool bias = false;
  bool narrow = true;  // whether narrow training narrows its GEMMs, and whether LoRA may adapt it
  int parts = 1;       // projections that it joins, each of which gets an adapter
  bool in_mixer = true;

  // Of its adapters together; 0 if it has none.
  int adapter_rank(const parallel::Recipe& recipe) const {
    return narrow && (in_mixer || recipe.lora_targets == parallel::LoraTargets::all) ? parts * recipe.lora_rank : 0;
  }
  // A matrix down to the rank for each part, and one up from it (Hu et al., 2021).
  std::int64_t adapter_elements(const parallel::Recipe& recipe) const {
    return adapter_rank(recipe) * (in * parts + out) / parts;
  }
};

enum class Sharding : std::uint8_t {
  tensor,      // split over the tensor-parallel group
  replicated,  // whole on every rank; sequence parallelism must sum its gradients
  head_norm,   // whole on every rank, which sees only its own heads, so its gradients are always summed
  buffer,      // whole on every rank, and set by a rule rather than by a gradient
  positions,   // whole on every rank, and its gradient is too
  expert,      // split over the expert and expert-tensor groups
};

struct Tensor {
  std::int64_t elements = 0;  // on one rank
  Sharding sharding = Sharding::tensor;
  std::int64_t products = 0;  // for one token, over all ranks
  bool is_trained = true;
  bool is_narrow = false;     // a weight of a linear that is
  double muon_flops = 0;      // on one rank
  std::int64_t matrices = 1;  // one for each of the rank's experts
};

struct Shards {
  int tp = 1;
  int ep = 1;
  int etp = 1;
};

// One rank's tensors, in model order.
class WeightList {
 public:
  WeightList(const model::Model& model, const parallel::Recipe& recipe, Shards shards);

  // A weight of the model itself, which LoRA freezes.
  void add(Tensor tensor) {
    tensor.is_trained = !recipe_.has_adapters() && tensor.sharding != Sharding::buffer;
    tensors.push_back(tensor);
  }
  // Weights that take part in no GEMM, and are split with the heads.
  void add_split(std::int64_t elements) { add({elements / shards_.tp, Sharding::tensor}); }
  void add_norm(std::int64_t width, Sharding sharding = Sharding::replicated);
  void add_linear(const Linear& linear);
  // The two linears of a routed expert, for all of the rank's experts.
  void add_experts(const Linear& up, const Linear& down);

  std::vector<Tensor> tensors;

 private:
  // `copies` of the linear, each split over `ranks`, of which a token meets `met`.
  void add_matrices(const Linear& linear, Sharding sharding, std::int64_t copies, int ranks, int met);

  const model::Model& model_;
  const parallel::Recipe& recipe_;
  Shards shards_;
};

}  // namespace ranksweep::layers
