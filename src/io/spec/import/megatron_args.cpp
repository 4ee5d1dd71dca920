#include "io/spec/import/megatron_args.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/parallel/launch.hpp"
#include "core/training/legality.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/import/megatron_flags.hpp"
#include "io/spec/import/megatron_layers.hpp"
#include "io/spec/import/megatron_methods.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/sections.hpp"
#include "io/spec/training_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

KeyTexts keys_of_training(const parallel::Training& training) {
  KeyTexts keys;
  write_keys(parallel::training_keys(), training, keys);
  return keys;
}

void write_model_flags(const parallel::Point& point, FlagWriter& flags) {
  const model::Model& model = point.model;
  const KeyTexts keys = described_model(model);
  flags.table(kModelFlags, keys);
  flags.number("max-position-embeddings", model.position_count(point.training.seq_len));
  if (model.kv_heads != model.heads && !model.has_latent_attention()) {
    flags.when(true, "group-query-attention");
    flags.number("num-query-groups", model.kv_heads);
  }
  if (model.has_latent_attention()) {
    flags.when(true, "multi-latent-attention");
    flags.table(kLatentFlags, keys);
    flags.number("v-head-dim", model.value_head_dim > 0 ? model.value_head_dim : model.head_dim);
  }
  flags.when(model.qk_norm || model.has_latent_attention(), "qk-layernorm");
  for (const auto& [flag, value] : layer_flags(model)) {
    if (value.empty()) {
      flags.when(true, flag);
    } else {
      flags.word(flag, value);
    }
  }
  if (model.positions != model::Positions::learned) {
    flags.word("position-embedding-type", model.positions == model::Positions::rotary ? "rope" : "none");
  }
  if (model.norm == model::Norm::rms) flags.word("normalization", "RMSNorm");
  flags.when(model.gated_mlp, "swiglu");
  flags.when(!model.tied_embeddings, "untie-embeddings-and-output-weights");
  flags.when(!model.linear_bias, "disable-bias-linear");
  flags.when(!model.linear_bias && model.qkv_bias, "add-qkv-bias");
  if (!model.dropout) {
    flags.word("attention-dropout", "0.0");
    flags.word("hidden-dropout", "0.0");
  }
  if (!model.has_experts()) return;
  flags.table(kExpertFlags, keys);
  flags.when(model.top_k == 1, "moe-router-pre-softmax");
  if (model.router_bias) flags.word("moe-router-score-function", "sigmoid");
  flags.when(model.router_bias, "moe-router-enable-expert-bias");
  const auto has_them = [](const hardware::Pool& pool) { return pool.device.is_ampere_or_later(); };
  const bool groups_gemms = std::ranges::all_of(point.cluster.pools, has_them);
  flags.when(groups_gemms, "moe-grouped-gemm");
  flags.when(groups_gemms && !point.training.has_early_software(), "moe-permute-fusion");
}

void write_training_flags(const parallel::Training& training, FlagWriter& flags) {
  flags.table(kTrainingFlags, keys_of_training(training));
  if (!std::isnan(training.tokens)) {
    flags.number("train-iters", std::llround(std::ceil(training.tokens / training.seq_len / training.global_batch)));
  }
  flags.when(training.seq_len > kLongestMaskedSequence, "no-create-attention-mask-in-dataloader");
  flags.when(training.stack == hardware::Stack::megatron_deepspeed, "deepspeed");
  if (training.stack == hardware::Stack::megatron_core) {
    flags.word("attention-backend", training.flash_attention ? "auto" : "unfused");
  } else {
    flags.when(training.flash_attention, "use-flash-attn");
  }
}

// A hybrid's pattern also says where the pipeline is cut, and no other flag may.
void write_hybrid_flags(const parallel::Point& point, std::string pattern, const std::vector<int>& chunk_layers,
                        FlagWriter& flags) {
  const parallel::Layout& layout = point.layout;
  std::size_t cut = 0;
  for (int chunk = 0; chunk + 1 < layout.method().model_chunks(layout.pp, layout.vpp); ++chunk) {
    cut += chunk_layers[chunk];
    pattern.insert(cut++, "|");
  }
  for (int layer = 0; layer < point.model.mtp_layers; ++layer) pattern += point.model.has_experts() ? "/*E" : "/*-";
  flags.word("hybrid-layer-pattern", pattern);
  flags.words("spec", {"megatron.core.models.hybrid.hybrid_layer_specs", "hybrid_stack_spec"});
}

