// What follows from a setting and a rank grid, whatever the layout's other options are.
#pragma once

#include <vector>

#include "core/parallel/arrangement.hpp"
#include "core/training/piece_cache.hpp"

namespace ranksweep::training {

// The link from a stage to the next, or from the last stage to the first.
struct Boundary {
  int pool = 0;
  int next_pool = 0;
  parallel::Hop hop = parallel::Hop::domain;
  Route route;
  std::array<double, 2> bytes{};  // of a microbatch's message, without and with sequence parallelism
  std::array<Transfer, 2> send;
};

struct StageSite {
  int pool = 0;
  int next = 0;  // indexes into `boundaries`
  int previous = 0;
};

struct PoolRoutes {
  Route dp;
  Route expert_dp;
  Route tp;
};

// Seconds for a FLOP or a byte, at the peak rates.
struct PoolPaces {
  double flop = 0;
  double memory = 0;
  double link = 0;
  double network = 0;
};

class GridCosts {
 public:
  void set_setting(const parallel::Setting& chosen);
  void set_grid(const parallel::Layout& layout);
  void set_pool_order(const parallel::Layout& layout, const std::vector<int>& order);

  PieceCache::Entry& pieces(int pool, const parallel::Layout& layout) {
    const std::size_t sharding = layout.zero < 2 ? 0 : 2 * layout.zero - (layout.dp_overlap ? 2 : 3);
    PieceCache::Entry*& entry = entries_[pool][sharding];
    if (entry == nullptr) entry = &cache_.entry(pool, layout, replicas_in(pool, layout));
    return *entry;
  }
  const PieceParameters& parameters() const { return *parameters_; }
  const hardware::Pool& pool(int index) const { return setting.cluster->pools[index]; }
  const StageSite& site(int lane, int stage) const { return sites_[lane * pp_ + stage]; }
  // Of the grid that the pool's ranks belong to.
  int replicas_in(int pool_index, const parallel::Layout& layout) const {
    return lanes > 1 ? pool(pool_index).gpus / layout.ranks_per_replica() : layout.dp;
  }

  // These need `link`, which a search can skip for the grids that it rules out.
  void link(const parallel::Layout& layout);
  std::vector<Boundary> boundaries;
  std::array<PoolRoutes, hardware::kMostPools> routes;
  Route model_route;
  Route world_route;
  double tied_gradient_bytes = 0;  // 0 unless two stages hold the embedding's weights
  Transfer tied_gradient_sum;      // in the slowest lane
  double model_scalar_seconds = 0;
  double world_scalar_seconds = 0;
  std::vector<int> pool_order;

  parallel::Setting setting;
  std::array<PoolPaces, hardware::kMostPools> paces;
  int lanes = 1;
  double step_tokens = 0;
  double ideal_seconds = 0;      // of a step at an MFU of 1
  double straggler_stretch = 1;  // of every pass

 private:
  int boundary_between(const parallel::Layout& layout, int pool, int next_pool, parallel::Hop hop);

  PieceCache cache_;
  std::array<std::array<PieceCache::Entry*, 5>, hardware::kMostPools> entries_{};
  const PieceParameters* parameters_ = nullptr;
  std::vector<StageSite> sites_;
  int pp_ = 1;
  bool linked_ = false;
};

}  // namespace ranksweep::training
