#pragma once

#include "core/base/arithmetic.hpp"
#include "core/hardware/profile.hpp"

namespace ranksweep::parallel {

struct Training {
  int seq_len = 0;
  int global_batch = 0;  // sequences
  hardware::Dtype dtype = hardware::Dtype::bf16;
  hardware::Dtype grad_dtype = hardware::Dtype::fp32;  // see default_grad_dtype
  hardware::Stack stack = hardware::Stack::megatron_core;
  bool flash_attention = true;

  double tokens = kUnknown;           // in the whole run
  double gpu_mtbf = kUnknown;         // seconds between the failures of one GPU, on average
  double checkpoint_time = kUnknown;  // seconds for which a checkpoint stops the training
  double restart_time = 0;            // seconds from a failure until the training runs again

  hardware::StackProfile profile;  // the constants of `stack`
};

}  // namespace ranksweep::parallel
