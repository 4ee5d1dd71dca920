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
// Its efficiency is stated for this head width. Narrower heads spend more of their time in the softmax.
constexpr double kFlashHeadDim = 128;

// FlashAttention-2 is written in Ampere's mma instructions, which reach about this on a later multiprocessor.
constexpr double kMostMmaRate = 4.7e12;

double padded(double side, double multiple) { return std::ceil(side / multiple) * multiple; }

// Tensor cores load rows in 16-byte pieces.
bool is_aligned(double side) { return side == padded(side, 8); }

// For everything but narrow GEMMs.
double wide_peak_of(const hardware::DeviceRates& device, const parallel::Recipe& recipe) {
  const double peak = device.peak_for(recipe.dtype);
  if (!recipe.is_narrow()) return peak;
  const double half_precision =
      std::max(device.peak_for(hardware::Dtype::bf16), device.peak_for(hardware::Dtype::fp16));
  return half_precision > 0 ? std::min(half_precision, peak) : peak / 2;
}

// Whether attention is FlashAttention-2 on a device for which there are better kernels. Those came with FP8.
bool has_outdated_attention(const hardware::DeviceRates& device, const parallel::Recipe& recipe) {
  using enum hardware::Generation;
  if (device.peak_for(hardware::Dtype::fp8) == 0 || device.has_microscaling()) return false;
  if (recipe.stack == hardware::Stack::torchtitan) return recipe.generation() < fused;
  return recipe.stack != hardware::Stack::megatron_core || recipe.generation() < flash3;
}

}  // namespace

KernelTimer::KernelTimer(const hardware::DeviceRates& device, const parallel::Recipe& recipe)
    : device_(device.profile),
      recipe_(recipe),
      element_(hardware::stored_bytes(recipe.dtype)),
      narrow_element_(parallel::narrow_format(recipe).bytes),
      bandwidth_(device.memory_bandwidth * device.profile.memory_efficiency),
      elementwise_traffic_(recipe.profile.elementwise_traffic),
      latency_(device_.kernel_latency_us * kMicrosecond * (recipe.captures_layers() ? device_.graph_latency_share : 1)),
      multiprocessors_(std::max(kLeastMultiprocessors, device.cores / kCoresPerMultiprocessor)),
      fuses_experts_(recipe.cuda_graphs == parallel::CudaGraphs::full && recipe.is_narrow() &&
                     device.has_microscaling()) {
  if (recipe.compile) elementwise_traffic_ = std::min(elementwise_traffic_, recipe.profile.compiled_traffic);
  const double clock = device.power_limit < 1 ? std::pow(device.power_limit, device_.power_exponent) : 1;
  // The libraries were tuned for the devices with FP4 only some time after those came out.
  const bool is_early = recipe.has_early_software() && device.has_microscaling();
  const double wide_peak = wide_peak_of(device, recipe);
  const double gemm_share = clock * recipe.profile.gemm_share * (is_early ? device_.early_gemm_share : 1);
  wide_rate_ = gemm_share * wide_peak * device_.gemm_efficiency;
  attention_rate_ = clock * recipe.attention_share() *
                    (!has_outdated_attention(device, recipe)
                         ? wide_peak * device_.attention_efficiency * (is_early ? device_.early_attention_share : 1)
                         : std::min(wide_peak, multiprocessors_ * kMostMmaRate) * device_.flash2_efficiency);
  if (!recipe.is_narrow()) return;
  const double scaled_share = parallel::narrow_format(recipe).has_many_scales ? device_.scaled_gemm_share : 1;
  narrow_rate_ =
      gemm_share * device.peak_for(recipe.dtype) *
      (recipe.dtype == hardware::Dtype::fp4 ? device_.gemm4_efficiency : device_.gemm8_efficiency * scaled_share);
}

Kernels KernelTimer::roofline(double flops, double arithmetic_seconds, double bytes) const {
  const double traffic_seconds = bytes / bandwidth_;
  const double seconds = std::max(arithmetic_seconds, traffic_seconds) + latency_;
  return {seconds, traffic_seconds > arithmetic_seconds ? seconds : 0, flops, bytes, 1};
}

Kernels KernelTimer::streaming(double bytes, double launches, double traffic_factor) const {
  const double traffic = bytes * traffic_factor;
  const double seconds = traffic / bandwidth_ + launches * latency_;
  return {seconds, seconds, 0, traffic, launches};
}

