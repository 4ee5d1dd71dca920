#pragma once

#include "base/arithmetic.hpp"
#include "hardware/profile.hpp"

namespace ranksweep {

struct Training {
  int seq_len = 0;
  int global_batch = 0;  // sequences
  Dtype dtype = Dtype::bf16;
  Dtype grad_dtype = Dtype::fp32;  // see default_grad_dtype
  Stack stack = Stack::megatron_core;
  bool flash_attention = true;

  double tokens = kUnknown;           // in the whole run
  double gpu_mtbf = kUnknown;         // seconds between the failures of one GPU, on average
  double checkpoint_time = kUnknown;  // seconds for which a checkpoint stops the training
  double restart_time = 0;            // seconds from a failure until the training runs again

  StackProfile profile;  // the constants of `stack`
};

}  // namespace ranksweep
