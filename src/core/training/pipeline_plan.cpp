#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {
namespace {

void count_chunk_pieces(PipelinePlan& plan) {
  const model::LayerPattern& pattern = *plan.setting().pattern;
  plan.chunk_pieces.resize(plan.chunk_layers.size());
  const model::PieceCounts first = pattern.layers_between(0, plan.chunk_layers[0]);
  bool are_alike = true;
  int first_layer = 0;
  for (std::size_t chunk = 0; chunk < plan.chunk_layers.size(); ++chunk) {
    if (plan.map->starts_model(static_cast<int>(chunk))) first_layer = 0;
    const int end = first_layer + plan.chunk_layers[chunk];
    const model::PieceCounts counts = pattern.layers_between(first_layer, end);
    plan.chunk_pieces[chunk] = counts;
    are_alike = are_alike && counts == first;
    first_layer = end;
  }
  plan.has_like_chunks = are_alike && !pattern.has_mtp();
  const int chunks = plan.map->model_chunks();
  for (int start = 0; start < plan.map->chunks(); start += chunks) {
    plan.chunk_pieces[start][model::kEmbedding] = 1;
    plan.chunk_pieces[start + chunks - 1][pattern.head()] = 1;
    if (pattern.has_mtp())
      plan.chunk_pieces[start + (plan.mtp_chunk < 0 ? chunks - 1 : plan.mtp_chunk)][pattern.mtp()] = 1;
  }
}

void count_treated_pieces(PipelinePlan& plan) {
  const schedules::ChunkMap& map = *plan.map;
  treat_layers(plan.treated, std::span(plan.chunk_layers).first(map.model_chunks()), plan.treatments);
  plan.has_like_chunks = false;
  plan.stage_treated.assign(map.pp(), {});
  for (int chunk = 0, layer = 0; chunk < map.chunks(); ++chunk) {
    PerTreatment<model::PieceCounts>& counts = plan.stage_treated[map.stage_of(chunk)];
    counts[0] += plan.chunk_pieces[chunk];
    if (map.starts_model(chunk)) layer = 0;
    for (const int end = layer + plan.chunk_layers[chunk]; layer < end; ++layer) {
      const model::Piece piece = plan.setting().pattern->piece_of(layer);
      --counts[0][piece];
      ++counts[plan.treatments[layer]][piece];
    }
  }
}

// Adds the stage to the last group if it does the same, and `may_join` it.
void add_stage(PipelinePlan& plan, int lane, int stage, bool may_join) {
  const schedules::ChunkMap& map = *plan.map;
  const StageGroup own = stage_alone(
      plan, lane, stage, [&](int slot) { return plan.chunk_layers[map.chunk_at(stage, slot)]; },
      [&](int slot) { return plan.chunk_pieces[map.chunk_at(stage, slot)]; });
  if (may_join) {
    StageGroup& last = plan.groups.back();
    if (last.all == own.all && last.site == own.site && last.first_chunk == own.first_chunk &&
        last.last_chunk == own.last_chunk && last.widest_chunk == own.widest_chunk) {
      ++last.count;
      return;
    }
  }
  plan.groups.push_back(own);
}

}  // namespace

void plan_pipeline(const PipelineCut& cut, const std::vector<int>& chunk_layers, PipelinePlan& plan) {
  static_cast<PipelineCut&>(plan) = cut;
  plan.chunk_layers = chunk_layers;
  count_chunk_pieces(plan);
  if (cut.treated.any()) count_treated_pieces(plan);

  // In a loop, the first of like stages holds the most. Another schedule may treat each stage in its own way.
  const bool joins_stages = cut.method->closed_form.has_value() && !cut.treated.any();
  plan.groups.clear();
  for (int lane = 0; lane < cut.grid->lanes(); ++lane) {
    for (int stage = 0; stage < cut.pp(); ++stage) add_stage(plan, lane, stage, joins_stages && stage > 0);
  }
}

}  // namespace ranksweep::training
