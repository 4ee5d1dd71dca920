// Each kind of mixer, on a model of one layer that has nothing else.
#include <gtest/gtest.h>

#include "core/layers/pieces.hpp"
#include "core/samples.hpp"

namespace ranksweep::layers {
namespace {

using model::Mixer;

constexpr int kTokens = 1024;
constexpr int kModelWidth = 512;

model::Model only(Mixer mixer) {
  model::Model model = test::model_of(model::Family::llama, 1, kModelWidth, 8);
  model.layer_types = {mixer};
  model.ffn_types = {model::FeedForward::none};
  return model;
}

std::int64_t weights_of(const model::Model& model) {
  return count_parameters(model, kTokens) - count_parameters(only(Mixer::none), kTokens);
}

// A token's in the forward pass, with and without weights.
double products_of(const model::Model& model) {
  return (model_flops_per_token(model, {.seq_len = kTokens}) -
          model_flops_per_token(only(Mixer::none), {.seq_len = kTokens})) /
         6;
}

kernels::Activities forward_pass(const model::Model& model, int cp) {
  const hardware::Pool pool = test::pool_of(8);
  const PieceHardware hardware{pool.device, pool.network_rates(), pool.host_link, {.seq_len = kTokens}};
  kernels::Routes routes;
  routes[index_of(parallel::Group::cp)] = kernels::Route(pool, {cp, cp, cp}, 1);
  PieceWork work;
  describe_piece({model, hardware, {.degrees = {.cp = cp, .etp = 1}}, routes, {}}, model::LayerPattern(model), 1, {},
                 &work);
  return work.front();
}

TEST(ChunkedAttention, SeesHalfOfItsChunk) {
  model::Model model = only(Mixer::chunked_attention);
  model.attention_chunk = 384;  // two whole chunks, and one of 256
  EXPECT_DOUBLE_EQ(products_of(model),
                   4 * kModelWidth * kModelWidth + (768 * 192 + 256 * 128) / 1024.0 * 2 * kModelWidth);
  model.attention_chunk = 8192;
  EXPECT_DOUBLE_EQ(products_of(model), products_of(only(Mixer::full_attention)));
}

TEST(Attention, HasTheWeightsOfItsExtras) {
  const auto added = [](const auto& change) {
    model::Model model = only(Mixer::full_attention);
    change(model);
    return weights_of(model) - weights_of(only(Mixer::full_attention));
  };
  EXPECT_EQ(added([](model::Model& m) { m.attention_gate = true; }), kModelWidth * kModelWidth);
  EXPECT_EQ(added([](model::Model& m) { m.keys_as_values = true; }), -kModelWidth * kModelWidth);
  EXPECT_EQ(added([](model::Model& m) { m.value_head_dim = 32; }), -2 * kModelWidth * kModelWidth / 2);
  EXPECT_EQ(added([](model::Model& m) { m.qk_norm = m.wide_qk_norm = true; }), 2 * kModelWidth);
  EXPECT_EQ(added([](model::Model& m) { m.attention_sinks = model::Sinks::all; }), 8);
  EXPECT_EQ(added([](model::Model& m) { m.attention_sinks = model::Sinks::sliding; }), 0);
}

TEST(SparseAttention, ScoresEveryKeyAndAttendsToTheBest) {
  model::Model full = only(Mixer::full_attention);
  full.q_lora_rank = full.kv_lora_rank = 128;
  model::Model sparse = full;
  sparse.layer_types = {Mixer::sparse_attention};
  std::tie(sparse.index_heads, sparse.index_head_dim, sparse.index_top_k) = std::tuple(4, 32, 256);
  constexpr int kIndexer = 128 * 4 * 32 + kModelWidth * 32 + kModelWidth * 4;
  EXPECT_EQ(weights_of(sparse) - weights_of(full), kIndexer + 64);
  // A query sees 256 x (1 - 256 / 2,048) = 224 keys in place of 512, after the indexer has scored all 512.
  EXPECT_DOUBLE_EQ(forward_pass(sparse, 1)[0].flops - forward_pass(full, 1)[0].flops,
                   2.0 * kTokens * (kIndexer + 512 * 4 * 32 - (512 - 224) * 2 * kModelWidth));
}

TEST(Mamba, HasMegatronsWeightsAndScansChunksOf128) {
  const model::Model model = only(Mixer::mamba);
  // 16 heads of 64, and B and C of 8 x 128 each.
  constexpr int kProjections = kModelWidth * (2 * 1024 + 2 * 1024 + 16) + 1024 * kModelWidth;
  EXPECT_EQ(weights_of(model), kModelWidth + kProjections + (1024 + 2048) * (4 + 1) + 3 * 16 + 1024);
  EXPECT_DOUBLE_EQ(products_of(model), kProjections + 2 * 1024 * 128);
  EXPECT_DOUBLE_EQ(forward_pass(model, 1)[0].flops,
                   2.0 * kTokens * (kProjections + 2 * 1024 * 128 + 128 * (1024 + 1024)));
}

TEST(GatedDelta, HasMegatronsWeightsAndTradesTokensForHeads) {
  const model::Model model = only(Mixer::linear_attention);
  // Queries and keys of 16 x 128, values and their gate of 32 x 128, and two rates for each value head.
  constexpr int kInput = 2 * 2048 + 2 * 4096 + 2 * 32;
  EXPECT_EQ(weights_of(model), kModelWidth + (kInput + 4096) * kModelWidth + (2 * 2048 + 4096) * 4 + 2 * 32 + 128);
  EXPECT_DOUBLE_EQ(products_of(model), (kInput + 4096) * kModelWidth + 3 * 4096 * 128);
  std::vector<double> exchanged;
  for (const kernels::Activity& activity : forward_pass(model, 4)) {
    if (activity.is_message && activity.collective == kernels::Collective::all_to_all)
      exchanged.push_back(activity.size_bytes);
  }
  EXPECT_EQ(exchanged, std::vector({256.0 * kInput * 2, 256.0 * 4096 * 2}));
}

}  // namespace
}  // namespace ranksweep::layers
