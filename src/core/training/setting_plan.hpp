// What follows from a setting, whatever the layout.
#pragma once

#include "core/model/layer_pattern.hpp"
#include "core/parallel/point.hpp"

namespace ranksweep::training {

// Seconds for one FLOP or one byte, at a pool's peak rates.
struct PeakTimes {
  double flop = 0;
  double memory_byte = 0;
  double link_byte = 0;
  double network_byte = 0;
};

struct SettingPlan : parallel::Setting {
  SettingPlan() = default;
  SettingPlan(const parallel::Setting& setting, const model::LayerPattern& layer_pattern);

  const hardware::Pool& pool(int index) const { return cluster->pools[index]; }
  int pools() const { return static_cast<int>(cluster->pools.size()); }

  const model::LayerPattern* pattern = nullptr;
  std::array<PeakTimes, hardware::kMostPools> peak_times;
  double step_tokens = 0;
  double ideal_seconds = 0;      // of a step at an MFU of 1
  double straggler_stretch = 1;  // of every pass

  // A bound that cannot know where each layer goes counts only the main ones: those with the last layer's kind of
  // feed-forward block, which are much alike. It takes the others, such as leading dense layers, as free.
  model::PieceCounts main_layers{};
  int free_layers = 0;
};

}  // namespace ranksweep::training