void write_pipeline_flags(const parallel::Point& point, const std::vector<int>& chunk_layers, FlagWriter& flags) {
  const parallel::Layout& layout = point.layout;
  if (layout.microbatch_group > 0 && layout.vpp > 1)
    flags.number("microbatch-group-size-per-virtual-pipeline-stage", layout.microbatch_group);
  if (std::string pattern = hybrid_pattern_of(point.model); !pattern.empty())
    return write_hybrid_flags(point, std::move(pattern), chunk_layers, flags);
  if (layout.split.kind != parallel::SplitKind::even) {
    const int chunks = layout.method().model_chunks(layout.pp, layout.vpp);
    const parallel::StageLayout cut{
        {chunk_layers.begin(), chunk_layers.begin() + chunks}, point.model.mtp_layers, chunks - 1};
    flags.word("pipeline-model-parallel-layout",
               (layout.pipeline_layout.is_given() ? layout.pipeline_layout : cut).text());
    return;
  }
  flags.when(layout.ends_as_layers, "account-for-embedding-in-pipeline-split");
  flags.when(layout.ends_as_layers, "account-for-loss-in-pipeline-split");
  if (layout.vpp > 1) {
    const int slots = point.model.layers + (layout.ends_as_layers ? 2 : 0);
    flags.number("num-layers-per-virtual-pipeline-stage", slots / layout.pp / layout.vpp);
  }
}

void write_data_parallel_flags(const parallel::Point& point, FlagWriter& flags) {
  const parallel::Layout& layout = point.layout;
  const hardware::Stack stack = point.training.stack;
  const bool suits_torch_fsdp =
      !point.model.tied_embeddings && point.training.dtype != hardware::Dtype::fp16 && layout.ep == 1;
  if (stack == hardware::Stack::megatron_deepspeed) {
    flags.number("zero-stage", layout.zero);
  } else if (!hardware::is_megatron(stack) && layout.zero > 1 && suits_torch_fsdp) {
    flags.when(true, "use-torch-fsdp2");
    flags.when(true, "no-gradient-accumulation-fusion");
    flags.when(layout.zero == 2, "torch-fsdp2-no-reshard-after-forward");
  } else if (layout.zero > 0) {
    flags.when(true, "use-distributed-optimizer");
    flags.when(layout.dp_overlap, "overlap-param-gather");
    if (layout.zero > 1) {
      flags.when(true, "use-megatron-fsdp");
      flags.word("data-parallel-sharding-strategy", layout.zero == 2 ? "optim_grads" : "optim_grads_params");
      flags.word("ckpt-format", "fsdp_dtensor");
    }
  }
  flags.when(layout.dp_overlap, "overlap-grad-reduce");
  if (layout.zero_group > 0) flags.number("num-distributed-optimizer-instances", layout.shard_replicas(layout));
}

std::string flags_of(const parallel::Point& point, const std::vector<int>& chunk_layers) {
  const parallel::Layout& layout = point.layout;
  FlagWriter flags;
  write_model_flags(point, flags);
  write_training_flags(point.training, flags);
  write_method_flags(point, flags);
  KeyTexts degrees = layout_texts(layout);
  std::erase_if(degrees, [&](const auto& key) {
    return key.first == "cp" ? layout.cp == 1 : key.first.starts_with('e') && !point.model.has_experts();
  });
  flags.table(kLayoutFlags, degrees);
  write_pipeline_flags(point, chunk_layers, flags);
  if (layout.cp > 1)
    flags.word("cp-comm-type", layout.cp_comm == parallel::CpComm::allgather ? "all_gather" : name_of(layout.cp_comm));
  flags.when(layout.rank_order == parallel::RankOrder::dp_last, "use-tp-pp-dp-mapping");
  flags.when(layout.sequence_parallel, "sequence-parallel");
  flags.when(layout.tp_overlap, "tp-comm-overlap");
  write_data_parallel_flags(point, flags);
  return flags.text();
}

std::string setting_comment(std::string_view key, std::string_view value) {
  return fmt::format("# {}{}={}\n", kSettingComment, key, value);
}

std::string cluster_comments(const hardware::Cluster& cluster) {
  const std::vector<hardware::Cluster> clusters{cluster};
  std::vector<const hardware::Device*> own = devices_of(clusters);
  std::erase_if(own, [](const hardware::Device* device) {
    const CatalogueDevice* listed = find_device(device->name);
    return listed != nullptr && described_device(listed->pool.device) == described_device(*device);
  });
  const std::string text = cluster_text(cluster);
  if (!own.empty()) return setting_comment("devices", flow_map(devices_texts(own))) + setting_comment("cluster", text);
  const Node pools = scalar_node(name_of_pools(cluster), origin_of_flag("the cluster"));
  const bool is_usual = cluster_text(read_clusters(pools, DeviceLibrary(nullptr), ProfileLayers()).front()) == text;
  return setting_comment("cluster", is_usual ? pools.text : text);
}

parallel::Point point_of_arguments(const std::string& text) {
  const Origin origin = origin_of_file("the arguments that were written");
  Node root{.origin = origin};
  read_megatron_arguments(text, origin, root);
  const parallel::Layout layout = read_one_layout(section_of(root, "layout"));
  parallel::Point point = read_spec(std::move(root), {}).sweep.point(0, layout);
  training::normalise_layout(point.setting(), point.layout);
  return point;
}

