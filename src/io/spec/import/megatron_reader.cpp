#include "io/spec/import/megatron_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/layers/kinds.hpp"
#include "core/parallel/arrangement.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/import/argument_file.hpp"
#include "io/spec/import/megatron_flags.hpp"
#include "io/spec/import/megatron_layers.hpp"
#include "io/spec/import/megatron_methods.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/overrides.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

bool is_deepspeed(ArgumentList& flags) {
  return has_any(flags, {"deepspeed", "zero-stage", "deepspeed-activation-checkpointing"});
}

// Megatron-DeepSpeed has its own flags and defaults, of which one expert means none.
void read_expert_flags(ArgumentList& flags, Node& model) {
  if (flags.whole("num-experts", 0).value_or(0) <= 1) {
    has_any(flags, {"moe-expert-parallel-size", "expert-interval", "topk", "moe-train-capacity-factor"});
    return;
  }
  if (flags.has_mixed_values("num-experts"))
    flags.value("num-experts")->fail("layers with different numbers of experts are not modelled");
  if (is_deepspeed(flags)) {
    model.set("top_k", flags.word("topk", "1"));
    std::string period;
    for (int layer = std::min(flags.whole("expert-interval").value_or(2), 1024); layer > 1; --layer) period += "mlp ";
    if (!period.empty()) model.set("ffn_types", period + "experts");
  }
  copy_flags(flags, kExpertFlags, model);
  set_switch(model, "router_bias", flags.has("moe-router-enable-expert-bias"));
}

void read_attention_flags(ArgumentList& flags, Node& model) {
  const bool latent = flags.has("multi-latent-attention");
  set_switch(model, "qk_norm", flags.has("qk-layernorm") && !latent);
  if (latent) {
    model.set("kv_lora_rank", "32");
    model.set("head_dim", "128");
    model.set("rope_head_dim", "64");
    copy_flags(flags, kLatentFlags, model);
    const std::string value_width = flags.word("v-head-dim", "128");
    if (value_width != model.find("head_dim")->text) model.set("value_head_dim", value_width);
  }
  const Node* groups = flags.value("num-query-groups");
  if (flags.has("group-query-attention")) {
    model.set("kv_heads", groups != nullptr ? *groups : scalar_node("1", model.origin));
  } else if (groups != nullptr) {
    text::warn(groups->located("Megatron ignores it without --group-query-attention, and so does this estimate"));
  }
  if (const Node* heads = flags.value("num-key-value-heads")) model.set("kv_heads", *heads);
}

void read_position_count(ArgumentList& flags, Node& model) {
  const Node* longest = flags.value("max-position-embeddings");
  if (longest != nullptr && longest->text != flags.word("seq-length")) model.set("max_positions", *longest);
}

void read_position_flags(ArgumentList& flags, Node& model) {
  const std::string type = flags.word("position-embedding-type", "learned_absolute");
  const bool rotary = flags.has("use-rotary-position-embeddings") || type.ends_with("rope") || type == "yarn";
  const bool learned = !flags.has("no-position-embedding") && type.ends_with("absolute");
  model.set("positions", rotary || type == "rotary" ? "rotary" : learned ? "learned" : "none");
  if (model.find("positions")->is_word("learned") || !flags.has("max-position-embeddings") ||
      flags.peek("max-position-embeddings")->text.find('$') == std::string::npos)
    read_position_count(flags, model);
}

void settle_vocabulary(ArgumentList& flags, const Node& given, Node& model) {
  if (flags.word("make-vocab-size-divisible-by", "128") != "128") flags.put_back("make-vocab-size-divisible-by");
  if (const Node* padded = flags.value("padded-vocab-size"); padded != nullptr && model.find("vocab") == nullptr) {
    model.set("vocab", *padded);
  }
  if (const Node* padded = flags.value("pad-vocab-size-to")) model.set("vocab", *padded);
  const Node* overridden = given.find("model");
  if (model.find("vocab") != nullptr || (overridden != nullptr && overridden->find("vocab") != nullptr)) return;
  const bool llama = model.find("family")->is_word("llama");
  text::warn(fmt::format("{}: there is no --vocab-size, so {}'s is used; set another with --set model.vocab=N",
                         model.origin.source->name, llama ? "Llama 2" : "GPT-2"));
}

