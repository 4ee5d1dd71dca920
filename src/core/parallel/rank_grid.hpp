// Where each rank sits, and which ranks form a group, in Megatron's order.
#pragma once

#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

enum class Group : std::uint8_t {
  tp,
  pp,
  dp,  // the ranks that hold the same dense weights: data- and context-parallel together
  cp,
  ep,
  embedding,  // the first and the last stage of a pipeline
  etp,
  etp_ep,     // expert-tensor and expert-parallel together
  expert_dp,  // the ranks that hold the same experts
  model,      // tensor-parallel and pipeline together
  world,
  // With a zero_group: the parts of `dp` and `expert_dp` that share out the state, and the ranks with the same shard.
  dp_shard,
  expert_shard,
  replica,
  mirror,    // the two stages that hold the same chunks in DualPipe
  tp_cp_dp,  // all ranks of a stage, in one lane
};
constexpr std::array<std::string_view, 16> names_of(Group /*tag*/) {
  return {"tp",        "pp",    "dp",    "cp",       "ep",           "embedding", "etp",    "etp_ep",
          "expert_dp", "model", "world", "dp_shard", "expert_shard", "replica",   "mirror", "tp_cp_dp"};
}

struct RankPlace {
  int pool = 0;    // index into the cluster's pools
  int lane = 0;    // see Arrangement
  int node = 0;    // counted over the whole cluster
  int domain = 0;  // likewise; ranks of one domain talk over the device's link, and others over the network
  int tp = 0;
  int cp = 0;
  int dp = 0;
  int pp = 0;
  int etp = 0;
  int ep = 0;
  int expert_dp = 0;
};

// With `placement: replicas` each pool has a grid of its own, and the data-parallel coordinates count on across them.
class RankGrid {
 public:
  RankGrid(const hardware::Cluster& cluster, const Layout& layout, const std::vector<int>& pool_order);

  int size() const { return static_cast<int>(places_.size()); }
  const RankPlace& place(int rank) const { return places_[rank]; }
  // The rank with the same coordinates on another pipeline stage.
  int on_stage(int rank, int stage) const;
  // Equal for two ranks exactly when they are in the same group of that kind; -1 when the rank is in none.
  std::int64_t group_key(Group group, int rank) const;
  // Every group of a kind, each in ascending order of rank, ordered by their first ranks.
  std::vector<std::vector<int>> groups(Group group) const;

 private:
  Grid grid_;
  int shard_dp_;  // data-parallel ranks that share out the state
  std::vector<RankPlace> places_;
  std::vector<int> stage_strides_;  // for each lane
};

}  // namespace ranksweep::parallel
