// A block's weights. A linear is declared once, and its tensors, its FLOPs and its kernels all follow from that.
#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.hpp"

namespace ranksweep::layers {

struct Linear {
  // How Megatron's tensor_parallel/layers.py shares it among the TP ranks.
  enum class Parallel : std::uint8_t { whole, column, row };

  Parallel parallel = Parallel::whole;
  std::int64_t in = 0;
  std::int64_t out = 0;
  bool bias = false;
  bool narrow = true;  // whether 8-bit training narrows its GEMMs
};

enum class Sharding : std::uint8_t {
  tensor,      // split over the tensor-parallel group
  replicated,  // whole on every rank; sequence parallelism must sum its gradients
  positions,   // whole on every rank, and its gradient is too
  expert,      // split over the expert and expert-tensor groups
};

struct Tensor {
  std::int64_t elements = 0;  // on one rank
  Sharding sharding = Sharding::tensor;
  std::int64_t products = 0;  // for one token, over all ranks
};

struct Shards {
  int tp = 1;
  int ep = 1;
  int etp = 1;
};

// One rank's tensors, in model order.
class WeightList {
 public:
  WeightList(const model::Model& model, Shards shards);

  void add(const Tensor& tensor) { tensors.push_back(tensor); }
  // Weights that take part in no GEMM, and are split with the heads.
  void add_split(std::int64_t elements) { add({elements / shards_.tp, Sharding::tensor}); }
  void add_norm(std::int64_t width);
  void add_linear(const Linear& linear);
  // The two linears of a routed expert, for all of the rank's experts.
  void add_experts(const Linear& up, const Linear& down);

  std::vector<Tensor> tensors;

 private:
  const model::Model& model_;
  Shards shards_;
};

}  // namespace ranksweep::layers
