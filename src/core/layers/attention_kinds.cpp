// The kinds of softmax attention, which differ in the keys that a query sees.
#include "core/layers/attention.hpp"
#include "core/model/model_keys.hpp"

namespace ranksweep::layers {
namespace {

using model::Mixer;
using model::Model;

constexpr Rule kHeadsDivideHidden{"heads_divide_hidden", "heads must divide hidden, unless head_dim is given",
                                  "heads hidden"};
constexpr Rule kKvHeadsDivideHeads{"kv_heads_divide_heads", "kv_heads must divide heads", "kv_heads heads"};
constexpr Rule kTpDividesHeads{"tp_divides_heads", "tp must divide heads", "tp heads"};
constexpr Rule kTpSuitsKvHeads{"tp_suits_kv_heads", "tp must be a divisor or a multiple of kv_heads", "tp kv_heads"};
constexpr Rule kA2aDividesHeads{"a2a_divides_heads", "with cp_comm a2a, tp x cp must divide heads", "tp cp heads"};
constexpr Rule kSlidingNeedsWindow{"sliding_needs_window", "a sliding layer needs a sliding_window above 0",
                                   "layer_types sliding_window"};
constexpr Rule kSlidingKvHeadsDivideHeads{"sliding_kv_heads_divide_heads", "sliding_kv_heads must divide heads",
                                          "sliding_kv_heads heads"};
constexpr Rule kTpSuitsSlidingKvHeads{"tp_suits_sliding_kv_heads",
                                      "tp must be a divisor or a multiple of sliding_kv_heads", "tp sliding_kv_heads"};
constexpr Rule kSparseNeedsLatent{"sparse_needs_latent",
                                  "a sparse layer needs latent attention, with q_lora_rank and kv_lora_rank above 0",
                                  "q_lora_rank kv_lora_rank"};

constexpr double kKeyIndexBytes = 4;

template <Mixer Kind>
const Rule* check_heads(const Model& model) {
  if (Kind == Mixer::sliding_attention && model.sliding_window == 0) return &kSlidingNeedsWindow;
  if (Kind == Mixer::sparse_attention && (!model.has_latent_attention() || model.q_lora_rank == 0))
    return &kSparseNeedsLatent;
  if (model.head_dim == 0) return &kHeadsDivideHidden;
  const int key_values = AttentionHeads(model, Kind).key_values;
  if (model.heads % key_values == 0) return nullptr;
  return key_values == model.kv_heads ? &kKvHeadsDivideHeads : &kSlidingKvHeadsDivideHeads;
}

template <Mixer Kind>
const Rule* check_heads_on_tp(const Model& model, int tp) {
  if (model.heads % tp != 0) return &kTpDividesHeads;
  const int key_values = AttentionHeads(model, Kind).key_values;
  if (key_values % tp == 0 || tp % key_values == 0) return nullptr;
  return key_values == model.kv_heads ? &kTpSuitsKvHeads : &kTpSuitsSlidingKvHeads;
}

const Rule* check_heads_on_cp(const Model& model, const parallel::LayerFacts& facts,
                              const parallel::LayerOptions& options) {
  const bool exchanges_heads = options.cp_comm == parallel::CpComm::a2a;
  return exchanges_heads && model.heads % (facts.tp * facts.cp) != 0 ? &kA2aDividesHeads : nullptr;
}

// The first queries have fewer than `most` keys before them.
double mean_keys_up_to(int most, int seq_len) {
  const double window = std::min(most, seq_len);
  return window * (1 - window / (2.0 * seq_len));
}

// The keys that a query attends to under the causal mask, on average.
double mean_keys_seen(const Model& model, Mixer kind, int seq_len) {
  switch (kind) {
    case Mixer::sliding_attention: return mean_keys_up_to(model.sliding_window, seq_len);
    case Mixer::sparse_attention: return mean_keys_up_to(model.index_top_k, seq_len);
    case Mixer::chunked_attention: {
      const double rest = seq_len % model.attention_chunk;
      return ((seq_len - rest) * model.attention_chunk + rest * rest) / (2.0 * seq_len);
    }
    default: return mean_keys_up_to(seq_len, seq_len);
  }
}

// DeepSeek-V3.2's lightning indexer scores every earlier key with a few narrow heads, and keeps the best. Each TP rank
// has all of it (Megatron's experimental_attention_variant/dsa.py).
std::array<Linear, 3> indexer_linears(const Model& model) {
  return {{{.in = model.q_lora_rank, .out = std::int64_t{model.index_heads} * model.index_head_dim},
           {.in = model.hidden, .out = model.index_head_dim},
           {.in = model.hidden, .out = model.index_heads, .narrow = false}}};
}

// Its loss is taken over the keys that it kept, so only those have a backward pass.
void add_indexer(const PieceContext& context, KeyChoice& choice) {
  const Model& model = context.model;
  for (const Linear& linear : indexer_linears(model)) choice.kernels += context.linear(linear);
  const auto scores = [&](double keys) {
    return context.timer.flash_attention({.heads = 1.0 * model.index_heads,
                                          .queries = context.own_tokens,
                                          .keys = keys,
                                          .tile_keys = keys,
                                          .key_dim = 1.0 * model.index_head_dim,
                                          .value_dim = 0});
  };
  const double all_keys = context.recipe.attention_span() / 2.0;
  const kernels::Kernels top_k = context.timer.elementwise(2 * context.own_tokens * all_keys * sizeof(float));
  choice.kernels += {.forward = scores(all_keys).forward + top_k, .input_gradient = scores(choice.mean_keys).backward};
  choice.kept_bytes = context.own_tokens * (std::min(model.index_top_k, context.recipe.seq_len) * kKeyIndexBytes +
                                            (model.index_heads + 1.0) * model.index_head_dim * context.element);
}

template <Mixer Kind>
void list_weights_of(const Model& model, WeightList& weights) {
  list_attention_weights(model, {model, Kind}, weights);
  if (Kind != Mixer::sparse_attention) return;
  for (const Linear& linear : indexer_linears(model)) weights.add_linear(linear);
  weights.add({std::int64_t{2} * model.index_head_dim, Sharding::replicated});  // a LayerNorm of its keys
}

template <Mixer Kind>
std::unique_ptr<BlockWork> work_of(const PieceContext& context) {
  KeyChoice choice{.mean_keys = mean_keys_seen(context.model, Kind, context.recipe.attention_span())};
  if (Kind == Mixer::sparse_attention) add_indexer(context, choice);
  return attention_work(context, {context.model, Kind}, choice);
}

template <Mixer Kind>
double products_of(const Model& model, int seq_len) {
  const AttentionHeads heads(model, Kind);
  const double keys = mean_keys_seen(model, Kind, seq_len);
  const double indexed = Kind == Mixer::sparse_attention ? keys * model.index_heads * model.index_head_dim : 0;
  return keys * heads.queries * (heads.key_dim + heads.value_dim) + indexed;
}

template <Mixer Kind>
constexpr BlockKind attention_kind(std::vector<Field<Model>> (*keys)()) noexcept {
  return {.list_weights = list_weights_of<Kind>,
          .work = work_of<Kind>,
          .other_products = products_of<Kind>,
          .keys = keys,
          .check_shape = check_heads<Kind>,
          .check_tp = check_heads_on_tp<Kind>,
          .check_layer_options = check_heads_on_cp};
}

std::vector<Field<Model>> sliding_keys() {
  return {model::size_key<&Model::sliding_window>("sliding_window", 0, model::kMostPositions,
                                                  "Keys that a query sees; 0: all"),
          model::size_key<&Model::sliding_kv_heads>("sliding_kv_heads", 0, model::kMostHeads,
                                                    "Key and value heads of a sliding layer; 0: kv_heads"),
          model::size_key<&Model::sliding_head_dim>("sliding_head_dim", 0, model::kMostHeadDim,
                                                    "Width of a sliding layer's head; 0: head_dim")};
}

std::vector<Field<Model>> chunked_keys() {
  return {model::size_key<&Model::attention_chunk>("attention_chunk", 1, model::kMostPositions,
                                                   "Tokens in a chunk of a chunked layer")};
}

std::vector<Field<Model>> sparse_keys() {
  return {
      model::size_key<&Model::index_heads>("index_heads", 1, model::kMostHeads, "Heads of a sparse layer's indexer"),
      model::size_key<&Model::index_head_dim>("index_head_dim", 1, model::kMostHeadDim, "Width of an indexer's head"),
      model::size_key<&Model::index_top_k>("index_top_k", 1, model::kMostPositions,
                                           "Keys that the indexer keeps for a query")};
}

}  // namespace

extern constinit const BlockKind kFullAttention = attention_kind<Mixer::full_attention>(nullptr);
extern constinit const BlockKind kSlidingAttention = attention_kind<Mixer::sliding_attention>(sliding_keys);
extern constinit const BlockKind kChunkedAttention = attention_kind<Mixer::chunked_attention>(chunked_keys);
extern constinit const BlockKind kSparseAttention = attention_kind<Mixer::sparse_attention>(sparse_keys);

}  // namespace ranksweep::layers
