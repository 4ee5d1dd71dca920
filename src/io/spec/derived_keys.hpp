// What follows from a key that overrides a catalogue's entry.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/hardware/device.hpp"
#include "core/model/model.hpp"

namespace ranksweep::spec {

// A device without a base starts from Device{}, which has a switched link and no architecture.
inline double usable_memory_for(const hardware::Device& base, double memory) {
  constexpr double kUsualShare = 0.99;  // as on an H100
  if (memory == base.memory) return base.usable_memory;
  return std::max(1.0, std::floor(memory * (base.memory > 0 ? base.usable_memory / base.memory : kUsualShare)));
}

inline double sixteen_bit_peak(const hardware::Device& device) {
  return std::max(device.peak_for(hardware::Dtype::bf16), device.peak_for(hardware::Dtype::fp16));
}

// Scales the other peaks along. A device that had no 16-bit peak gets bf16 and fp16.
inline void set_sixteen_bit_peak(hardware::Device& device, double rate) {
  if (sixteen_bit_peak(device) == 0)
    device.peak[index_of(hardware::Dtype::bf16)] = device.peak[index_of(hardware::Dtype::fp16)] = rate;
  const double before = sixteen_bit_peak(device);
  for (double& peak : device.peak) peak = peak / before * rate;
}

// The sizes that merely follow from others become 0 again. Override keys of the result, then call `fill_defaults`.
inline model::Model without_defaults(const model::Model& base) {
  model::Model model = base;
  for (int model::Model::* size :
       {&model::Model::expert_ffn, &model::Model::ffn, &model::Model::kv_heads, &model::Model::head_dim}) {
    model::Model trial = base;
    trial.*size = 0;
    model::fill_defaults(trial);
    if (trial == base) model.*size = 0;
  }
  return model;
}

}  // namespace ranksweep::spec