Node read_model_flags(ArgumentList& flags, const Node& given, const Origin& origin) {
  Node model{.origin = origin};
  const Node* named = given.find("model");
  if (named != nullptr && (named->is_scalar() || named->find("base") != nullptr) && !flags.has("hidden-size"))
    return *named;
  for (const std::string_view needed : {"num-layers", "hidden-size", "num-attention-heads"}) {
    if (needed == "num-layers" && hybrid_pattern_flag(flags) != nullptr) continue;
    if (flags.has(needed)) continue;
    model.fail(fmt::format("there is no --{}; give Megatron-LM's arguments, or name the model with --model", needed));
  }
  copy_flags(flags, kModelFlags, model);
  const bool gated = has_any(flags, {"swiglu", "quick-geglu", "glu-activation"});
  const std::string norm = flags.word("normalization", "layernorm");
  const bool biases = !flags.has("disable-bias-linear");
  has_any(flags, {"squared-relu", "openai-gelu", "attention-dropout"});
  model.set("family", gated && norm == "rmsnorm" ? "llama" : "gpt");
  model.set("norm", norm);
  set_switch(model, "gated_mlp", gated);
  set_switch(model, "linear_bias", biases);
  set_switch(model, "qkv_bias", flags.has("add-qkv-bias") || biases);
  set_switch(model, "tied_embeddings", !flags.has("untie-embeddings-and-output-weights"));
  set_switch(model, "dropout", parse_quantity(flags.word("hidden-dropout", "0.1"), Measure::real) != 0.0);
  set_switch(model, "embedding_norm", flags.has("embed-layernorm"));
  read_position_flags(flags, model);
  read_attention_flags(flags, model);
  read_expert_flags(flags, model);
  read_layer_flags(flags, model);
  settle_vocabulary(flags, given, model);
  return model;
}

hardware::Stack stack_of_flags(ArgumentList& flags) {
  const bool deepspeed = is_deepspeed(flags);
  const bool old = has_any(
      flags, {"use-legacy-models", "checkpoint-activations", "DDP-impl", "data-impl", "activations-checkpoint-method"});
  const bool core = flags.has("use-mcore-models");
  return deepspeed      ? hardware::Stack::megatron_deepspeed
         : old && !core ? hardware::Stack::megatron_legacy
                        : hardware::Stack::megatron_core;
}

void read_training_flags(ArgumentList& flags, Node& training) {
  if (const Node* length = flags.value("encoder-seq-length")) training.set("seq_len", *length);
  copy_flags(flags, kTrainingFlags, training);
  // The schedule's last batch is the one that lasts.
  if (const Node* schedule = flags.peek("step-batch-size-schedule");
      schedule != nullptr && !flags.has("global-batch-size"))
    training.set("global_batch", schedule->text.substr(schedule->text.rfind(':') + 1));
  if (const Node* rank = flags.value("lora-rank")) training.set("lora_rank", *rank);
  if (flags.whole("seq-length").value_or(0) > kLongestMaskedSequence)
    flags.has("no-create-attention-mask-in-dataloader");
  const hardware::Stack stack = stack_of_flags(flags);
  training.set("stack", std::string(name_of(stack)));
  const std::string backend = flags.word("attention-backend", "auto");
  const bool engine = flags.word("transformer-impl") != "local" && stack == hardware::Stack::megatron_core;
  const bool asked =
      has_any(flags, {"use-flash-attn", "use-flash-attn-v1", "use-flash-attn-v2", "use-flash-attn-triton"});
  set_switch(training, "flash_attention", (engine || asked) && backend != "unfused" && backend != "local");

  // The run's length is left out where the shell works it out.
  const auto number = [&](std::string_view flag) {
    try {
      return parse_quantity(flags.word(flag), Measure::whole).value_or(0);
    } catch (const text::InputError&) {
      return 0.0;
    }
  };
  const double samples = std::max(number("train-samples"), number("train-iters") * number("global-batch-size"));
  if (samples * number("seq-length") > 0) training.set("tokens", fmt::format("{}", samples * number("seq-length")));
}