std::string differing_keys(std::string_view section, const KeyTexts& wanted, const KeyTexts& found) {
  std::string comments;
  for (const auto& key : wanted) {
    if (std::ranges::find(found, key) != found.end()) continue;
    comments += setting_comment(fmt::format("{}.{}", section, key.first), key.second);
  }
  return comments;
}

// What the flags leave unsaid is found by reading them back. A further round catches defaults that a comment moved.
std::string unsaid_comments(const parallel::Point& point, const std::string& flags) {
  std::string comments = cluster_comments(point.cluster);
  parallel::Point found;
  std::string unsaid = setting_comment("model.name", yaml_word(point.model.name));
  for (int round = 0; round < 3 && !unsaid.empty(); ++round) {
    comments += unsaid;
    found = point_of_arguments(comments + flags);
    unsaid = differing_keys("model", described_model(point.model), described_model(found.model)) +
             differing_keys("training", keys_of_training(point.training), keys_of_training(found.training)) +
             differing_keys("layout", layout_texts(point.layout), layout_texts(found.layout));
  }
  const auto profile_of = [](const parallel::Point& of) {
    const std::vector<hardware::Cluster> clusters{of.cluster};
    return profile_flow_text(devices_of(clusters), {{of.training.stack, of.training.profile}});
  };
  const std::string profile = profile_of(point);
  return comments + (profile == profile_of(found) ? "" : setting_comment("profile", profile));
}

std::string launcher_comments(const parallel::Point& point, const parallel::Arrangement& arrangement) {
  std::string text = fmt::format("# {} on {}, for {}. Add your data, tokenizer and learning rate.\n", point.model.name,
                                 point.cluster.name, name_of(point.training.stack));
  const std::vector<hardware::Pool>& pools = point.cluster.pools;
  const auto nodes_of = [](const hardware::Pool& pool) -> std::int64_t {
    return ceil_div(pool.gpus, pool.gpus_per_node);
  };
  std::int64_t nodes = 0;
  for (const hardware::Pool& pool : pools) nodes += nodes_of(pool);
  if (pools.size() > 1) text += "# The pools are one job: give every node the same --master_addr and --master_port.\n";
  int first_rank = 0;
  std::int64_t first_node = 0;
  for (std::size_t index = 0; index < pools.size(); ++index) {
    const hardware::Pool& pool = pools[index];
    text += fmt::format("# Ranks {}-{} ({}): torchrun --nnodes {} --nproc_per_node {}", first_rank,
                        first_rank + pool.gpus - 1, pool.device.name, nodes, std::min(pool.gpus, pool.gpus_per_node));
    if (pool.gpus > pool.gpus_per_node && pool.gpus % pool.gpus_per_node != 0) {
      text += fmt::format(" ({} on the last node)", pool.gpus % pool.gpus_per_node);
    }
    if (pools.size() > 1) {
      const std::int64_t last_node = first_node + nodes_of(pool) - 1;
      text += last_node == first_node ? fmt::format(" --node_rank {}", first_node)
                                      : fmt::format(" --node_rank N, for N from {} to {}", first_node, last_node);
    }
    if (point.layout.placement == parallel::Placement::replicas) {
      text += fmt::format("; {} microbatches for each replica", arrangement.lane_microbatches[index]);
    }
    text += '\n';
    first_rank += pool.gpus;
    first_node += nodes_of(pool);
  }
  if (!hybrid_pattern_of(point.model).empty()) text += "# These are for pretrain_hybrid.py.\n";
  for (const std::string& command : environment_commands(point)) text += fmt::format("# {}\n", command);
  for (const std::string& gap : parallel::launch_gaps(point)) text += fmt::format("# {}\n", gap);
  return text;
}

// The point with its arrangement written in.
parallel::Point as_launched(parallel::Point point, const parallel::Arrangement& arrangement) {
  if (point.layout.split.kind == parallel::SplitKind::balanced) {
    point.layout.split = {parallel::SplitKind::layers, arrangement.chunk_layers};
    point.layout.split.layers.resize(point.layout.method().model_chunks(point.layout.pp, point.layout.vpp));
  }
  if (point.layout.placement == parallel::Placement::stages) {
    const std::vector<hardware::Pool> listed = point.cluster.pools;
    for (std::size_t index = 0; index < arrangement.pool_order.size(); ++index) {
      point.cluster.pools[index] = listed[arrangement.pool_order[index]];
    }
  }
  return point;
}

}  // namespace

std::vector<std::string> environment_commands(const parallel::Point& point) {
  std::vector<std::string> commands;
  for (const auto& [name, value] : parallel::launch_environment(point))
    commands.push_back(value.empty() ? fmt::format("unset {}", name) : fmt::format("export {}={}", name, value));
  return commands;
}

std::string megatron_arguments(const parallel::Point& point, const parallel::Arrangement& arrangement) {
  const parallel::Point launched = as_launched(point, arrangement);
  const std::string flags = flags_of(launched, arrangement.chunk_layers);
  return launcher_comments(launched, arrangement) + unsaid_comments(launched, flags) + flags;
}

}  // namespace ranksweep::spec
