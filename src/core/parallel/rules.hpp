// Which layouts are legal. The rules are Megatron's, and those that mixed clusters add.
#pragma once

#include <string>

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

enum class Rule : std::uint8_t {
  legal,
  heads_divide_hidden,
  kv_heads_divide_heads,
  experts_cover_top_k,
  device_has_dtype,
  degrees_divide_gpus,
  dp_matches,
  tp_divides_heads,
  tp_suits_kv_heads,
  tp_divides_ffn,
  cp_divides_sequence,
  ep_needs_experts,
  ep_divides_experts,
  expert_degrees_divide_gpus,
  grids_share_pipelines,
  pools_take_whole_stages,
  pools_take_whole_replicas,
  batch_divides,
  pp_divides_layers,
  vpp_divides_layers,
  vpp_needs_pipeline,
  vpp_needs_1f1b,
  pp_divides_microbatches,
  split_matches_layers,
  enough_layers,
  sp_divides_sequence,
  experts_need_sp,
  tp_overlap_needs_sp,
  a2a_divides_heads,
  replicas_need_whole_gradients,
};
inline constexpr std::size_t kRuleCount = static_cast<std::size_t>(Rule::replicas_need_whole_gradients) + 1;

// The rule's name in output, such as "tp_divides_heads", and what it asks, such as "tp must divide the heads".
std::string_view rule_name(Rule rule);
std::string_view rule_text(Rule rule);
// The same with the point's own numbers.
std::string explain_rule(Rule rule, const Setting& setting, const Layout& layout);

// Fills `dp` and `etp`, and resets the keys that have no effect, such as sequence parallelism at tp 1.
void normalise(const Setting& setting, Layout& layout);

// Normalises the layout, and returns the first rule that it breaks. Only legal layouts may be estimated.
Rule check_layout(const Setting& setting, Layout& layout);

// The parts of `check_layout`, for normalised layouts. Each of the last three reads only the grid's keys and its own,
// so that a sweep can count its points as a product.
Rule check_setting(const Setting& setting);
Rule check_grid(const Setting& setting, const Layout& layout);
Rule check_batch(const Setting& setting, const Layout& layout);             // micro_batch
Rule check_pipeline_options(const Setting& setting, const Layout& layout);  // vpp, schedule, ends_as_layers, split
Rule check_layer_options(const Setting& setting, const Layout& layout);     // sequence_parallel to recompute
Rule check_data_options(const Setting& setting, const Layout& layout);      // zero, dp_overlap

// Whether each replica can have a multiple of pp microbatches, as interleaving needs.
bool fills_interleaved_rounds(const Setting& setting, const Layout& layout);

}  // namespace ranksweep::parallel
