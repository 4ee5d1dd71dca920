// A spec with its axes written out.
#pragma once

#include <vector>

#include "core/parallel/layout_keys.hpp"

namespace ranksweep::search {

// With no values and not automatic, the key takes its default.
struct Axis {
  std::vector<KeyValue> values;
  bool automatic = false;
};

// One axis for each of `layout_keys`.
class LayoutAxes {
 public:
  Axis& operator[](const parallel::LayoutKey& key) { return axes_[&key - parallel::layout_keys().data()]; }
  const Axis& operator[](const parallel::LayoutKey& key) const { return axes_[&key - parallel::layout_keys().data()]; }
  // `name` must be a layout key's.
  Axis& operator[](std::string_view name) { return (*this)[*find_key(parallel::layout_keys(), name)]; }
  const Axis& operator[](std::string_view name) const { return (*this)[*find_key(parallel::layout_keys(), name)]; }

 private:
  std::vector<Axis> axes_ = std::vector<Axis>(parallel::layout_keys().size());
};

// The product of all its lists. Settings are numbered with the model varying slowest and the training fastest.
struct Sweep {
  std::vector<model::Model> models;
  std::vector<hardware::Cluster> clusters;
  std::vector<parallel::Training> trainings;
  LayoutAxes layout;
  hardware::TrackRecord own_record;  // from the spec's profiles
  int keep_best = 0;                 // points for each setting; 0: all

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

// A point of a sweep that stands on its own, whether or not today's `auto` would span it.
struct ChosenPoint {
  std::int64_t setting = 0;
  std::int64_t number = 0;  // what its `point` column says
  parallel::Layout layout;
};

// The sweep that has this one point.
Sweep sweep_of(const parallel::Point& point);

}  // namespace ranksweep::search