std::string zero_of_flags(ArgumentList& flags) {
  const bool distributed = flags.has("use-distributed-optimizer");
  const std::string strategy = flags.word("data-parallel-sharding-strategy", "optim_grads_params");
  if (flags.has("use-torch-fsdp2")) {
    flags.has("no-gradient-accumulation-fusion");
    return flags.has("torch-fsdp2-no-reshard-after-forward") ? "2" : "3";
  }
  // DeepSpeed's optimizer for bf16 shards its state even without ZeRO.
  if (is_deepspeed(flags) && flags.has("bf16") && flags.word("zero-stage", "0") == "0") return "1";
  if (!has_any(flags, {"use-megatron-fsdp", "use-custom-fsdp"}))
    return flags.word("zero-stage", distributed ? "1" : "0");
  return strategy == "no_shard" ? "0" : strategy == "optim" ? "1" : strategy == "optim_grads" ? "2" : "3";
}

std::vector<int> layers_of_pattern(const Node& pattern, int pp) {
  std::vector<int> chunks;
  for (const std::string& chunk : text::split(expand_pattern(pattern, "EtmL|"), '|')) {
    chunks.push_back(static_cast<int>(std::ranges::count(chunk, 't')));
  }
  if (chunks.size() % pp != 0) {
    pattern.fail(fmt::format("its {} parts are no multiple of the {} pipeline stages", chunks.size(), pp));
  }
  return chunks;
}

// The stages that --decoder-first-pipeline-num-layers and its twin leave share the other layers evenly.
std::vector<int> layers_between_ends(const Node& layout, std::optional<int> first, std::optional<int> last, int layers,
                                     int pp) {
  const int others = pp - (first ? 1 : 0) - (last ? 1 : 0);
  const int left = layers - first.value_or(0) - last.value_or(0);
  if (others < 0 || left < 0 || (others == 0 ? left != 0 : left % others != 0)) {
    layout.fail(fmt::format("the first and last stages leave {} layers, which {} stages cannot share", left, others));
  }
  std::vector<int> stages(pp, others == 0 ? 0 : left / others);
  stages.front() = first.value_or(stages.front());
  stages.back() = last.value_or(stages.back());
  return stages;
}

void read_pipeline_flags(ArgumentList& flags, int layers, Node& layout) {
  const int pp = read_one_layout(layout).pp;
  const std::string partition = flags.word("pp-partition-method", "type:transformer");
  const bool counts_ends = partition.starts_with("type:") && partition.find("embedding") != std::string::npos;
  if (!counts_ends && partition != "type:transformer") flags.put_back("pp-partition-method");
  const int embedding = flags.has("account-for-embedding-in-pipeline-split") || counts_ends ? 1 : 0;
  const int loss = flags.has("account-for-loss-in-pipeline-split") || counts_ends ? 1 : 0;
  const int slots = layers + embedding + loss;
  int vpp = flags.whole("num-virtual-stages-per-pipeline-rank").value_or(1);
  if (const std::optional<int> each = flags.whole("num-layers-per-virtual-pipeline-stage")) {
    if (slots % pp != 0 || slots / pp % *each != 0) {
      flags.value("num-layers-per-virtual-pipeline-stage")
          ->fail(fmt::format("{} stages cannot take {} layers in chunks of {}", pp, slots, *each));
    }
    vpp = slots / pp / *each;
  }
  std::vector<int> listed;
  const std::optional<int> first = flags.whole("decoder-first-pipeline-num-layers", 0);
  const std::optional<int> last = flags.whole("decoder-last-pipeline-num-layers", 0);
  if (const Node* hybrid = hybrid_pattern_flag(flags);
      hybrid != nullptr && hybrid->text.find('|') != std::string::npos) {
    for (const std::string& chunk : text::split(hybrid->text.substr(0, hybrid->text.find('/')), '|'))
      listed.push_back(static_cast<int>(chunk.size()));
    vpp = std::max(1, static_cast<int>(listed.size()) / pp);
  } else if (const Node* pattern = flags.value("pipeline-model-parallel-layout")) {
    listed = layers_of_pattern(*pattern, pp);
    vpp = static_cast<int>(listed.size()) / pp;
    // A split cannot say that multi-token prediction has a chunk of its own, or that a stage has only an end.
    const std::string letters = expand_pattern(*pattern, "EtmL|");
    if (letters.find('m') < letters.rfind('|') + 1 || (vpp == 1 && std::ranges::count(listed, 0) > 0))
      layout.set("pipeline_layout", *pattern);
  } else if (first || last) {
    listed = layers_between_ends(layout, first, last, layers, pp);
  } else if (embedding != loss) {
    if (slots % pp != 0 || slots / pp % vpp != 0) layout.fail("the pipeline's chunks cannot share the layers evenly");
    listed.assign(static_cast<std::size_t>(pp) * vpp, slots / pp / vpp);
    listed.front() -= embedding;
    listed.back() -= loss;
  }
  if (vpp == 1) {
    flags.has("no-overlap-p2p-communication");
  } else if (const Node* blocking = flags.peek("no-overlap-p2p-communication"); blocking != nullptr && pp <= 2) {
    blocking->fail("without overlapped sends, Megatron interleaves only above two stages; leave it out, or raise pp");
  }
  if (const Node* group = flags.value("microbatch-group-size-per-virtual-pipeline-stage"); group != nullptr && vpp > 1)
    layout.set("microbatch_group", *group);
  layout.set("vpp", std::to_string(vpp));
  set_switch(layout, "ends_as_layers", embedding + loss == 2);
  if (!listed.empty()) {
    layout.set("split", parse_yaml(split_text({parallel::SplitKind::layers, listed}), layout.origin));
  }
}

