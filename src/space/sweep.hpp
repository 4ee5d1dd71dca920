// A spec with its axes written out.
#pragma once

#include <vector>

#include "layout/point.hpp"

namespace ranksweep {

// With no values and not automatic, the key takes its default in Layout.
template <typename T>
struct Axis {
  std::vector<T> values;
  bool automatic = false;
};

// Its members are named as in Layout, so `visit_layout_keys` serves it too.
struct LayoutAxes {
  Axis<int> tp, pp, dp, cp, ep, etp, vpp, micro_batch, zero;
  Axis<bool> sequence_parallel, tp_overlap, dp_overlap, ends_as_layers;
  Axis<Recompute> recompute;
  Axis<Schedule> schedule;
  Axis<CpComm> cp_comm;
  Axis<Dispatcher> moe_dispatcher;
  Axis<RankOrder> rank_order;
  Axis<Placement> placement;
  Axis<Split> split;
};

// The product of all its lists. Settings are numbered with the model varying slowest and the training fastest.
struct Sweep {
  std::vector<Model> models;
  std::vector<Cluster> clusters;
  std::vector<Training> trainings;
  LayoutAxes layout;
  int keep_best = 0;  // points for each setting; 0: all

  std::int64_t setting_count() const {
    return static_cast<std::int64_t>(models.size() * clusters.size() * trainings.size());
  }
  std::size_t model_index(std::int64_t setting) const { return setting / (clusters.size() * trainings.size()); }
  std::size_t cluster_index(std::int64_t setting) const { return setting / trainings.size() % clusters.size(); }
  std::int64_t setting_number(std::size_t model, std::size_t cluster, std::size_t training) const {
    return static_cast<std::int64_t>((model * clusters.size() + cluster) * trainings.size() + training);
  }
  Setting setting(std::int64_t number) const {
    return {&models[model_index(number)], &clusters[cluster_index(number)], &trainings[number % trainings.size()]};
  }
  Point point(std::int64_t setting_number, const Layout& chosen) const {
    const Setting parts = setting(setting_number);
    return {*parts.model, *parts.cluster, *parts.training, chosen};
  }
};

// The sweep that has this one point.
Sweep sweep_of(const Point& point);

}  // namespace ranksweep
