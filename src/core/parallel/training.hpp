#pragma once

#include "core/base/arithmetic.hpp"
#include "core/hardware/profile.hpp"

namespace ranksweep::parallel {

// How a microbatch is computed and how the weights are kept. The kernels, the layers and the state policy see only this
// part of the training, and their results are cached on it.
struct Recipe {
  int seq_len = 0;
  hardware::Dtype dtype = hardware::Dtype::bf16;
  hardware::Dtype grad_dtype = hardware::Dtype::fp32;       // see default_grad_dtype
  hardware::Dtype optimizer_dtype = hardware::Dtype::fp32;  // of the moments
  hardware::Stack stack = hardware::Stack::megatron_core;
  bool flash_attention = true;

  hardware::StackProfile profile;  // the constants of `stack`

  bool operator==(const Recipe&) const = default;
};

// Each member but the profile has a row in training_keys.cpp.
struct Training : Recipe {
  int global_batch = 0;               // sequences
  double tokens = kUnknown;           // in the whole run
  double gpu_mtbf = kUnknown;         // seconds between the failures of one GPU, on average
  double checkpoint_time = kUnknown;  // seconds for which a checkpoint stops the training
  double restart_time = 0;            // seconds from a failure until the training runs again
};

}  // namespace ranksweep::parallel
