#include "core/parallel/rules.hpp"

#include <numeric>

#include "core/parallel/arrangement.hpp"

namespace ranksweep::parallel {
namespace {

bool batch_can_be_shared(const Setting& setting, const Layout& layout, int multiple) {
  if (layout.placement == Placement::stages) {
    return setting.training->global_batch % (std::int64_t{layout.dp} * layout.micro_batch * multiple) == 0;
  }
  std::vector<int> shares;
  return share_batch(setting, layout, multiple, std::vector<double>(setting.cluster->pools.size(), 1), shares);
}

Rule check_experts(const model::Model& model, const Layout& layout) {
  if (!model.has_experts()) return layout.ep > 1 ? Rule::ep_needs_experts : Rule::legal;
  if (model.experts % layout.ep != 0) return Rule::ep_divides_experts;
  if (model.expert_ffn % layout.etp != 0) return Rule::tp_divides_ffn;
  if (std::int64_t{layout.tp} * layout.cp * layout.dp % (std::int64_t{layout.etp} * layout.ep) != 0) {
    return Rule::expert_degrees_divide_gpus;
  }
  if (layout.rank_order == RankOrder::dp_last && layout.expert_dp() != layout.dp) return Rule::grids_share_pipelines;
  return Rule::legal;
}

Rule check_pools(const Setting& setting, const Layout& layout) {
  if (!setting.cluster->is_mixed()) return Rule::legal;
  for (const hardware::Pool& pool : setting.cluster->pools) {
    if (layout.placement == Placement::stages) {
      if (pool.gpus % (layout.tp * layout.cp * layout.dp) != 0 || layout.rank_order != RankOrder::pp_last) {
        return Rule::pools_take_whole_stages;
      }
    } else if (pool.gpus % layout.ranks_per_replica() != 0 || pool.gpus % (layout.etp * layout.ep * layout.pp) != 0) {
      return Rule::pools_take_whole_replicas;
    }
  }
  return Rule::legal;
}

Rule check_explicit_split(const model::Model& model, const Layout& layout) {
  const std::vector<int>& layers = layout.split.layers;
  const int entries = static_cast<int>(layers.size());
  if (entries != layout.pp && entries != std::int64_t{layout.pp} * layout.vpp) return Rule::split_matches_layers;
  if (std::accumulate(layers.begin(), layers.end(), std::int64_t{0}) != model.layers) return Rule::split_matches_layers;
  for (int entry = 0; entry < entries; ++entry) {
    const bool is_end = entry == 0 || entry == entries - 1;
    const int least = entries == layout.pp ? least_stage_layers(layout, entry) : is_end ? 0 : 1;
    if (layers[entry] < least) return Rule::enough_layers;
  }
  return Rule::legal;
}

}  // namespace

void normalise(const Setting& setting, Layout& layout) {
  const Layout defaults;
  if (layout.dp == 0) layout.dp = setting.cluster->gpus() / layout.tp / layout.cp / layout.pp;
  if (layout.etp == 0 || !setting.model->has_experts()) layout.etp = layout.tp;
  if (!setting.model->has_experts() || (layout.ep == 1 && layout.etp == 1)) {
    layout.moe_dispatcher = defaults.moe_dispatcher;
  }
  if (!setting.cluster->is_mixed()) layout.placement = defaults.placement;
  if (layout.tp == 1) layout.sequence_parallel = layout.tp_overlap = false;
  if (layout.cp == 1) layout.cp_comm = defaults.cp_comm;
  if (layout.pp == 1 && layout.split.kind == SplitKind::balanced) layout.split.kind = SplitKind::even;
  if (layout.pp == 1 && layout.vpp == 1) layout.schedule = defaults.schedule;
  if (layout.pp == 1 || layout.split.kind != SplitKind::even) layout.ends_as_layers = false;
  const bool one_replica =
      layout.dp == 1 && (!setting.model->has_experts() || layout.etp == layout.tp * layout.cp / layout.ep);
  if (layout.pp == 1 || one_replica) layout.rank_order = defaults.rank_order;
}

Rule check_setting(const Setting& setting) {
  const model::Model& model = *setting.model;
  if (model.head_dim == 0) return Rule::heads_divide_hidden;
  if (model.heads % model.kv_heads != 0) return Rule::kv_heads_divide_heads;
  if (model.has_experts() && (model.top_k > model.experts || model.dense_layers >= model.layers)) {
    return Rule::experts_cover_top_k;
  }
  for (const hardware::Pool& pool : setting.cluster->pools) {
    if (pool.device.peak_for(setting.training->dtype) <= 0) return Rule::device_has_dtype;
  }
  return Rule::legal;
}

Rule check_grid(const Setting& setting, const Layout& layout) {
  const model::Model& model = *setting.model;
  const int gpus = setting.cluster->gpus();
  if (1.0 * layout.tp * layout.cp * layout.pp > gpus || gpus % layout.ranks_per_replica() != 0) {
    return Rule::degrees_divide_gpus;
  }
  if (std::int64_t{layout.dp} * layout.ranks_per_replica() != gpus) return Rule::dp_matches;
  if (model.heads % layout.tp != 0) return Rule::tp_divides_heads;
  if (model.kv_heads % layout.tp != 0 && layout.tp % model.kv_heads != 0) return Rule::tp_suits_kv_heads;
  const bool has_dense_mlp = model.expert_layers() < model.layers;
  if ((has_dense_mlp && model.ffn % layout.tp != 0) || model.shared_expert_ffn % layout.tp != 0) {
    return Rule::tp_divides_ffn;
  }
  if (layout.cp > 1 && setting.training->seq_len % (2 * layout.cp) != 0) return Rule::cp_divides_sequence;
  if (const Rule rule = check_experts(model, layout); rule != Rule::legal) return rule;
  return check_pools(setting, layout);
}

bool fills_interleaved_rounds(const Setting& setting, const Layout& layout) {
  return batch_can_be_shared(setting, layout, layout.pp);
}

Rule check_batch(const Setting& setting, const Layout& layout) {
  return batch_can_be_shared(setting, layout, 1) ? Rule::legal : Rule::batch_divides;
}

Rule check_pipeline_options(const Setting& setting, const Layout& layout) {
  const model::Model& model = *setting.model;
  if (layout.vpp > 1 && layout.pp == 1) return Rule::vpp_needs_pipeline;
  if (layout.vpp > 1 && layout.schedule != Schedule::one_f_one_b) return Rule::vpp_needs_1f1b;
  if (layout.split.kind == SplitKind::even) {
    const int slots = model.layers + (layout.ends_as_layers ? 2 : 0);
    if (slots % layout.pp != 0) return Rule::pp_divides_layers;
    if (slots / layout.pp % layout.vpp != 0) return Rule::vpp_divides_layers;
  } else if (layout.split.kind == SplitKind::balanced) {
    if (model.layers + (layout.vpp > 1 ? 2 : 0) < std::int64_t{layout.pp} * layout.vpp) return Rule::enough_layers;
  } else if (const Rule rule = check_explicit_split(model, layout); rule != Rule::legal) {
    return rule;
  }
  if (layout.vpp > 1 && !fills_interleaved_rounds(setting, layout)) return Rule::pp_divides_microbatches;
  return Rule::legal;
}

Rule check_layer_options(const Setting& setting, const Layout& layout) {
  if (layout.sequence_parallel) {
    if (setting.training->seq_len / layout.cp % layout.tp != 0) return Rule::sp_divides_sequence;
  } else if (layout.tp > 1) {
    if (setting.model->has_experts()) return Rule::experts_need_sp;
    if (layout.tp_overlap) return Rule::tp_overlap_needs_sp;
  }
  if (layout.cp_comm == CpComm::a2a && setting.model->heads % (layout.tp * layout.cp) != 0) {
    return Rule::a2a_divides_heads;
  }
  return Rule::legal;
}

Rule check_data_options(const Setting& /*setting*/, const Layout& layout) {
  return layout.placement == Placement::replicas && layout.zero > 1 ? Rule::replicas_need_whole_gradients : Rule::legal;
}

Rule check_layout(const Setting& setting, Layout& layout) {
  normalise(setting, layout);
  if (const Rule rule = check_setting(setting); rule != Rule::legal) return rule;
  for (const auto check : {check_grid, check_batch, check_pipeline_options, check_layer_options, check_data_options}) {
    if (const Rule rule = check(setting, layout); rule != Rule::legal) return rule;
  }
  return Rule::legal;
}

}  // namespace ranksweep::parallel
