#pragma once

#include "core/base/arithmetic.hpp"
#include "core/base/month.hpp"
#include "core/hardware/profile.hpp"

namespace ranksweep::parallel {

enum class PrecisionRecipe : std::uint8_t { delayed, tensorwise, rowwise, blockwise, mxfp8, nvfp4 };
constexpr std::array<std::string_view, 6> names_of(PrecisionRecipe /*tag*/) {
  return {"delayed", "tensorwise", "rowwise", "blockwise", "mxfp8", "nvfp4"};
}

enum class Optimizer : std::uint8_t { adam, adam_8bit, muon };
constexpr std::array<std::string_view, 3> names_of(Optimizer /*tag*/) { return {"adam", "adam-8bit", "muon"}; }

enum class LoraTargets : std::uint8_t { attention, all };
constexpr std::array<std::string_view, 2> names_of(LoraTargets /*tag*/) { return {"attention", "all"}; }

enum class FrozenDtype : std::uint8_t { bf16, nf4 };
constexpr std::array<std::string_view, 2> names_of(FrozenDtype /*tag*/) { return {"bf16", "nf4"}; }

enum class Routing : std::uint8_t { learned, balanced };
constexpr std::array<std::string_view, 2> names_of(Routing /*tag*/) { return {"learned", "balanced"}; }

enum class CudaGraphs : std::uint8_t { none, partial, layer, full };
constexpr std::array<std::string_view, 4> names_of(CudaGraphs /*tag*/) { return {"none", "partial", "layer", "full"}; }

// How a microbatch is computed and how the weights are kept. The kernels, the layers and the state policy see only this
// part of the training, and their results are cached on it.
struct Recipe {
  int seq_len = 0;
  hardware::Dtype dtype = hardware::Dtype::bf16;
  hardware::Dtype grad_dtype = hardware::Dtype::fp32;
  hardware::Dtype optimizer_dtype = hardware::Dtype::fp32;  // of the moments
  hardware::Stack stack = hardware::Stack::megatron_core;
  bool flash_attention = true;
  Month software_date;
  PrecisionRecipe precision_recipe = PrecisionRecipe::delayed;
  bool fp8_attention = false;
  bool fp8_parameters = false;
  Optimizer optimizer = Optimizer::adam;
  bool master_weights = true;
  int lora_rank = 0;  // 0: every weight is trained
  LoraTargets lora_targets = LoraTargets::all;
  FrozenDtype frozen_dtype = FrozenDtype::bf16;
  int document_length = 0;  // 0: the sequence
  Routing routing = Routing::learned;
  CudaGraphs cuda_graphs = CudaGraphs::none;
  bool compile = false;
  bool fused_loss = false;
  hardware::StackProfile profile;  // the constants of `stack`

  hardware::Generation generation() const { return hardware::generation_of(stack, software_date); }
  bool has_early_software() const { return generation() < hardware::Generation::fused; }
  // A stack whose runs are all old has since taken PyTorch's attention and gathers, in place of the slow ones of then.
  double attention_share() const {
    return is_newer_than_measured() ? std::max(1.0, profile.attention_share) : profile.attention_share;
  }
  double sharded_network_share() const {
    const double least = is_newer_than_measured() ? hardware::StackProfile{}.sharded_collective_share : 0;
    return std::max(least, profile.sharded_collective_share);
  }
  bool is_newer_than_measured() const { return generation() > hardware::newest_measured(stack); }
  bool captures_layers() const { return cuda_graphs >= CudaGraphs::layer; }

  bool is_narrow() const { return hardware::is_narrow(dtype); }
  bool has_narrow_attention() const { return fp8_attention && is_narrow() && flash_attention; }
  bool has_narrow_parameters() const { return fp8_parameters && is_narrow(); }
  bool has_adapters() const { return lora_rank > 0; }
  // The tokens among which attention stays.
  int attention_span() const { return document_length > 0 ? std::min(document_length, seq_len) : seq_len; }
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
