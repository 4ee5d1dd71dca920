#pragma once

#include "core/hardware/cluster.hpp"
#include "core/model/model.hpp"
#include "core/parallel/layout.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::parallel {

// What is trained, and on what. It points into a sweep or a point, which must outlive it.
struct Setting {
  const model::Model* model = nullptr;
  const hardware::Cluster* cluster = nullptr;
  const Training* training = nullptr;

  bool runs_on(hardware::Stack stack) const { return training->stack == stack; }
  // The stacks that are still developed.
  bool runs_on_current_stack() const {
    return runs_on(hardware::Stack::megatron_core) || runs_on(hardware::Stack::torchtitan);
  }
};

// Everything that one estimate depends on.
struct Point {
  model::Model model;
  hardware::Cluster cluster;
  Training training;
  Layout layout;

  Setting setting() const { return {&model, &cluster, &training}; }
};

}  // namespace ranksweep::parallel