Node read_layout_flags(ArgumentList& flags, int layers, const Origin& origin) {
  Node layout{.origin = origin};
  if (const Node* old = flags.value("model-parallel-size")) layout.set("tp", *old);
  if (const Node* old = flags.value("batch-size")) layout.set("micro_batch", *old);
  copy_flags(flags, kLayoutFlags, layout);
  if (flags.whole("ds-sequence-parallel-size").value_or(1) > 1) {
    layout.set("cp", *flags.value("ds-sequence-parallel-size"));
    flags.set("cp-comm-type", {"a2a"}, origin);
  }
  read_pipeline_flags(flags, layers, layout);
  set_switch(layout, "sequence_parallel", flags.has("sequence-parallel"));
  set_switch(layout, "tp_overlap", flags.has("tp-comm-overlap"));
  flags.has("overlap-param-gather");
  set_switch(layout, "dp_overlap", flags.has("overlap-grad-reduce") || flags.word("DDP-impl") == "torch");
  layout.set("zero", zero_of_flags(flags));
  if (flags.has("use-tp-pp-dp-mapping")) layout.set("rank_order", std::string(name_of(parallel::RankOrder::dp_last)));

  std::string exchange = flags.word("cp-comm-type", "p2p");
  std::erase(exchange, '_');
  const bool is_known = enum_named<parallel::CpComm>(exchange).has_value();
  if (flags.has_mixed_values("cp-comm-type") || !is_known) flags.put_back("cp-comm-type");
  layout.set("cp_comm", is_known ? exchange : "p2p");
  return layout;
}

// Its experts drop tokens beyond an even share, and stay whole on each TP rank.
void read_deepspeed_methods(ArgumentList& flags, Node& root) {
  Node& layout = *root.find("layout");
  if (flags.has("cpu-optimizer")) layout.set("optimizer_offload", "true");
  if (flags.word("checkpoint-num-layers", "1") != "1") flags.put_back("checkpoint-num-layers");
  if (!is_deepspeed(flags) || root.find("model")->find("experts") == nullptr) return;
  if (const Node* degree = flags.value("moe-expert-parallel-size")) layout.set("ep", *degree);
  if (!flags.has("enable-expert-tensor-parallelism")) layout.set("etp", "1");
  layout.set("moe_dispatcher", "alltoall");
  if (flags.word("moe-train-capacity-factor", "1.0") != "1.0") flags.put_back("moe-train-capacity-factor");
  if (!flags.has("disable-moe-token-dropping")) root.find("training")->set("routing", "balanced");
}

int layers_of(const Node& model) {
  const Node* layers = model.find("layers");
  return layers != nullptr ? static_cast<int>(read_value(*layers, *find_key(layers::model_keys(), "layers")))
                           : read_models(model).front().layers;
}

// torchrun also takes words and ranges, and scripts pass variables, none of which gives a count.
int launcher_count(ArgumentList& flags, std::string_view name) {
  try {
    return flags.whole(name).value_or(0);
  } catch (const text::InputError&) {
    return 0;
  }
}

}  // namespace

