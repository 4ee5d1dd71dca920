#include "core/layers/pieces.hpp"

#include <gtest/gtest.h>

#include "core/samples.hpp"

namespace ranksweep::layers {
namespace {

PieceCosts costs_on_one_gpu(const model::Model& model, const PieceOptions& options, PieceLists* lists = nullptr) {
  const hardware::Pool pool = test::pool_of(1);
  const PieceHardware hardware{pool.device, pool.network_rates(), pool.host_link, {.seq_len = 2048}};
  const PieceGrid grid{.degrees = {.etp = 1}};
  const model::LayerPattern pattern(model);
  const PieceHoldings holdings = piece_holdings(model, pattern, grid.degrees, true, hardware.recipe);
  PieceCosts costs;
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    PieceWork* work = lists == nullptr ? nullptr : &(*lists)[piece];
    costs.push_back(describe_piece({model, hardware, grid, {}, options}, pattern, piece, holdings[piece], work));
  }
  return costs;
}

TEST(Layers, DoTheFlopsOfTheirWeightsAndOfFlashAttention) {
  const model::Model model = test::model_of(model::Family::gpt, 1, 1024, 16);
  const double weights = 2048 * 2 * 12.0 * 1024 * 1024;
  const double attention = 2048 * 2 * 2 * 1024.0 * 1024;  // two products with half of the keys
  EXPECT_DOUBLE_EQ(costs_on_one_gpu(model, {})[1].load.flops, 3 * weights + 3.5 * attention);
  EXPECT_DOUBLE_EQ(costs_on_one_gpu(model, {{.recompute = parallel::Recompute::full}})[1].load.flops,
                   4 * weights + 4.5 * attention);
}

TEST(Layers, TakeAsLongWithTheirWeightGradientsDeferred) {
  model::Model model = test::model_of(model::Family::llama, 2, 1024, 16);
  model.experts = 8;
  model.dense_layers = 1;
  model::fill_defaults(model);
  const PieceCosts together = costs_on_one_gpu(model, {});
  const PieceCosts deferred = costs_on_one_gpu(model, {{}, true});
  for (const model::Piece piece : {1, 2, 3}) {
    EXPECT_EQ(together[piece].device.back(), 0);
    EXPECT_GT(deferred[piece].device.back(), 0);
    EXPECT_NEAR(deferred[piece].seconds() / together[piece].seconds(), 1, 1e-12);
  }
}

TEST(Layers, ListTheTimeThatTheyAreCharged) {
  PieceLists lists;
  const PieceCosts costs =
      costs_on_one_gpu(test::llama_3_70b(), {{.recompute = parallel::Recompute::selective}}, &lists);
  for (const model::Piece piece : {0, 1, 2}) {
    double seconds = 0;
    for (const kernels::Activities& pass : lists[piece]) {
      for (const kernels::Activity& activity : pass) seconds += activity.exposed_seconds();
    }
    EXPECT_NEAR(seconds / costs[piece].seconds(), 1, 1e-12);
  }
}

}  // namespace
}  // namespace ranksweep::layers
