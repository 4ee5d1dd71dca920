// Estimates many points, and keeps what neighbouring ones share.
#pragma once

#include "core/training/balancer.hpp"

namespace ranksweep::training {

// Call the setters from the outside in, again whenever their keys change. Every layout must be normalised and legal.
// A result never depends on what was estimated before.
class Estimator {
 public:
  Estimator() = default;
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;

  void set_setting(const parallel::Setting& setting) { grid_.set_setting(setting); }
  void set_grid(const parallel::Layout& layout) { grid_.set_grid(layout); }
  // vpp, schedule, ends_as_layers and split.
  void set_pipeline(const parallel::Layout& layout);

  // A balanced split tries to leave `headroom`, a share of usable memory, free.
  const Estimate& evaluate(const parallel::Layout& layout, double headroom);
  // All of the above for one point.
  const Estimate& evaluate(const parallel::Setting& setting, const parallel::Layout& layout, double headroom);
  DetailedEstimate detail_of_last(const parallel::Layout& layout);

  // False only if the point, with a balanced split, is sure to take longer than `seconds` or to lack the headroom.
  bool balance_might_reach(const parallel::Layout& layout, double headroom, double seconds) {
    return balancer_.might_reach(layout, 1 - headroom, seconds);
  }

  GridCosts& grid() { return grid_; }
  const StageSet& stages() const { return stages_; }

 private:
  GridCosts grid_;
  StageSet stages_{grid_};
  Balancer balancer_{grid_, stages_};
  std::vector<int> chunk_layers_;
};

}  // namespace ranksweep::training
