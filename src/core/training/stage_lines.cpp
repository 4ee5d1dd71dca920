#include "core/training/stage_lines.hpp"

#include <limits>

#include "core/parallel/arrangement.hpp"

namespace ranksweep::training {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

StateLine state_line(const PipelineCut& cut, const parallel::StatePolicy& policy, bool has_embedding, bool has_head) {
  const SettingPlan& setting = cut.setting();
  const layers::PieceHoldings& each = cut.holdings();
  const auto bytes_with = [&](model::Piece kind, int count) {
    model::PieceCounts counts{};
    counts[model::kEmbedding] = has_embedding ? 1 : 0;
    counts[setting.pattern->head()] = has_head ? 1 : 0;
    if (setting.pattern->has_mtp()) counts[setting.pattern->mtp()] = has_head ? 1 : 0;
    counts[kind] = count;
    return policy.memory(layers::holdings_of(counts, each)).total();
  };
  StateLine line{kNoLimit, kNoLimit};
  for (model::Piece piece = 0; piece < model::kMostPieces; ++piece) {
    if (setting.main_layers[piece] == 0) continue;
    const double with_one = bytes_with(piece, 1);
    const double each_layer = bytes_with(piece, 2) - with_one;
    line.each_layer = std::min(line.each_layer, each_layer);
    // A stage that has only free layers lacks the buffers of the main ones.
    line.bare = std::min(line.bare, setting.free_layers > 0 ? bytes_with(piece, 0) : with_one - each_layer);
  }
  return line;
}

// The least of the main layers, in each respect.
struct LightestLayer {
  LightestLayer(const SettingPlan& setting, const layers::PieceCosts& pieces) {
    for (model::Piece piece = 0; piece < model::kMostPieces; ++piece) {
      if (setting.main_layers[piece] == 0) continue;
      seconds = std::min(seconds, pieces[piece].seconds());
      kept_bytes = std::min(kept_bytes, pieces[piece].kept_bytes);
    }
  }

  double seconds = kNoLimit;
  double kept_bytes = kNoLimit;
};

// The layers' worth of activations that a stage may hold less than if its chunks were equal.
double shortfall_of_uneven_chunks(const PipelineCut& cut, double chunks_in_flight) {
  if (cut.vpp() == 1) return 0;
  // Interleaving holds pp microbatches of every chunk, but for some of its last and widest.
  if (cut.method->closed_form) return std::max(0.0, cut.pp() * cut.vpp() - chunks_in_flight);
  return chunks_in_flight * (cut.vpp() - 1) / cut.vpp();
}

}  // namespace

void draw_stage_lines(const PipelineCut& cut, const parallel::LayerOptions& options, StatePlan& plan,
                      std::vector<StageLine>& lines) {
  const SettingPlan& setting = cut.setting();
  const parallel::Grid& grid = cut.grid->grid();
  const int head_stage = cut.map->head_stage();
  const int fewest_microbatches = cut.grid->lanes() == 1 ? setting.training->global_batch / (grid.dp * grid.micro_batch)
                                                         : cut.method->microbatch_multiple(cut.pp(), cut.vpp());
  const schedules::PipelineShape shape{cut.pp(), cut.vpp(), fewest_microbatches};
  if (!plan.lines) {
    plan.lines = {state_line(cut, plan.policy, true, head_stage == 0), state_line(cut, plan.policy, false, false),
                  state_line(cut, plan.policy, false, head_stage > 0)};
  }
  const auto& [first_state, middle_state, last_state] = *plan.lines;
  const layers::PieceOptions piece_options = cut.piece_options(cut.treated.any() ? without_modules(options) : options);

  lines.assign(cut.pp(), {});
  for (int lane = 0; lane < cut.grid->lanes(); ++lane) {
    const layers::PieceCosts* pieces = nullptr;
    for (int stage = 0; stage < cut.pp(); ++stage) {
      const int pool = cut.site(lane, stage).pool;
      if (stage == 0 || pool != cut.site(lane, stage - 1).pool) pieces = &plan.pieces[pool]->costs(piece_options);
      LightestLayer layer(setting, *pieces);
      if (cut.treated.any()) layer.kept_bytes = 0;
      const layers::PieceCost& head = (*pieces)[setting.pattern->head()];
      StageLine& line = lines[stage];
      line.pool = pool;
      line.least_layers = parallel::least_stage_layers(cut.vpp(), stage, head_stage);

      const StateLine& state = stage == 0 ? first_state : stage == cut.pp() - 1 ? last_state : middle_state;
      const double chunks = cut.method->lower_bound ? cut.method->lower_bound->chunks_in_flight(shape, stage) : 0;
      const double logits = stage == head_stage ? head.kept_bytes + head.working_bytes : 0;
      const double usable = setting.pool(pool).device.usable_memory;
      const double layer_memory = (state.each_layer + chunks / cut.vpp() * layer.kept_bytes) / usable;
      if (layer_memory > line.layer_memory) {
        line.layer_memory = layer_memory;
        line.memory = (state.bare - shortfall_of_uneven_chunks(cut, chunks) * layer.kept_bytes + logits) / usable;
      }

      // Lanes share the batch by speed, so together they act as one with their mean speed.
      const double mtp_seconds = setting.pattern->has_mtp() ? (*pieces)[setting.pattern->mtp()].seconds() : 0;
      const double ends = (stage == 0 ? (*pieces)[model::kEmbedding].seconds() : 0) +
                          (stage == head_stage ? head.seconds() + mtp_seconds : 0);
      const double rate = cut.grid->replicas_in(pool) / (grid.dp * layer.seconds * setting.straggler_stretch);
      line.ends_as_layers = lane == 0 ? ends / layer.seconds : std::min(line.ends_as_layers, ends / layer.seconds);
      line.layer_seconds = 1 / (rate + (lane == 0 ? 0 : 1 / line.layer_seconds));
    }
  }
}

double least_update_seconds(const PipelineCut& cut, StatePlan& plan) {
  if (plan.least_update_seconds) return *plan.least_update_seconds;
  const SettingPlan& setting = cut.setting();
  model::PerPiece<double> mean{};
  for (model::Piece piece = 0; piece < model::kMostPieces; ++piece)
    mean[piece] = 1.0 * setting.main_layers[piece] / cut.pp();
  StateSite site{.grid = *cut.grid, .vpp = cut.vpp(), .held = layers::holdings_of(mean, cut.holdings())};
  double least = kNoLimit;
  for (site.pool = 0; site.pool < setting.pools(); ++site.pool) {
    least = std::min(least, stage_state(site, plan.policy).step_end({})[StepPart::update]);
  }
  return plan.least_update_seconds.emplace(least);
}

}  // namespace ranksweep::training
