// A spec with its axes written out.
#pragma once

#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::search {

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
  Axis<parallel::Recompute> recompute;
  Axis<parallel::Schedule> schedule;
  Axis<parallel::CpComm> cp_comm;
  Axis<parallel::Dispatcher> moe_dispatcher;
  Axis<parallel::RankOrder> rank_order;
  Axis<parallel::Placement> placement;
  Axis<parallel::Split> split;
};

// The product of all its lists. Settings are numbered with the model varying slowest and the training fastest.
struct Sweep {
  std::vector<model::Model> models;
  std::vector<hardware::Cluster> clusters;
  std::vector<parallel::Training> trainings;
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
  parallel::Setting setting(std::int64_t number) const {
    return {&models[model_index(number)], &clusters[cluster_index(number)], &trainings[number % trainings.size()]};
  }
  parallel::Point point(std::int64_t setting_number, const parallel::Layout& chosen) const {
    const parallel::Setting parts = setting(setting_number);
    return {*parts.model, *parts.cluster, *parts.training, chosen};
  }
};

// The sweep that has this one point.
Sweep sweep_of(const parallel::Point& point);

}  // namespace ranksweep::search