Kernels KernelTimer::elementwise(double bytes, double launches) const {
  return streaming(bytes, launches, elementwise_traffic_);
}

Kernels KernelTimer::products(double flops) const { return {.seconds = flops / wide_rate_, .flops = flops}; }

Kernels KernelTimer::gemm(GemmShape shape, bool narrow) const {
  narrow = narrow && recipe_.is_narrow();
  const double rate = narrow ? narrow_rate_ : wide_rate_;
  const double area = shape.batch * padded(shape.m, kLeastTileSide) * padded(shape.n, kLeastTileSide) +
                      device_.gemm_tail_waves * multiprocessors_ * kTileArea;
  // A tile's prologue and epilogue are no quicker in a narrow dtype, so they are worth more of its depth.
  const double narrow_ramp = device_.gemm8_ramp_depth * (recipe_.dtype == hardware::Dtype::fp4 ? 2 : 1);
  const double depth = shape.k + (narrow ? narrow_ramp : device_.gemm_ramp_depth);
  const double bytes = shape.batch * ((narrow ? narrow_element_ : element_) * (shape.m + shape.n) * shape.k +
                                      element_ * shape.m * shape.n);
  return roofline(2 * shape.batch * shape.m * shape.n * shape.k, 2 * area * depth / rate, bytes);
}

Kernels KernelTimer::grouped_gemm(GemmShape shape, bool narrow) const {
  Kernels kernels = gemm(shape, narrow);
  if (shape.batch == 1) return kernels;
  const bool is_slower = narrow && recipe_.is_narrow() && !fuses_experts_;
  kernels.seconds *= (1 + device_.grouped_ramp_depth / shape.k) / device_.grouped_gemm_share /
                     (is_slower ? device_.grouped8_share : 1);
  if (!fuses_experts_) kernels.seconds += (shape.batch - 1) * device_.expert_gemm_us * kMicrosecond;
  if (kernels.memory_seconds > 0) kernels.memory_seconds = kernels.seconds;
  return kernels;
}

LinearKernels KernelTimer::linear(double tokens, double in, double out, bool narrow, double copies) const {
  LinearKernels kernels{grouped_gemm({tokens, out, in, copies}, narrow),
                        grouped_gemm({tokens, in, out, copies}, narrow),
                        grouped_gemm({out, in, tokens, copies}, narrow)};
  // The gradient buffer is read and written: in the GEMM's epilogue, or by a kernel that reads its result again.
  const double buffer = 2.0 * hardware::stored_bytes(recipe_.grad_dtype);
  const bool fused = hardware::accumulates_in_gemm(recipe_.stack);
  kernels.weight_gradient +=
      streaming(copies * in * out * (fused ? buffer - element_ : buffer + element_), fused ? 0 : 1, 1);
  return kernels;
}

Kernels KernelTimer::scan(double flops, double bytes, double launches) const {
  const double traffic = bytes * elementwise_traffic_;
  return launches * roofline(flops / launches, flops / launches / attention_rate_, traffic / launches);
}

AttentionKernels KernelTimer::flash_attention(const AttentionShape& shape, bool in_fp8) const {
  const double pairs = shape.heads * shape.queries * shape.keys;
  const double flops = 2 * pairs * (shape.key_dim + shape.value_dim);
  const double width = padded(shape.key_dim, 32) + padded(shape.value_dim, 32);
  const double with_softmax =
      (width + 2 * device_.softmax_head_dim) / (kFlashHeadDim + device_.softmax_head_dim) * kFlashHeadDim;
  const double rate = attention_rate_ * (in_fp8 ? device_.attention8_speedup : 1);
  // Wider heads leave the backward pass room for smaller tiles only.
  const double backward_share =
      device_.attention_backward_share * (shape.key_dim > kFlashHeadDim ? device_.wide_head_share : 1);
  const double seconds = 2 * pairs * with_softmax * (1 + device_.attention_ramp_keys / shape.tile_keys) / rate;
  const double bytes =
      (in_fp8 ? 1 : element_) * shape.queries * (shape.heads + shape.kv_heads) * (shape.key_dim + shape.value_dim);
  return {roofline(flops, seconds, bytes),
          roofline(kFlashBackwardFlops * flops, kFlashBackwardFlops * seconds / backward_share, 2 * bytes)};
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
