// What follows from a setting and a rank grid, whatever the layout's options are. Each part is worked out when it is
// first asked for, since a search rules most grids out early.
#pragma once

#include "core/schedules/chunk_map.hpp"
#include "core/training/piece_cache.hpp"
#include "core/training/setting_plan.hpp"

namespace ranksweep::training {

// Of the groups that sum a stage's gradients and gather its weights.
struct StateRoutes {
  kernels::Route dense;
  kernels::Route expert;
  kernels::Route replica;  // between the sets of shards
};

// Of the other groups that act once a step.
struct GridRoutes {
  std::array<kernels::Route, hardware::kMostPools> tp;
  // An all-reduce of one number, in the slowest pool.
  kernels::Transfer model_scalar;
  kernels::Transfer world_scalar;
  bool world_uses_network = false;
};

// The link from a stage to the next, or from the last stage to the first.
struct Boundary {
  // One microbatch's activations, or their gradient.
  struct Send {
    double bytes = 0;
    kernels::Transfer transfer;
  };

  int pool = 0;
  int next_pool = 0;
  parallel::Hop hop = parallel::Hop::domain;
  kernels::Route route;
  Send whole;
  Send sequence_shard;

  const Send& send(const parallel::LayerOptions& options) const {
    return options.sequence_parallel ? sequence_shard : whole;
  }
};

struct StageSite {
  int pool = 0;
  int next = 0;  // indexes into the boundaries
  int previous = 0;

  // The boundary that a message crosses.
  int toward(schedules::Pass pass, schedules::Heading heading) const {
    return schedules::stage_step(pass, heading) > 0 ? next : previous;
  }
  bool operator==(const StageSite&) const = default;
};

// The sum of the embedding's gradients between the first and the last stage, in the slowest lane, where both have it.
struct TiedGradients {
  double bytes = 0;  // 0 when they are not tied
  kernels::Transfer sum;
};

// Where the stages are when the pools take ranks in one order.
struct StageLinks {
  std::vector<int> pool_order;
  std::uint64_t order_code = 0;  // tells the orders apart
  std::vector<StageSite> sites;  // by lane, then by stage
  std::vector<Boundary> boundaries;
  TiedGradients tied;
  kernels::Route across;  // from the last stage to the first, in the slowest lane
};

class GridPlan {
 public:
  // Both must outlive it.
  GridPlan(const SettingPlan& setting, PieceCache& cache) : setting_(setting), cache_(cache) {}

  // Forgets what it has worked out, and keeps the memory.
  void reset(const parallel::Grid& grid, bool is_new_setting);
  // These two count changes. The grids of a family differ only in their microbatch, which no state depends on.
  std::uint64_t number() const { return number_; }
  std::uint64_t family() const { return family_; }

  const SettingPlan& setting() const { return setting_; }
  const parallel::Grid& grid() const { return grid_; }
  int lanes() const { return grid_.placement == parallel::Placement::replicas ? setting_.pools() : 1; }
  // Of the grid that the pool's ranks belong to.
  int replicas_in(int pool) const {
    return lanes() > 1 ? setting_.pool(pool).gpus / grid_.ranks_per_replica() : grid_.dp;
  }

  PieceCache::Entry& pieces(int pool, bool ends_share_stage, const parallel::StateTraffic& traffic = {}) {
    const PiecesKey key{pool, ends_share_stage, traffic};
    return *pieces_.find(key, [&](PieceCache::Entry*& entry) { entry = &find_pieces(key); });
  }
  kernels::Route route_of(parallel::Group group, int pool, int shard_replicas = 1) const;
  const GridRoutes& routes();
  const StateRoutes& state_routes(int pool, int shard_replicas);
  const StageLinks& links(const std::vector<int>& pool_order);
  // With the pools in the cluster's own order.
  const StageLinks& links() { return links(listed_order_); }

 private:
  struct PiecesKey {
    int pool = 0;
    bool ends_share_stage = true;
    parallel::StateTraffic traffic;

    bool operator==(const PiecesKey&) const = default;
  };

  PieceCache::Entry& find_pieces(const PiecesKey& key);
  parallel::Span span_in(parallel::Group group, int pool, int shard_replicas = 1) const {
    return parallel::span_of(group, grid_, replicas_in(pool), setting_.pool(pool), shard_replicas);
  }
  kernels::Route slowest_route(parallel::Group group) const;
  void place_stages(StageLinks& links);
  int boundary_between(StageLinks& links, int pool, int next_pool, parallel::Hop hop);

  const SettingPlan& setting_;
  PieceCache& cache_;
  parallel::Grid grid_;
  std::uint64_t number_ = 0;
  std::uint64_t family_ = 0;
  std::vector<int> listed_order_;
  SmallCache<PiecesKey, PieceCache::Entry*> pieces_;
  bool has_routes_ = false;
  GridRoutes routes_;
  SmallCache<std::pair<int, int>, StateRoutes> state_routes_;
  SmallCache<std::vector<int>, StageLinks> links_;
};

}  // namespace ranksweep::training
