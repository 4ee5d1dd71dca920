#include "core/model/model.hpp"

#include <gtest/gtest.h>

#include "core/model/layer_pattern.hpp"

namespace ranksweep::model {
namespace {

Model filled(Family family, int hidden, int heads) {
  Model model = model_of_family(family);
  model.layers = 10;
  model.hidden = hidden;
  model.heads = heads;
  fill_defaults(model);
  return model;
}

TEST(Defaults, AreMegatrons) {
  const Model gpt = filled(Family::gpt, 4096, 32);
  EXPECT_EQ(gpt.ffn, 4 * 4096);
  EXPECT_EQ(gpt.head_dim, 128);
  EXPECT_EQ(gpt.kv_heads, 32);
  EXPECT_EQ(filled(Family::gpt, 4096, 24).head_dim, 0);  // 24 does not divide 4096
}

TEST(LayerPattern, CountsTheKindsInAnyRunOfLayers) {
  Model model = filled(Family::llama, 1024, 8);
  EXPECT_EQ(LayerPattern(model).pieces(), 3U);  // the embedding, one kind and the head

  model.experts = 8;
  model.dense_layers = 3;
  const LayerPattern pattern(model);
  EXPECT_EQ(pattern.kind_of(pattern.piece_of(2)).feed_forward, FeedForward::mlp);
  EXPECT_EQ(pattern.kind_of(pattern.piece_of(3)).feed_forward, FeedForward::experts);
  EXPECT_EQ(pattern.layers_between(1, 8), (PieceCounts{{0, 2, 5}}));
  EXPECT_EQ(pattern.layers_between(4, 4), PieceCounts{});
  EXPECT_EQ(pattern.whole_model(), (PieceCounts{{1, 3, 7, 1}}));
}

TEST(LayerPattern, RepeatsTheLayerTypesToTheDepth) {
  Model model = filled(Family::llama, 1024, 8);
  model.layer_types = {Mixer::sliding_attention, Mixer::sliding_attention, Mixer::full_attention};
  const LayerPattern pattern(model);
  EXPECT_EQ(pattern.kind_of(pattern.piece_of(8)).mixer, Mixer::full_attention);
  EXPECT_EQ(pattern.whole_model(), (PieceCounts{{1, 7, 3, 1}}));  // layers 2, 5 and 8 of 10 are full
  EXPECT_EQ(pattern.layers_between(3, 5), (PieceCounts{{0, 2, 0}}));
}

TEST(LayerPattern, NoticesMoreKindsThanItHolds) {
  Model model = filled(Family::llama, 1024, 8);
  model.layer_types = {Mixer::full_attention, Mixer::mamba, Mixer::linear_attention};
  model.ffn_types = {FeedForward::mlp, FeedForward::none};
  EXPECT_FALSE(LayerPattern(model).has_too_many_kinds());  // 3 x 2
  model.layer_types.insert(model.layer_types.end(), {Mixer::chunked_attention, Mixer::sliding_attention});
  EXPECT_TRUE(LayerPattern(model).has_too_many_kinds());  // 5 x 2
  EXPECT_EQ(LayerPattern(model).pieces(), kMostPieces);
}

}  // namespace
}  // namespace ranksweep::model
