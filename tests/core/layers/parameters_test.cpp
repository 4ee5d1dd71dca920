#include "core/layers/parameters.hpp"

#include <gtest/gtest.h>

#include "core/layers/ends.hpp"
#include "core/layers/sizing.hpp"

namespace ranksweep::layers {
namespace {

using model::Family;
using model::Model;

constexpr model::Piece kLayer = 1;
constexpr model::Piece kHead = 2;

Model sized_model(Family family, int layers, int hidden, int heads, int ffn, int vocab) {
  Model model = model::model_of_family(family);
  std::tie(model.layers, model.hidden, model.heads, model.ffn, model.vocab) =
      std::tie(layers, hidden, heads, ffn, vocab);
  fill_defaults(model);
  return model;
}

std::int64_t elements_of(const Model& model, model::Piece piece, int tp) {
  std::int64_t sum = 0;
  for (const Tensor& tensor :
       local_tensors(model, model::LayerPattern(model), piece, {.tp = tp, .etp = tp}, false, {.seq_len = 2048}))
    sum += tensor.elements;
  return sum;
}

TEST(Parameters, AGptLayerHasTwelveSquaresAndThirteenVectors) {
  const Model model = sized_model(Family::gpt, 32, 4096, 32, 0, 50257);
  constexpr std::int64_t kHidden = 4096;
  // Layers, then the word and position tables, then the final LayerNorm.
  EXPECT_EQ(count_parameters(model, 2048),
            32 * (12 * kHidden * kHidden + 13 * kHidden) + (50257 + 2048) * kHidden + 2 * kHidden);
  EXPECT_EQ(count_parameters(model, 2048) + count_padding(model, 4), 6'660'169'728);
  // At tp 4 the weights and the 7h of column biases are split; two row biases and two norms are whole.
  EXPECT_EQ(elements_of(model, kLayer, 4), (12 * kHidden * kHidden + 7 * kHidden) / 4 + 6 * kHidden);
  EXPECT_EQ(elements_of(model, kLayer, 4), 50'363'392);
}

TEST(Parameters, TheVocabularyIsPaddedTo128TimesTp) {
  const Model model = sized_model(Family::gpt, 1, 64, 8, 0, 50257);
  EXPECT_EQ(padded_vocab(model, 1), 50304);
  EXPECT_EQ(padded_vocab(model, 2), 50432);
  EXPECT_EQ(padded_vocab(model, 4), 50688);
  EXPECT_EQ(padded_vocab(model, 8), 51200);
}

TEST(Parameters, MatchARankOfAPublicMegatronLog) {
  const Model model = sized_model(Family::llama, 28, 3072, 24, 10752, 50257);
  EXPECT_EQ(
      elements_of(model, model::kEmbedding, 4) + 28 * elements_of(model, kLayer, 4) + elements_of(model, kHead, 4),
      1'035'906'048);
}

TEST(Parameters, MixtralUsesTwoOfItsEightExperts) {
  Model model = sized_model(Family::llama, 32, 4096, 32, 14336, 32000);
  model.kv_heads = 8;
  model.experts = 8;
  fill_defaults(model);
  EXPECT_EQ(count_parameters(model, 4096), 46'702'792'704);
  EXPECT_EQ(count_active_parameters(model, 4096), 46'702'792'704 - std::int64_t{32} * 6 * 3 * 4096 * 14336);
}

TEST(ModelFlops, AreSixForEachWeightPlusCausalAttention) {
  Model model = sized_model(Family::gpt, 2, 1024, 16, 0, 1000);
  const double weights = 2 * 12.0 * 1024 * 1024 + 1000 * 1024;
  // In each of 2 layers a query sees half of 512 keys, in two products of the hidden width.
  EXPECT_DOUBLE_EQ(model_flops_per_token(model, {.seq_len = 512}), 6 * (weights + 2 * 256 * 2 * 1024));
  model.sliding_window = 128;  // the first 128 queries see 64 keys on average, and the other 384 see 128
  const double keys = (128 * 64 + 384 * 128) / 512.0;
  EXPECT_DOUBLE_EQ(model_flops_per_token(model, {.seq_len = 512}), 6 * (weights + 2 * keys * 2 * 1024));
  model.layer_types = {model::Mixer::sliding_attention, model::Mixer::full_attention};
  EXPECT_DOUBLE_EQ(model_flops_per_token(model, {.seq_len = 512}), 6 * (weights + (keys + 256) * 2 * 1024));
}

TEST(ConventionalModel, IsWithinEightPercentOfTheSizeAsked) {
  for (const Family family : {Family::gpt, Family::llama}) {
    for (const double size : {125e6, 1.3e9, 7e9, 13e9, 70e9, 175e9, 530e9, 1e12}) {
      const Model model = conventional_model(model::model_of_family(family), size);
      EXPECT_NEAR(count_parameters(model, 2048) / size, 1, 0.08) << size;
      EXPECT_EQ(model.heads * model.head_dim, model.hidden);
    }
  }
}

}  // namespace
}  // namespace ranksweep::layers
