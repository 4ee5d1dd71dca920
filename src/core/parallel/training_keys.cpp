#include "core/parallel/training_keys.hpp"

#include "core/parallel/training_gaps.hpp"

namespace ranksweep::parallel {
namespace {

constexpr double kLongestMtbf = 1e6 * 365.25 * kDay;
constexpr double kLongestPause = 30 * kDay;

constexpr Rule kDeviceHasDtype{"device_has_dtype", "every device must have the dtype", "dtype cluster"};
constexpr Rule kRecipeSuitsDtype{"recipe_suits_dtype", "precision_recipe nvfp4 and dtype fp4 go only with each other",
                                 "precision_recipe dtype"};
constexpr Rule kDeviceHasMicroscaling{
    "device_has_microscaling",
    "precision_recipe mxfp8 needs tensor cores that apply block scales, as Blackwell's and CDNA 4's do; others have "
    "blockwise",
    "cluster"};

template <auto Member>
TrainingKey training_key(const Key& key, const TrainingRules& rules = {}) {
  return {field<Training, Member>(key), rules};
}

KeyValue usual_grad_dtype(const Training& training) {
  const bool is_pure = !training.master_weights && training.dtype != hardware::Dtype::fp32;
  const hardware::Dtype usual = hardware::default_grad_dtype(training.stack, training.dtype);
  return KeyType<hardware::Dtype>::value_of(is_pure && usual == hardware::Dtype::fp32 ? hardware::Dtype::bf16 : usual);
}

KeyValue usual_precision_recipe(const Training& training) {
  return KeyType<PrecisionRecipe>::value_of(training.dtype == hardware::Dtype::fp4 ? PrecisionRecipe::nvfp4
                                                                                   : PrecisionRecipe::delayed);
}

bool has_recipe(const Training& training) {
  return training.dtype == hardware::Dtype::fp8 || training.dtype == hardware::Dtype::fp4;
}

constexpr Need kNeedsRecipe{has_recipe, "dtype fp8 or fp4"};
constexpr Need kNeedsNarrowDtype{[](const Training& training) { return training.is_narrow(); }, "dtype fp8 or fp4"};
constexpr Need kNeedsNarrowFlash{
    [](const Training& training) { return training.is_narrow() && training.flash_attention; },
    "flash_attention, and dtype fp8 or fp4"};
constexpr Need kNeedsWideMoments{[](const Training& training) { return training.optimizer != Optimizer::adam_8bit; },
                                 "optimizer adam or muon"};
constexpr Need kNeedsAdapters{[](const Training& training) { return training.has_adapters(); }, "lora_rank above 0"};

}  // namespace

// Where several keys are axes, the earlier one varies more slowly, so a new key goes at the end.
const std::vector<TrainingKey>& training_keys() {
  using T = Training;
  static const std::vector<TrainingKey> keys{
      training_key<&T::seq_len>({"seq_len", Measure::whole, 1, 1 << 26, "Tokens in a sequence"}),
      training_key<&T::global_batch>({"global_batch", Measure::whole, 1, 1 << 20, "Sequences in a step"}),
      training_key<&T::dtype>({.name = "dtype", .meaning = "Type of the GEMMs' inputs"}, {dtype_gap}),
      training_key<&T::grad_dtype>({.name = "grad_dtype",
                                    .most = index_of(hardware::Dtype::fp16),
                                    .meaning = "Type in which gradients are summed"},
                                   {.usual = usual_grad_dtype}),
      training_key<&T::stack>({.name = "stack", .meaning = "The training software"}),
      training_key<&T::flash_attention>({.name = "flash_attention", .meaning = "Whether attention is one fused kernel"},
                                        {attention_gap}),
      training_key<&T::tokens>({"tokens", Measure::count, 1, 1e17, "Tokens in the whole run"}),
      training_key<&T::gpu_mtbf>(
          {"gpu_mtbf", Measure::seconds, 1, kLongestMtbf, "Mean time between one GPU's failures"}),
      training_key<&T::checkpoint_time>(
          {"checkpoint_time", Measure::seconds, 0, kLongestPause, "Pause for a checkpoint"}),
      training_key<&T::restart_time>(
          {"restart_time", Measure::seconds, 0, kLongestPause, "From a failure to training again"}),
      training_key<&T::optimizer_dtype>({.name = "optimizer_dtype",
                                         .most = index_of(hardware::Dtype::bf16),
                                         .meaning = "Type of the optimizer's moments"},
                                        {.launch_gap = moments_gap, .need = kNeedsWideMoments}),
      training_key<&T::software_date>({.name = "software_date", .meaning = "Month of the software's release"}),
      training_key<&T::precision_recipe>({.name = "precision_recipe", .meaning = "How narrow tensors are scaled"},
                                         {precision_recipe_gap, usual_precision_recipe, kNeedsRecipe}),
      training_key<&T::fp8_attention>(
          {.name = "fp8_attention", .meaning = "Whether attention's own products run in FP8"},
          {.launch_gap = narrow_attention_gap, .need = kNeedsNarrowFlash}),
      training_key<&T::fp8_parameters>(
          {.name = "fp8_parameters", .meaning = "Whether weights are kept and gathered in the narrow dtype"},
          {.launch_gap = narrow_parameters_gap, .need = kNeedsNarrowDtype}),
      training_key<&T::optimizer>({.name = "optimizer", .meaning = "The optimizer"}, {optimizer_gap}),
      training_key<&T::master_weights>(
          {.name = "master_weights", .meaning = "Whether an fp32 copy of the weights is kept"}, {master_weights_gap}),
      training_key<&T::lora_rank>(
          {"lora_rank", Measure::whole, 0, 4096, "Rank of LoRA's adapters; 0: every weight is trained"},
          {adapters_gap}),
      training_key<&T::lora_targets>({.name = "lora_targets", .meaning = "The linear layers that get adapters"},
                                     {.need = kNeedsAdapters}),
      training_key<&T::frozen_dtype>({.name = "frozen_dtype", .meaning = "Type of the weights under LoRA"},
                                     {.launch_gap = frozen_dtype_gap, .need = kNeedsAdapters}),
      training_key<&T::document_length>(
          {"document_length", Measure::whole, 0, 1 << 26, "Mean tokens in a packed document; 0: the sequence"}),
      training_key<&T::routing>({.name = "routing", .meaning = "Whether the experts' loads are learned or held even"}),
      training_key<&T::cuda_graphs>({.name = "cuda_graphs", .meaning = "What is captured in CUDA graphs"},
                                    {graphs_gap}),
      training_key<&T::compile>({.name = "compile", .meaning = "Whether the layers go through torch.compile"},
                                {compile_gap}),
      training_key<&T::fused_loss>({.name = "fused_loss", .meaning = "Whether the logits are never held whole in fp32"},
                                   {fused_loss_gap}),
  };
  return keys;
}

const Rule* check_training(const Training& training, const hardware::Cluster& cluster) {
  const bool is_nvfp4 = training.precision_recipe == PrecisionRecipe::nvfp4;
  if (has_recipe(training) && is_nvfp4 != (training.dtype == hardware::Dtype::fp4)) return &kRecipeSuitsDtype;
  const bool is_mxfp8 = has_recipe(training) && training.precision_recipe == PrecisionRecipe::mxfp8;
  for (const hardware::Pool& pool : cluster.pools) {
    if (pool.device.peak_for(training.dtype) <= 0) return &kDeviceHasDtype;
    if (is_mxfp8 && !pool.device.has_microscaling()) return &kDeviceHasMicroscaling;
  }
  return nullptr;
}

}  // namespace ranksweep::parallel
