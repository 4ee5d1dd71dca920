#include "analysis/advice/phrases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/layers/parameters.hpp"
#include "core/parallel/layout_keys.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/training/run_cost.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {
namespace {

bool is_measured(hardware::Dtype dtype) { return dtype != hardware::Dtype::fp32 && dtype != hardware::Dtype::int8; }

std::string key_text(const Key& key, const KeyValue& value) {
  if (key.measure == Measure::flag) return (value.number != 0 ? "" : "no ") + std::string(key.name);
  return fmt::format("{} {}", key.name, cell_text(key, value));
}

}  // namespace

std::string numbers_text(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

std::string pool_order_text(const hardware::Cluster& cluster, const parallel::Arrangement& arrangement) {
  std::string text;
  for (const int pool : arrangement.pool_order) text += (text.empty() ? "" : ",") + cluster.pools[pool].device.name;
  return text;
}

std::string layout_text(const parallel::Layout& layout) {
  std::vector<std::string> words;
  parallel::Layout unsaid;
  unsaid.tp = unsaid.pp = 0;
  unsaid.etp = layout.tp;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const KeyValue value = key.get(layout);
    if (value == key.get(unsaid)) continue;
    if (key.name != "split" || !layout.pipeline_layout.is_given()) words.push_back(key_text(key, value));
  }
  return text::joined(words);
}

std::string job_text(const parallel::Setting& setting) {
  const parallel::Training& training = *setting.training;
  const model::Model& model = *setting.model;
  std::string sizes = text::human_count(layers::count_parameters(model, training.seq_len)) + " parameters";
  if (model.has_experts())
    sizes += ", " + text::human_count(layers::count_active_parameters(model, training.seq_len)) + " active";
  if (training.has_adapters())
    sizes += ", " + text::human_count(layers::count_trained_parameters(model, training)) + " trained";
  std::string job = fmt::format("{} ({}), {} sequences of {} tokens, {}, {}", model.name, sizes,
                                text::with_commas(training.global_batch), text::with_commas(training.seq_len),
                                name_of(training.dtype), name_of(training.stack));
  const std::vector<parallel::TrainingKey>& keys = parallel::training_keys();
  for (const auto* key = find_key(keys, "optimizer_dtype"); key != keys.data() + keys.size(); ++key) {
    const KeyValue value = key->get(training);
    if (value == key->get(parallel::Training{}) || (key->need.is_met != nullptr && !key->need.is_met(training)))
      continue;
    job += ", " + key_text(*key, value);
  }
  return job;
}

std::string pool_text(const hardware::Pool& pool) {
  std::string text =
      fmt::format("{} x {}, {} a node", text::with_commas(pool.gpus), pool.device.name, pool.gpus_per_node);
  if (pool.domain_size() != pool.gpus_per_node) text += fmt::format(", {} a link domain", pool.domain_size());
  // A device that was given no network has its link's rate in its place.
  const bool has_network = pool.gpus > pool.domain_size() || pool.network != pool.device.link;
  if (has_network) text += fmt::format(", network {:g} Gb/s a GPU", pool.network * 8e-9);
  if (pool.oversubscription > 1) text += fmt::format(", spine oversubscribed {:g}:1", pool.oversubscription);
  return text;
}

hardware::Evidence evidence_for(const parallel::Setting& setting) {
  if (!is_measured(setting.training->dtype)) return {};
  const auto evidence = [&](const hardware::Pool& pool) {
    return pool.device.evidence[index_of(setting.training->stack)];
  };
  return evidence(std::ranges::max(setting.cluster->pools, {}, [&](const hardware::Pool& pool) {
    return std::pair(evidence(pool).runs == 0, evidence(pool).mean_error);
  }));
}

std::string overflow_text(const parallel::Point& point, const training::DetailedEstimate& detail) {
  if (const training::Estimate& whole = detail.estimate; whole.host_share > std::max(1.0, whole.utilization.memory)) {
    return fmt::format("offloads {:.1f} GiB to a node whose host_memory is {:.1f} GiB", whole.host_bytes / kGiB,
                       whole.host_bytes / whole.host_share / kGiB);
  }
  const training::StageEstimate fullest = std::ranges::max(
      detail.stages, {}, [](const training::StageEstimate& stage) { return stage.utilization.memory; });
  const hardware::Device& device = point.cluster.pools[fullest.pool].device;
  const double needed = fullest.memory.total();
  const std::string need = fmt::format("needs {:.1f} GiB on stage {}", needed / kGiB, fullest.stage);
  const std::string room = fmt::format("the {:.1f} GiB that {} can use", device.usable_memory / kGiB, device.name);
  if (needed > device.usable_memory)
    return fmt::format("{}, which is {:.1f} GiB more than {}", need, (needed - device.usable_memory) / kGiB, room);
  return fmt::format("{}, and so leaves only {:.1f}% of {}; a lower --headroom would allow it", need,
                     100 * (1 - fullest.utilization.memory), room);
}

std::string host_text(const training::DetailedEstimate& detail) {
  constexpr double kWorthSaying = 0.05;
  const double share = std::ranges::max(detail.stages, {}, &training::StageEstimate::busy_seconds).host_wait_seconds /
                       detail.estimate.step_time;
  if (share < kWorthSaying) return "";
  return fmt::format(
      "For {:.0f}% of the step the GPUs wait for their host to launch kernels, which counts as compute. CUDA graphs, "
      "or more tokens for each GPU in a microbatch, would help.",
      100 * share);
}

std::string run_text(const parallel::Setting& setting, double tokens_per_s) {
  const training::RunRates rates(setting);
  const training::RunCost run = rates.at(tokens_per_s);
  std::vector<std::string> parts;
  if (!std::isnan(run.days)) {
    parts = {fmt::format("{} tokens take {:.1f} days", text::human_count(rates.tokens), run.days),
             text::human_count(run.gpu_hours) + " GPU-hours"};
  }
  if (!std::isnan(run.energy_mwh)) parts.push_back(fmt::format("{:.4g} MWh", run.energy_mwh));
  if (!std::isnan(run.money)) parts.push_back("cost " + text::with_commas(std::llround(run.money)));
  if (!std::isnan(run.money_per_billion_tokens))
    parts.push_back(fmt::format("{:.2f} for a billion tokens", run.money_per_billion_tokens));
  if (!std::isnan(rates.goodput)) {
    parts.push_back(fmt::format("goodput {:.1f}% with a checkpoint every {}", 100 * rates.goodput,
                                text::human_seconds(rates.checkpoint_interval)));
  }
  std::vector<std::string> unpriced;
  for (const hardware::Pool& pool : setting.cluster->pools) {
    if (std::isnan(pool.price)) unpriced.push_back(pool.device.name);
  }
  if (!parts.empty() && !unpriced.empty())
    parts.push_back("no cost without a price for " + text::joined(unpriced, " and "));
  return text::joined(parts);
}

std::string paragraph(std::string_view text, format::Format format) {
  return format == format::Format::markdown ? format::markdown_text(text) + "\n\n" : text::printable(text) + "\n";
}

}  // namespace ranksweep::advice
