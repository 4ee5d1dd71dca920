#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {
namespace {

bool does_the_same(const StageGroup& one, const StageGroup& other) {
  return one.site == other.site && one.all == other.all && one.first_chunk == other.first_chunk &&
         one.last_chunk == other.last_chunk && one.widest_chunk == other.widest_chunk;
}

void count_chunk_pieces(PipelinePlan& plan) {
  const model::LayerPattern& pattern = *plan.setting().pattern;
  plan.chunk_pieces.resize(plan.chunk_layers.size());
  plan.has_like_chunks = true;
  int first_layer = 0;
  for (std::size_t chunk = 0; chunk < plan.chunk_layers.size(); ++chunk) {
    plan.chunk_pieces[chunk] = pattern.layers_between(first_layer, first_layer + plan.chunk_layers[chunk]);
    first_layer += plan.chunk_layers[chunk];
    plan.has_like_chunks = plan.has_like_chunks && plan.chunk_pieces[chunk] == plan.chunk_pieces[0];
  }
  plan.chunk_pieces.front()[model::kEmbedding] = 1;
  plan.chunk_pieces.back()[pattern.head()] = 1;
}

StageGroup lone_stage(const PipelinePlan& plan, int lane, int stage) {
  const schedules::ChunkMap& map = *plan.map;
  StageGroup group{.lane = lane, .first = stage, .site = plan.site(lane, stage), .has_head = stage == map.head_stage()};
  int widest = map.chunk_at(stage, 0);
  for (int slot = 0; slot < map.vpp(); ++slot) {
    const int chunk = map.chunk_at(stage, slot);
    for (model::Piece piece = 0; piece < model::kMostPieces; ++piece)
      group.all[piece] += plan.chunk_pieces[chunk][piece];
    group.layers += plan.chunk_layers[chunk];
    if (plan.chunk_layers[chunk] >= plan.chunk_layers[widest]) widest = chunk;
  }
  group.first_chunk = plan.chunk_pieces[map.chunk_at(stage, 0)];
  group.last_chunk = plan.chunk_pieces[map.chunk_at(stage, map.vpp() - 1)];
  group.widest_chunk = plan.chunk_pieces[widest];
  return group;
}

}  // namespace

void plan_pipeline(const PipelineCut& cut, const std::vector<int>& chunk_layers, PipelinePlan& plan) {
  static_cast<PipelineCut&>(plan) = cut;
  plan.chunk_layers = chunk_layers;
  count_chunk_pieces(plan);

  // In a loop, the first of like stages holds the most. Another schedule may treat each stage in its own way.
  const bool joins_stages = cut.method->closed_form.has_value();
  const layers::PieceHoldings& each = cut.holdings();
  plan.groups.clear();
  for (int lane = 0; lane < cut.grid->lanes(); ++lane) {
    for (int stage = 0; stage < cut.pp(); ++stage) {
      const StageGroup group = lone_stage(plan, lane, stage);
      if (joins_stages && stage > 0 && does_the_same(plan.groups.back(), group)) {
        ++plan.groups.back().count;
      } else {
        plan.groups.emplace_back(group).held = layers::holdings_of(group.all, each);
      }
    }
  }
}

}  // namespace ranksweep::training
