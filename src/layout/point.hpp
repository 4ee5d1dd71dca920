#pragma once

#include "hardware/cluster.hpp"
#include "layout/layout.hpp"
#include "layout/training.hpp"
#include "model/model.hpp"

namespace ranksweep {

// What is trained, and on what. It points into a sweep or a point, which must outlive it.
struct Setting {
  const Model* model = nullptr;
  const Cluster* cluster = nullptr;
  const Training* training = nullptr;
};

// Everything that one estimate depends on.
struct Point {
  Model model;
  Cluster cluster;
  Training training;
  Layout layout;

  Setting setting() const { return {&model, &cluster, &training}; }
};

}  // namespace ranksweep
