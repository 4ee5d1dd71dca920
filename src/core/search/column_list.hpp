// Each line declares a result column: `visit(name, unit, meaning, value)`. The value's type gives the column's.
// The columns of the model's, the training's and the layout's keys come from the key tables instead.
#pragma once

#include <algorithm>

#include "core/layers/parameters.hpp"
#include "core/search/sweep.hpp"
#include "core/training/estimate.hpp"
#include "core/training/run_cost.hpp"

namespace ranksweep::search {

// A value of a text column.
struct TextIndex {
  std::int32_t index = 0;
};

struct SettingNames {
  TextIndex model, cluster, device;
};

template <typename Visit>
void visit_setting_columns(Visit&& visit, std::int64_t number, const parallel::Setting& setting,
                           const SettingNames& names) {
  const model::Model& model = *setting.model;
  const parallel::Training& training = *setting.training;
  const hardware::Pool& pool = *std::ranges::min_element(setting.cluster->pools, {}, &hardware::Pool::network);
  const training::RunRates rates(setting);
  visit("setting", "", "Number of the point's model, cluster and training setting", number);
  visit("model", "", "The model's name", names.model);
  visit("cluster", "", "The cluster's name", names.cluster);
  visit("device", "", "The device of each pool", names.device);
  visit("gpus", "", "GPUs in all pools", setting.cluster->gpus());
  visit("gpus_per_node", "", "GPUs in a node of the pool with the slowest network", pool.gpus_per_node);
  visit("link_domain", "", "GPUs that the device's own link joins in that pool", pool.domain_size());
  visit("network", "Gb/s", "That pool's network, for each GPU and direction", pool.network * 8 / 1e9);
  visit("oversubscription", "", "Oversubscription of that pool's spine", pool.oversubscription);
  visit("gpus_per_leaf", "", "GPUs under one of its leaf switches", pool.leaf_size());
  visit("memory", "GiB", "Nominal memory of its device", pool.device.memory / kGiB);
  visit("usable_memory", "GiB", "What the driver leaves of that", pool.device.usable_memory / kGiB);
  visit("memory_bandwidth", "GB/s", "Its device's memory bandwidth", pool.device.memory_bandwidth / 1e9);
  visit("compute", "TFLOP/s", "Its device's dense peak for the dtype", pool.device.peak_for(training.dtype) / 1e12);
  visit("link", "GB/s", "Its device's link, in each direction", pool.device.link / 1e9);
  visit("cores", "", "Its device's cores; 0 when unknown", pool.device.cores);
  visit("pool_link", "Gb/s", "The slowest link between pools",
        setting.cluster->is_mixed() ? setting.cluster->link_between(pool, pool) * 8 / 1e9 : kUnknown);
  visit("price", "1/h", "Mean price of a GPU-hour", rates.price / rates.gpus);
  visit("family", "", "The model's family", model.family);
  visit("parameters", "", "Parameters, unpadded, with tied weights counted once",
        layers::count_parameters(model, training.seq_len));
  visit("active_parameters", "", "Parameters that one token uses",
        layers::count_active_parameters(model, training.seq_len));
  visit("checkpoint_interval_s", "s", "The best time between checkpoints", rates.checkpoint_interval);
  visit("goodput", "fraction", "Share of the time that checkpoints and failures leave", rates.goodput);
}

template <typename Visit>
void visit_grid_columns(Visit&& visit, std::int64_t padded_parameters) {
  visit("padded_parameters", "", "Parameters with the vocabulary padded as Megatron pads it", padded_parameters);
}

template <typename Visit>
void visit_figure_columns(Visit&& visit, std::int64_t number, const training::Estimate& estimate) {
  const training::TimeBreakdown& time = estimate.time;
  const training::MemoryBreakdown& memory = estimate.memory;
  const training::Utilization& used = estimate.utilization;
  visit("point", "", "The point's number in its sweep", number);
  visit("fits", "", "Whether every GPU and host has the memory that it needs", estimate.fits);
  visit("bottleneck", "", "The largest share of the critical path, or memory when it does not fit",
        estimate.bottleneck);
  visit("step_time_s", "s", "Time of one training step", estimate.step_time);
  visit("tokens_per_s", "1/s", "Tokens a second of the whole job", estimate.tokens_per_s);
  visit("mfu", "fraction", "Model FLOPs over the cluster's dense peak", estimate.mfu);
  visit("peak_memory_gib", "GiB", "Allocated tensors on the fullest GPU", memory.total() / kGiB);
  visit("fullest_stage", "", "The pipeline stage of that GPU, from 0", estimate.fullest_stage);
  visit("memory_utilization", "fraction", "Peak over usable memory on that GPU", used.memory);
  visit("compute_utilization", "fraction", "FLOPs done over the peak, on the busiest GPU", used.compute);
  visit("local_bandwidth_utilization", "fraction", "The same for its own memory's bandwidth", used.local_bandwidth);
  visit("network_utilization", "fraction", "The same for the busiest link between GPUs", used.network);
  visit("time_compute_s", "s", "Critical path: arithmetic, and waiting for the host", time.compute);
  visit("time_local_bandwidth_s", "s", "Critical path: kernels that memory bandwidth limits", time.local_bandwidth);
  visit("time_network_intra_node_s", "s", "Critical path: exposed traffic inside a link domain", time.intra_node);
  visit("time_network_inter_node_s", "s", "Critical path: exposed traffic over the network", time.inter_node);
  visit("time_pipeline_bubble_s", "s", "Critical path: waiting for other stages", time.bubble);
  visit("memory_weights_gib", "GiB", "Fullest GPU: weights", memory.weights / kGiB);
  visit("memory_gradients_gib", "GiB", "Fullest GPU: gradients", memory.gradients / kGiB);
  visit("memory_optimizer_gib", "GiB", "Fullest GPU: master weights and Adam's moments", memory.optimizer / kGiB);
  visit("memory_activations_gib", "GiB", "Fullest GPU: activations kept for backward passes",
        memory.activations / kGiB);
  visit("memory_buffers_gib", "GiB", "Fullest GPU: logits and working buffers", memory.buffers / kGiB);
}

// These are 0 unless something is offloaded, and in files from before them.
template <typename Visit>
void visit_host_columns(Visit&& visit, const training::Estimate& estimate) {
  visit("time_host_link_s", "s", "Critical path: copies to and from the host, and an update there",
        estimate.time.host_link);
  visit("offloaded_gib", "GiB", "Tensors in the memory of the fullest node", estimate.host_bytes / kGiB);
  visit("host_memory_utilization", "fraction", "Those over that node's memory", estimate.host_share);
}

template <typename Visit>
void visit_run_columns(Visit&& visit, const training::RunCost& run) {
  visit("train_days", "d", "Time of the whole run", run.days);
  visit("gpu_hours", "h", "GPU-hours of the whole run", run.gpu_hours);
  visit("cost", "currency", "Cost of the whole run, in the currency of the prices", run.money);
  visit("cost_per_billion_tokens", "currency", "Cost of 10^9 tokens", run.money_per_billion_tokens);
  visit("energy_mwh", "MWh", "Energy of the whole run, for the GPUs at their rated power", run.energy_mwh);
}

}  // namespace ranksweep::search
