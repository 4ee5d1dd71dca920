// The rules in words.
#include <numeric>

#include "core/parallel/rules.hpp"

namespace ranksweep::parallel {
namespace {

struct RuleWords {
  std::string_view name;
  std::string_view text;
  std::string_view figures;  // the keys whose values show why it was broken
};

constexpr std::array<RuleWords, kRuleCount> kRuleWords = {{
    {"legal", "the layout is legal", ""},
    {"heads_divide_hidden", "heads must divide hidden, unless head_dim is given", "heads hidden"},
    {"kv_heads_divide_heads", "kv_heads must divide heads", "kv_heads heads"},
    {"experts_cover_top_k", "top_k must not exceed experts, and dense_layers must be below layers",
     "top_k experts dense_layers layers"},
    {"device_has_dtype", "every device must have the dtype", "dtype cluster"},
    {"degrees_divide_gpus", "tp x cp x pp must divide the GPUs", "tp cp pp gpus"},
    {"dp_matches", "dp must be what the GPUs leave, gpus / (tp x cp x pp)", "dp gpus tp cp pp"},
    {"tp_divides_heads", "tp must divide heads", "tp heads"},
    {"tp_suits_kv_heads", "tp must be a divisor or a multiple of kv_heads", "tp kv_heads"},
    {"tp_divides_ffn", "tp must divide ffn and shared_expert_ffn, and etp expert_ffn",
     "tp ffn shared_expert_ffn etp expert_ffn"},
    {"cp_divides_sequence", "2 x cp must divide seq_len", "cp seq_len"},
    {"ep_needs_experts", "ep above 1 needs a model with experts", "ep experts"},
    {"ep_divides_experts", "ep must divide experts", "ep experts"},
    {"expert_degrees_divide_gpus", "etp x ep x pp must divide the GPUs", "etp ep pp gpus"},
    {"grids_share_pipelines", "with rank_order tp-cp-ep-pp-dp, etp x ep must equal tp x cp", "etp ep tp cp"},
    {"pools_take_whole_stages",
     "with placement stages, each pool must hold whole stages of gpus / pp GPUs, in the default rank_order",
     "cluster pp stage_gpus"},
    {"pools_take_whole_replicas", "with placement replicas, tp x cp x pp and etp x ep x pp must divide each pool",
     "cluster tp cp pp etp ep"},
    {"batch_divides", "micro_batch x dp must divide global_batch", "micro_batch dp global_batch"},
    {"pp_divides_layers", "pp must divide layers (plus 2 with ends_as_layers), unless the split is balanced or listed",
     "pp layers"},
    {"vpp_divides_layers", "vpp must divide the layers of a stage, unless the split is balanced or listed",
     "vpp pp layers"},
    {"vpp_needs_pipeline", "vpp above 1 needs pp above 1", "vpp pp"},
    {"vpp_needs_1f1b", "vpp above 1 needs the 1f1b schedule", "vpp schedule"},
    {"pp_divides_microbatches", "with vpp above 1, pp must divide global_batch / (micro_batch x dp)",
     "pp global_batch micro_batch dp"},
    {"split_matches_layers", "split.layers must have pp or pp x vpp entries that add up to layers",
     "entries sum pp vpp layers"},
    {"enough_layers", "every stage needs a layer, and so does every chunk but the first and the last", "layers pp vpp"},
    {"sp_divides_sequence", "with sequence_parallel, tp must divide seq_len / cp", "tp seq_len cp"},
    {"experts_need_sp", "a model with experts needs sequence_parallel when tp is above 1", "tp"},
    {"tp_overlap_needs_sp", "tp_overlap needs sequence_parallel", "tp"},
    {"a2a_divides_heads", "with cp_comm a2a, tp x cp must divide heads", "tp cp heads"},
    {"replicas_need_whole_gradients",
     "placement replicas needs zero 0 or 1, because its pools run different numbers of microbatches", "zero"},
}};

std::string figure(std::string_view key, const Setting& setting, const Layout& layout) {
  if (key == "cluster") return setting.cluster->name;
  if (key == "dtype") return std::string(name_of(setting.training->dtype));
  if (key == "schedule") return std::string(name_of(layout.schedule));
  const model::Model& model = *setting.model;
  const std::vector<int>& split = layout.split.layers;
  const std::pair<std::string_view, std::int64_t> numbers[] = {
      {"layers", model.layers},
      {"hidden", model.hidden},
      {"ffn", model.ffn},
      {"heads", model.heads},
      {"kv_heads", model.kv_heads},
      {"experts", model.experts},
      {"top_k", model.top_k},
      {"expert_ffn", model.expert_ffn},
      {"shared_expert_ffn", model.shared_expert_ffn},
      {"dense_layers", model.dense_layers},
      {"gpus", setting.cluster->gpus()},
      {"stage_gpus", setting.cluster->gpus() / layout.pp},
      {"seq_len", setting.training->seq_len},
      {"global_batch", setting.training->global_batch},
      {"tp", layout.tp},
      {"pp", layout.pp},
      {"dp", layout.dp},
      {"cp", layout.cp},
      {"ep", layout.ep},
      {"etp", layout.etp},
      {"vpp", layout.vpp},
      {"zero", layout.zero},
      {"micro_batch", layout.micro_batch},
      {"entries", split.size()},
      {"sum", std::accumulate(split.begin(), split.end(), std::int64_t{0})}};
  for (const auto& [name, number] : numbers) {
    if (name == key) return std::to_string(number);
  }
  return "";
}

}  // namespace

std::string_view rule_name(Rule rule) { return kRuleWords[index_of(rule)].name; }
std::string_view rule_text(Rule rule) { return kRuleWords[index_of(rule)].text; }

std::string explain_rule(Rule rule, const Setting& setting, const Layout& layout) {
  std::string figures;
  for (std::string_view keys = kRuleWords[index_of(rule)].figures; !keys.empty();) {
    const std::string_view key = keys.substr(0, keys.find(' '));
    figures += (figures.empty() ? " (here " : ", ") + std::string(key) + " " + figure(key, setting, layout);
    keys.remove_prefix(std::min(keys.size(), key.size() + 1));
  }
  return std::string(rule_text(rule)) + figures + (figures.empty() ? "" : ")");
}

}  // namespace ranksweep::parallel