Launcher read_megatron_arguments(std::string_view text, const Origin& origin, Node& root, const Node& given) {
  ArgumentList flags = arguments_of_file(text, origin, given);
  const Origin file{origin.source, 0};
  root.set("model", read_model_flags(flags, given, file));
  const int layers = layers_of(*root.find("model"));
  root.set("layout", read_layout_flags(flags, layers, file));
  root.member("training").origin = file;
  read_training_flags(flags, root.member("training"));
  read_method_flags(flags, layers, root);
  read_deepspeed_methods(flags, root);
  const parallel::Layout layout = read_one_layout(*root.find("layout"));
  const Launcher launcher{
      .gpus_per_node = launcher_count(flags, "nproc-per-node"),
      .nodes = launcher_count(flags, "nnodes"),
      .gpus = launcher_count(flags, "world-size"),
      .shard_replicas = flags.whole("num-distributed-optimizer-instances").value_or(1),
      .replica_batch =
          std::int64_t{layout.micro_batch} * std::max(1, launcher_count(flags, "gradient-accumulation-steps")),
      .replica_gpus = static_cast<std::int64_t>(std::min(1e9, 1.0 * layout.tp * layout.cp * layout.pp)),
      .assumes_flash = !flags.has("use-flash-attn") && flags.word("attention-backend", "auto") == "auto"};
  warn_of_unread_flags(origin.source->name, flags);
  for (const Node& setting : setting_comments(text, origin)) apply_setting(root, setting.text, setting.origin);
  return launcher;
}

void apply_cluster(const Launcher& launcher, const hardware::Cluster& cluster, Node& root) {
  Node& training = root.member("training");
  if (launcher.replica_batch > 0 && training.find("global_batch") == nullptr) {
    const std::int64_t replicas = std::max<std::int64_t>(1, cluster.gpus() / launcher.replica_gpus);
    training.set("global_batch", std::to_string(launcher.replica_batch * replicas));
  }
  const Node* flash = training.find("flash_attention");
  const bool is_own = flash != nullptr && flash->origin.source == training.origin.source && flash->origin.line == 0;
  if (launcher.assumes_flash && is_own && flash->is_word("true") && !cluster.pools[0].device.is_ampere_or_later()) {
    training.set("flash_attention", "false");
    text::warn(
        fmt::format("{} has no flash attention, so attention is taken as unfused", cluster.pools[0].device.name));
  }
  Node& layout = root.member("layout");
  if (launcher.shard_replicas == 1 || layout.find("zero_group") != nullptr) return;
  const parallel::Layout grid = read_one_layout(layout);
  const std::int64_t width = std::int64_t{grid.tp} * grid.cp * grid.pp;
  if (cluster.gpus() % width != 0 || cluster.gpus() / width % launcher.shard_replicas != 0) {
    layout.fail(fmt::format("--num-distributed-optimizer-instances {} must divide dp, which is {} GPUs over {}",
                            launcher.shard_replicas, cluster.gpus(), width));
  }
  layout.set("zero_group", std::to_string(cluster.gpus() / width / launcher.shard_replicas));
}

void apply_launcher(const Launcher& launcher, Node& root) {
  Node* cluster = root.find("cluster");
  if ((launcher.gpus_per_node == 0 && launcher.gpus == 0) || cluster == nullptr || cluster->is_list()) return;
  open_cluster(*cluster);
  if (cluster->find("pools")->items.size() != 1) return;
  const auto given = [&](std::string_view key) {
    const Node* own = cluster->find("pools")->items.front().find(key);
    return own != nullptr ? own : cluster->find(key);
  };
  const std::int64_t gpus = launcher.gpus > 0 ? launcher.gpus : std::int64_t{launcher.gpus_per_node} * launcher.nodes;
  if (given("gpus") == nullptr && gpus > 0) cluster->set("gpus", std::to_string(gpus));
  if (given("gpus") == nullptr) return;
  if (gpus > 0 && parse_quantity(given("gpus")->text, Measure::whole) != 1.0 * gpus) {
    text::warn(fmt::format("the launcher's flags start {} GPUs, but the cluster that you gave is used", gpus));
  } else if (given("gpus_per_node") == nullptr && launcher.gpus_per_node > 0) {
    cluster->set("gpus_per_node", std::to_string(launcher.gpus_per_node));
  }
}

}  // namespace ranksweep::spec
