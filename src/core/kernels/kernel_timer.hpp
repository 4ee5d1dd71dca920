// Kernel times from a roofline (Williams et al., 2009) whose efficiency depends on size.
#pragma once

#include "core/hardware/device.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::kernels {

// One or more kernels that run back to back.
struct Kernels {
  double seconds = 0;
  double memory_seconds = 0;  // of `seconds`, in kernels that memory bandwidth limits
  double flops = 0;
  double bytes = 0;
  double launches = 0;

  Kernels& operator+=(const Kernels& more) {
    seconds += more.seconds;
    memory_seconds += more.memory_seconds;
    flops += more.flops;
    bytes += more.bytes;
    launches += more.launches;
    return *this;
  }
  friend Kernels operator+(Kernels sum, const Kernels& more) { return sum += more; }
  friend Kernels operator*(double times, const Kernels& one) {
    return {times * one.seconds, times * one.memory_seconds, times * one.flops, times * one.bytes,
            times * one.launches};
  }
};

// `batch` products of an m x k matrix and a k x n one.
struct GemmShape {
  double m = 1;
  double n = 1;
  double k = 1;
  double batch = 1;
};

struct LinearKernels {
  Kernels forward;
  Kernels input_gradient;
  Kernels weight_gradient;

  Kernels backward() const { return input_gradient + weight_gradient; }
  friend LinearKernels operator+(LinearKernels sum, const LinearKernels& more) { return sum += more; }
  LinearKernels& operator+=(const LinearKernels& more) {
    forward += more.forward;
    input_gradient += more.input_gradient;
    weight_gradient += more.weight_gradient;
    return *this;
  }
};

struct AttentionShape {
  double heads = 1;  // over the microbatch's sequences
  double kv_heads = 1;
  double queries = 1;
  double keys = 1;       // that a query is multiplied with, on average
  double tile_keys = 1;  // of those, in one kernel
  double key_dim = 1;
  double value_dim = 1;
};

struct AttentionKernels {
  Kernels forward;
  Kernels backward;
};

class KernelTimer {
 public:
  KernelTimer(const hardware::DeviceRates& device, const parallel::Recipe& recipe);

  // The least traffic, which `traffic_factor` multiplies.
  Kernels streaming(double bytes, double launches, double traffic_factor) const;
  // Large 16-bit products, at the rate that the device sustains.
  Kernels products(double flops) const;
  Kernels elementwise(double bytes, double launches = 1) const;
  // `narrow` has no effect unless the training is.
  Kernels gemm(GemmShape shape, bool narrow = false) const;
  // One for each of `batch` experts.
  Kernels grouped_gemm(GemmShape shape, bool narrow) const;
  // `copies` layers side by side, as the experts of one rank are.
  LinearKernels linear(double tokens, double in, double out, bool narrow, double copies = 1) const;
  // Fused kernels of small products, which reach the share of the peak that flash attention does.
  Kernels scan(double flops, double bytes, double launches) const;
  AttentionKernels flash_attention(const AttentionShape& shape, bool in_fp8 = false) const;
  AttentionKernels plain_attention(const AttentionShape& shape, bool dropout) const;

  double multiprocessors() const { return multiprocessors_; }
  // Whether the experts' GEMMs, activation and casts are one kernel, which reads the token counts on the device.
  bool fuses_experts() const { return fuses_experts_; }

 private:
  Kernels roofline(double flops, double arithmetic_seconds, double bytes) const;

  const hardware::DeviceProfile& device_;
  const parallel::Recipe& recipe_;
  double element_;  // bytes
  double narrow_element_;
  double bandwidth_;
  double elementwise_traffic_;
  double latency_;
  double multiprocessors_;
  bool fuses_experts_;
  // FLOP/s that large kernels sustain.
  double wide_rate_ = 0;
  double narrow_rate_ = 0;
  double attention_rate_ = 0;
};

}  // namespace ranksweep::kernels
