#include "core/kernels/kernel_timer.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel/precision.hpp"

namespace ranksweep::kernels {
namespace {

// A GEMM's result is cut into tiles of about this area, one for each multiprocessor at a time. Libraries choose among
// tile shapes, so a side is padded only to the smallest.
constexpr double kTileArea = 128.0 * 256;
constexpr double kLeastTileSide = 64;
constexpr double kCoresPerMultiprocessor = 128;
constexpr double kLeastMultiprocessors = 100;
// Flash attention's backward pass computes the scores again: five products against the forward's two.
constexpr double kFlashBackwardFlops = 2.5;
// Its tiles are built for this head width. Narrower heads spend more of their time in the softmax.
constexpr double kFlashHeadDim = 128;
constexpr double kSoftmaxAsHeadDim = 24;

double padded(double side, double multiple) { return std::ceil(side / multiple) * multiple; }

// Tensor cores load rows in 16-byte pieces.
bool is_aligned(double side) { return side == padded(side, 8); }

}  // namespace

KernelTimer::KernelTimer(const hardware::DeviceRates& device, const parallel::Recipe& recipe)
    : device_(device.profile),
      recipe_(recipe),
      element_(hardware::stored_bytes(recipe.dtype)),
      narrow_element_(parallel::narrow_format(recipe).bytes),
      bandwidth_(device.memory_bandwidth * device.profile.memory_efficiency),
      elementwise_traffic_(recipe.profile.elementwise_traffic),
      wide_peak_(device.peak_for(recipe.dtype)),
      multiprocessors_(std::max(kLeastMultiprocessors, device.cores / kCoresPerMultiprocessor)) {
  if (recipe.compile) elementwise_traffic_ = std::min(elementwise_traffic_, recipe.profile.compiled_traffic);
  if (!recipe.is_narrow()) return;
  const double narrow_peak = device.peak_for(recipe.dtype);
  const double half_precision =
      std::max(device.peak_for(hardware::Dtype::bf16), device.peak_for(hardware::Dtype::fp16));
  wide_peak_ = half_precision > 0 ? std::min(half_precision, narrow_peak) : narrow_peak / 2;
  const double scaled_share = parallel::narrow_format(recipe).has_many_scales ? device_.scaled_gemm_share : 1;
  narrow_rate_ = narrow_peak * (recipe.dtype == hardware::Dtype::fp4 ? device_.gemm4_efficiency
                                                                     : device_.gemm8_efficiency * scaled_share);
}

Kernels KernelTimer::roofline(double flops, double arithmetic_seconds, double bytes) const {
  const double traffic_seconds = bytes / bandwidth_;
  const double seconds = std::max(arithmetic_seconds, traffic_seconds) + device_.kernel_latency_us * kMicrosecond;
  return {seconds, traffic_seconds > arithmetic_seconds ? seconds : 0, flops, bytes, 1};
}

Kernels KernelTimer::streaming(double bytes, double launches, double traffic_factor) const {
  const double traffic = bytes * traffic_factor;
  const double seconds = traffic / bandwidth_ + launches * device_.kernel_latency_us * kMicrosecond;
  return {seconds, seconds, 0, traffic, launches};
}

Kernels KernelTimer::elementwise(double bytes, double launches) const {
  return streaming(bytes, launches, elementwise_traffic_);
}

Kernels KernelTimer::products(double flops) const {
  return {.seconds = flops / (recipe_.profile.gemm_share * wide_peak_ * device_.gemm_efficiency), .flops = flops};
}

Kernels KernelTimer::gemm(GemmShape shape, bool narrow) const {
  narrow = narrow && recipe_.is_narrow();
  const double rate = recipe_.profile.gemm_share * (narrow ? narrow_rate_ : wide_peak_ * device_.gemm_efficiency);
  const double area = shape.batch * padded(shape.m, kLeastTileSide) * padded(shape.n, kLeastTileSide) +
                      device_.gemm_tail_waves * multiprocessors_ * kTileArea;
  // A tile's prologue and epilogue take the same time in any dtype, which is twice the depth in 8 bits.
  const double speed = !narrow ? 1 : recipe_.dtype == hardware::Dtype::fp4 ? 4 : 2;
  const double depth = shape.k + device_.gemm_ramp_depth * speed;
  const double bytes = shape.batch * ((narrow ? narrow_element_ : element_) * (shape.m + shape.n) * shape.k +
                                      element_ * shape.m * shape.n);
  return roofline(2 * shape.batch * shape.m * shape.n * shape.k, 2 * area * depth / rate, bytes);
}

LinearKernels KernelTimer::linear(double tokens, double in, double out, bool narrow, double copies) const {
  LinearKernels kernels{gemm({tokens, out, in, copies}, narrow), gemm({tokens, in, out, copies}, narrow),
                        gemm({out, in, tokens, copies}, narrow)};
  // The gradient buffer is read and written: in the GEMM's epilogue, or by a kernel that reads its result again.
  const double buffer = 2.0 * hardware::stored_bytes(recipe_.grad_dtype);
  const bool fused = hardware::accumulates_in_gemm(recipe_.stack);
  kernels.weight_gradient +=
      streaming(copies * in * out * (fused ? buffer - element_ : buffer + element_), fused ? 0 : 1, 1);
  return kernels;
}

Kernels KernelTimer::scan(double flops, double bytes, double launches) const {
  const double rate = wide_peak_ * device_.attention_efficiency * recipe_.profile.attention_share;
  const double traffic = bytes * elementwise_traffic_;
  return launches * roofline(flops / launches, flops / launches / rate, traffic / launches);
}

AttentionKernels KernelTimer::flash_attention(const AttentionShape& shape, bool in_fp8) const {
  const double pairs = shape.heads * shape.queries * shape.keys;
  const double flops = 2 * pairs * (shape.key_dim + shape.value_dim);
  const double width = padded(shape.key_dim, 32) + padded(shape.value_dim, 32);
  const double softmax = (width + 2 * kSoftmaxAsHeadDim) / (kFlashHeadDim + kSoftmaxAsHeadDim) * kFlashHeadDim;
  const double rate = wide_peak_ * device_.attention_efficiency * recipe_.profile.attention_share *
                      (in_fp8 ? device_.attention8_speedup : 1);
  const double seconds =
      2 * pairs * std::max(width, softmax) * (1 + device_.attention_ramp_keys / shape.tile_keys) / rate;
  const double bytes =
      (in_fp8 ? 1 : element_) * shape.queries * (shape.heads + shape.kv_heads) * (shape.key_dim + shape.value_dim);
  return {roofline(flops, seconds, bytes),
          roofline(kFlashBackwardFlops * flops, kFlashBackwardFlops * seconds / device_.attention_backward_share,
                   2 * bytes)};
}

AttentionKernels KernelTimer::plain_attention(const AttentionShape& shape, bool dropout) const {
  const auto product = [&](double m, double n, double k, double head_dim) {
    Kernels kernels = gemm({m, n, k, shape.heads});
    if (!is_aligned(head_dim)) kernels.seconds /= device_.unaligned_gemm_share;
    return kernels;
  };
  const Kernels scores = product(shape.queries, shape.keys, shape.key_dim, shape.key_dim);
  const Kernels score_gradients = product(shape.queries, shape.keys, shape.value_dim, shape.value_dim);
  const Kernels values = product(shape.queries, shape.value_dim, shape.keys, shape.value_dim);
  const Kernels key_gradients = product(shape.queries, shape.key_dim, shape.keys, shape.key_dim);
  const double cells = shape.heads * shape.queries * shape.keys;
  const double dropout_bytes = dropout ? 2 * element_ + 1 : 0;
  const double launches = dropout ? 2 : 1;
  const double factor = recipe_.profile.softmax_traffic;
  return {scores + values + streaming(cells * (2 * element_ + dropout_bytes), launches, factor),
          score_gradients + values + 2 * key_gradients +
              streaming(cells * (3 * element_ + dropout_bytes), launches, factor)};
}

}  // namespace ranksweep::kernels
