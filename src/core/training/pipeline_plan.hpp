// The stages of one cut of the layers: what all the points share that differ only in their layer and data options.
#pragma once

#include "core/training/grid_plan.hpp"
#include "core/training/treatments.hpp"

namespace ranksweep::training {

// Neighbouring stages that do the same work on the same hardware.
struct StageGroup {
  int lane = 0;
  int first = 0;
  int count = 1;
  StageSite site;

  // The pieces of one of its stages, and of some of that stage's chunks.
  model::PieceCounts all{};
  model::PieceCounts first_chunk{};
  model::PieceCounts last_chunk{};
  model::PieceCounts widest_chunk{};

  int layers = 0;
  bool has_head = false;

  bool has_embedding() const { return all[model::kEmbedding] > 0; }
};

inline bool pairs_passes(const schedules::Method& method, const parallel::Grid& grid) {
  return grid.ep_overlap || (method.pairs_passes && grid.ep > 1);
}

// Of a layer without a treatment, in the steady state. No other takes less time.
inline layers::PieceOptions steady_options(const parallel::LayerOptions& options, const schedules::Method& method,
                                           const parallel::Grid& grid) {
  const bool pairs = pairs_passes(method, grid);
  return {options, method.defers_weight_gradients, pairs, pairs ? 1.0 : 0.0};
}

// The choices that a plan is made from, all of which must outlive it.
struct PipelineCut {
  GridPlan* grid = nullptr;
  const StageLinks* links = nullptr;
  const schedules::Method* method = nullptr;
  const schedules::ChunkMap* map = nullptr;
  TreatedLayers treated;
  int mtp_chunk = -1;  // below 0, the last
  // Without it, what would take running tasks is only guessed, which is enough to steer a search.
  bool precise = true;

  bool operator==(const PipelineCut&) const = default;
  const SettingPlan& setting() const { return grid->setting(); }
  int pp() const { return map->pp(); }
  int vpp() const { return map->vpp(); }
  schedules::PipelineShape shape(int microbatches) const {
    return {pp(), vpp(), microbatches, method->closed_form ? grid->grid().microbatch_group : 0};
  }
  int round() const { return shape(1).round(); }
  int microbatches_of_one_lane() const {
    return setting().training->global_batch / (grid->grid().dp * grid->grid().micro_batch);
  }
  bool ends_share_stage() const { return map->head_stage() == 0; }
  const StageSite& site(int lane, int stage) const { return links->sites[lane * pp() + stage]; }
  // The same in every pool.
  const layers::PieceHoldings& holdings() const { return grid->pieces(0, ends_share_stage()).holdings(); }
  layers::PieceOptions piece_options(const parallel::LayerOptions& options) const {
    return steady_options(options, *method, grid->grid());
  }
  // Passes have no partner while the pipeline fills and drains, which on the mean stage is pp microbatches.
  double paired_share() const {
    const parallel::Grid& own = grid->grid();
    return std::max(0.0, 1 - 1.0 * own.pp * own.dp * own.micro_batch / setting().training->global_batch);
  }
  // Whether the cost of a stage's piece is a mean over layers or passes that differ.
  bool has_mean_pieces() const { return treated.any() || pairs_passes(*method, grid->grid()); }
  TiedGradients tied_gradients() const { return ends_share_stage() ? TiedGradients{} : links->tied; }
};

// A group of one stage. `layers_in(slot)` and `pieces_in(slot)` describe its chunks.
template <typename LayersIn, typename PiecesIn>
StageGroup stage_alone(const PipelineCut& cut, int lane, int stage, LayersIn layers_in, PiecesIn pieces_in) {
  StageGroup group{.lane = lane,
                   .first = stage,
                   .site = cut.site(lane, stage),
                   .first_chunk = pieces_in(0),
                   .last_chunk = pieces_in(cut.vpp() - 1)};
  model::PieceCounts all{};
  int widest = 0;
  for (int slot = 0; slot < cut.vpp(); ++slot) {
    all += pieces_in(slot);
    group.layers += layers_in(slot);
    widest = layers_in(slot) >= layers_in(widest) ? slot : widest;
  }
  group.all = all;
  group.widest_chunk = pieces_in(widest);
  group.has_head = all[cut.setting().pattern->head()] > 0;
  return group;
}

struct PipelinePlan : PipelineCut {
  std::vector<int> chunk_layers;                 // in model order
  std::vector<model::PieceCounts> chunk_pieces;  // likewise
  bool has_like_chunks = true;                   // but for the embedding and the head
  std::vector<StageGroup> groups;                // by lane, then by stage
  // These two are filled only where some layers have a treatment.
  std::vector<Treatment> treatments;                            // of each layer
  std::vector<PerTreatment<model::PieceCounts>> stage_treated;  // each stage's pieces
};

// Overwrites `plan`, whose memory it uses again.
void plan_pipeline(const PipelineCut& cut, const std::vector<int>& chunk_layers, PipelinePlan& plan);

}  // namespace ranksweep::training
