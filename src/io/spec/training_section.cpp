#include "io/spec/training_section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ranksweep::spec {
namespace {

constexpr double kLongestTime = 1e6 * 365.25 * kDay;

void convert_failure_rate(Node& section) {
  const Node* rates = section.find("failure_rate");
  if (rates == nullptr) return;
  if (section.find("gpu_mtbf") != nullptr) rates->fail("it says the same as 'gpu_mtbf'; keep one");
  Node times{.kind = Node::Kind::list, .origin = rates->origin};
  for (const double rate : read_axis(*rates, failure_rate_key())) {
    times.items.push_back(scalar_node(fmt::format("{:.12g} s", 1 / rate), rates->origin));
  }
  section.set("gpu_mtbf", std::move(times));
}

bool has_usual_gradients(const parallel::Training& training) {
  return training.grad_dtype == hardware::default_grad_dtype(training.stack, training.dtype);
}

}  // namespace

const Fields<parallel::Training>& training_fields() {
  using T = parallel::Training;
  constexpr std::size_t kGradientDtypes = index_of(hardware::Dtype::fp16) + 1;
  static const Fields<T> fields =
      Fields<T>()
          .add<&T::seq_len>({"seq_len", Measure::whole, 1, 1 << 26, "Tokens in a sequence"})
          .add<&T::global_batch>({"global_batch", Measure::whole, 1, 1 << 20, "Sequences in a step"})
          .add<&T::dtype>(choice_key<hardware::Dtype>("dtype", "Type of the GEMMs' inputs"))
          .add<&T::grad_dtype>(
              choice_key<hardware::Dtype>("grad_dtype", "Type in which gradients are summed", kGradientDtypes))
          .add<&T::stack>(choice_key<hardware::Stack>("stack", "The training software"))
          .add<&T::flash_attention>(flag_key("flash_attention", "Whether attention is one fused kernel"))
          .add<&T::tokens>({"tokens", Measure::count, 1, 1e17, "Tokens in the whole run"})
          .add<&T::gpu_mtbf>({"gpu_mtbf", Measure::seconds, 1, kLongestTime, "Mean time between one GPU's failures"})
          .add<&T::checkpoint_time>({"checkpoint_time", Measure::seconds, 0, 30 * kDay, "Pause for a checkpoint"})
          .add<&T::restart_time>({"restart_time", Measure::seconds, 0, 30 * kDay, "From a failure to training again"});
  return fields;
}

const Key& failure_rate_key() {
  static const Key key{"failure_rate", Measure::frequency, 1e-13, 1, "Failures of one GPU; one over gpu_mtbf"};
  return key;
}

std::vector<std::string> training_key_names() { return key_names(training_fields().keys(), {"failure_rate"}); }

std::vector<parallel::Training> read_trainings(const Node& section, const ProfileLayers& profiles) {
  section.check_keys(training_key_names());
  for (const auto& [key, example] : {std::pair("seq_len", "--seq-len 8192"), {"global_batch", "--global-batch 512"}}) {
    if (section.find(key) != nullptr) continue;
    section.fail(fmt::format("'{}' is missing; give it under 'training', or as in {}", key, example));
  }
  Node keys = section;
  convert_failure_rate(keys);
  std::vector<parallel::Training> trainings;
  for (const KeyValues& values : read_combinations(keys, training_fields().keys())) {
    parallel::Training& training = trainings.emplace_back();
    training_fields().apply(values, training);
    if (keys.find("grad_dtype") == nullptr)
      training.grad_dtype = hardware::default_grad_dtype(training.stack, training.dtype);
    training.profile = profiles.constants_of(training.stack);
  }
  return trainings;
}

KeyTexts training_axes(const std::vector<parallel::Training>& trainings) {
  const std::vector<Key>& keys = training_fields().keys();
  std::vector<std::vector<double>> axes(keys.size());
  std::set<std::pair<std::size_t, double>> seen;
  for (const parallel::Training& training : trainings) {
    const KeyValues values = training_fields().values(training);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if (!std::isnan(values[index]) && seen.emplace(index, values[index]).second) axes[index].push_back(values[index]);
    }
  }
  KeyTexts texts;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    // Gradients that follow the dtype and the stack are no axis of their own.
    const bool follows = keys[index].name == "grad_dtype" && std::ranges::all_of(trainings, has_usual_gradients);
    if (!axes[index].empty() && !follows) texts.emplace_back(keys[index].name, axis_text(axes[index], keys[index]));
  }
  return texts;
}

}  // namespace ranksweep::spec
