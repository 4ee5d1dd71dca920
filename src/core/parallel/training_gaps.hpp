// What the stacks, as they are shipped, lack for the values of the training's keys. Each is a TrainingKey's
// `launch_gap`.
#pragma once

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

std::string_view dtype_gap(const Point& point);
std::string_view attention_gap(const Point& point);
std::string_view moments_gap(const Point& point);
std::string_view precision_recipe_gap(const Point& point);
std::string_view narrow_attention_gap(const Point& point);
std::string_view narrow_parameters_gap(const Point& point);
std::string_view optimizer_gap(const Point& point);
std::string_view master_weights_gap(const Point& point);
std::string_view adapters_gap(const Point& point);
std::string_view frozen_dtype_gap(const Point& point);
std::string_view graphs_gap(const Point& point);
std::string_view fused_loss_gap(const Point& point);
std::string_view compile_gap(const Point& point);

}  // namespace ranksweep::parallel
