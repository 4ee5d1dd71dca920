// Megatron's flags for precision, the optimizer, recompute, offload, CUDA graphs and the experts' traffic, both ways.
#pragma once

#include "core/parallel/point.hpp"
#include "io/spec/import/megatron_flags.hpp"

namespace ranksweep::spec {

void write_method_flags(const parallel::Point& point, FlagWriter& flags);

// Adds to the `training` and the `layout` of `root`, which already has the model and the pipeline.
void read_method_flags(ArgumentList& flags, int layers, Node& root);

}  // namespace ranksweep::spec
