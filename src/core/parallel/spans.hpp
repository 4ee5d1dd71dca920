// Which links a group's ranks cross, worked out from the strides of the rank grid.
#pragma once

#include "core/parallel/rank_grid.hpp"

namespace ranksweep::parallel {

// Of the worst-placed group of a kind.
struct Span {
  int members = 1;
  int per_domain = 1;  // members that share a link domain
  int per_leaf = 1;    // members under one leaf switch

  bool operator==(const Span&) const = default;
};

// For the groups that lie in `pool`, where the grid has `dp` replicas: the grid's, or with `placement: replicas` the
// pool's own. It does not serve the groups that join stages: pp, embedding and mirror.
Span span_of(Group group, const Grid& grid, int dp, const hardware::Pool& pool, int shard_replicas = 1);

enum class Hop : std::uint8_t { domain, leaf, spine, pools };

// The slowest link between two stages of one pipeline. They are counted from the first stage that `pool` holds.
Hop hop_between(int stage, int other_stage, const Grid& grid, int dp, const hardware::Pool& pool);

}  // namespace ranksweep::parallel
