#include "io/spec/training_section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/errors.hpp"

namespace ranksweep::spec {
namespace {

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

bool has_usual_value(const parallel::TrainingKey& key, const parallel::Training& training) {
  return key.get(training) == (key.usual != nullptr ? key.usual(training) : key.get(parallel::Training{}));
}

}  // namespace

const Key& failure_rate_key() {
  static const Key key{"failure_rate", Measure::frequency, 1e-13, 1, "Failures of one GPU; one over gpu_mtbf"};
  return key;
}

std::vector<std::string> training_key_names() { return key_names(parallel::training_keys(), {"failure_rate"}); }

std::vector<parallel::Training> read_trainings(const Node& section, const ProfileLayers& profiles) {
  section.check_keys(training_key_names());
  for (const auto& [key, example] : {std::pair("seq_len", "--seq-len 8192"), {"global_batch", "--global-batch 512"}}) {
    if (section.find(key) != nullptr) continue;
    section.fail(fmt::format("'{}' is missing; give it under 'training', or as in {}", key, example));
  }
  Node keys = section;
  convert_failure_rate(keys);
  std::vector<parallel::Training> trainings;
  for (const KeyValues& values : read_combinations(keys, keys_of(parallel::training_keys()))) {
    parallel::Training& training = trainings.emplace_back();
    assign_keys(parallel::training_keys(), values, training);
    for (const parallel::TrainingKey& key : parallel::training_keys()) {
      if (key.usual != nullptr && keys.find(key.name) == nullptr) key.set(training, key.usual(training));
    }
    if (keys.find("software_date") == nullptr && hardware::has_generations(training.stack))
      training.software_date = profiles.software_date();
    training.profile = profiles.constants_of(training.stack);
  }
  return trainings;
}

void warn_of_idle_training_keys(const Node& section, const std::vector<parallel::Training>& trainings) {
  for (const parallel::TrainingKey& key : parallel::training_keys()) {
    const Node* given = section.find(key.name);
    if (given == nullptr || key.need.is_met == nullptr || std::ranges::any_of(trainings, key.need.is_met)) continue;
    if (std::ranges::all_of(trainings, [&](const auto& training) { return has_usual_value(key, training); })) continue;
    text::warn(given->located(fmt::format("it has no effect without {}", key.need.text)));
  }
}

KeyTexts training_axes(const std::vector<parallel::Training>& trainings) {
  KeyTexts texts;
  for (const parallel::TrainingKey& key : parallel::training_keys()) {
    // A value that follows from other keys is no axis of its own.
    const auto is_usual = [&](const parallel::Training& training) { return has_usual_value(key, training); };
    if (key.usual != nullptr && std::ranges::all_of(trainings, is_usual)) continue;
    std::vector<KeyValue> values;
    for (const parallel::Training& training : trainings) {
      if (KeyValue value = key.get(training); value.is_given()) values.push_back(std::move(value));
    }
    drop_repeats(values);
    if (!values.empty()) texts.emplace_back(key.name, axis_text(values, key));
  }
  return texts;
}

}  // namespace ranksweep::spec
