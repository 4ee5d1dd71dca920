#include "core/parallel/training_keys.hpp"

namespace ranksweep::parallel {
namespace {

constexpr double kLongestMtbf = 1e6 * 365.25 * kDay;
constexpr double kLongestPause = 30 * kDay;

template <auto Member>
TrainingKey training_key(const Key& key, decltype(TrainingKey::launch_gap) launch_gap = nullptr) {
  return {field<Training, Member>(key), launch_gap};
}

std::string_view dtype_gap(const Training& training, const Layout& /*layout*/) {
  return training.dtype == hardware::Dtype::int8 ? "does not train in int8" : "";
}

std::string_view attention_gap(const Training& training, const Layout& /*layout*/) {
  if (training.dtype != hardware::Dtype::fp32 || !training.flash_attention) return "";
  return "has no flash attention in fp32; set training.flash_attention to false";
}

// Megatron's precision-aware optimizer is part of its distributed one (optimizer/optimizer_config.py).
std::string_view moments_gap(const Training& training, const Layout& layout) {
  if (training.optimizer_dtype == hardware::Dtype::fp32) return "";
  if (training.stack != hardware::Stack::megatron_core) return "keeps Adam's moments in fp32";
  return layout.zero == 0 ? "has bf16 moments only in its distributed optimizer; set layout.zero to 1" : "";
}

}  // namespace

// Where several keys are axes, the earlier one varies more slowly, so a new key goes at the end.
const std::vector<TrainingKey>& training_keys() {
  using T = Training;
  static const std::vector<TrainingKey> keys{
      training_key<&T::seq_len>({"seq_len", Measure::whole, 1, 1 << 26, "Tokens in a sequence"}),
      training_key<&T::global_batch>({"global_batch", Measure::whole, 1, 1 << 20, "Sequences in a step"}),
      training_key<&T::dtype>({.name = "dtype", .meaning = "Type of the GEMMs' inputs"}, dtype_gap),
      training_key<&T::grad_dtype>({.name = "grad_dtype",
                                    .most = index_of(hardware::Dtype::fp16),
                                    .meaning = "Type in which gradients are summed"}),
      training_key<&T::stack>({.name = "stack", .meaning = "The training software"}),
      training_key<&T::flash_attention>({.name = "flash_attention", .meaning = "Whether attention is one fused kernel"},
                                        attention_gap),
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
                                        moments_gap),
  };
  return keys;
}

}  // namespace ranksweep::parallel
