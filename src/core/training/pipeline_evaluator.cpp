#include "core/training/pipeline_evaluator.hpp"

namespace ranksweep::training {

void PipelineEvaluator::plan(const PipelineCut& cut, const std::vector<int>& chunk_layers) {
  if (cut.map != plan_.map) states_.clear();
  states_.for_each([](StatePlan& state) { state.is_current = false; });
  plan_pipeline(cut, chunk_layers, plan_);
  timed_.reset();
}

template <typename Number>
void PipelineEvaluator::take_pieces(const StatePlan& state,
                                    const PerPoint<Number, const parallel::LayerOptions*>& options,
                                    Passes<Number>& passes) const {
  passes.groups.resize(plan_.groups.size());
  PiecesOfPoints<Number> pieces;
  for (std::size_t index = 0; index < plan_.groups.size(); ++index) {
    const int pool = plan_.groups[index].site.pool;
    if (index == 0 || pool != plan_.groups[index - 1].site.pool) {
      for (std::size_t point = 0; point < kWidth<Number>; ++point) {
        pieces.points[point] = &state.pieces[pool]->costs(plan_.piece_options(*options[point]));
      }
    }
    passes.groups[index].pieces = pieces;
  }
}

void PipelineEvaluator::take_mean_pieces(const StatePlan& state, const parallel::LayerOptions& layer) {
  const std::size_t pieces = plan_.setting().pattern->pieces();
  const layers::PieceOptions steady = plan_.piece_options(layer);
  const double paired = steady.pairs_passes ? plan_.paired_share() : 0;
  passes_.groups.resize(plan_.groups.size());
  mean_pieces_.resize(plan_.groups.size());
  for (std::size_t index = 0; index < plan_.groups.size(); ++index) {
    const StageGroup& group = plan_.groups[index];
    layers::PieceCosts& means = mean_pieces_[index];
    means.assign(pieces, {});
    passes_.groups[index].pieces.points[0] = &means;
    const auto add = [&](const layers::PieceOptions& options, const model::PieceCounts& counts, double share) {
      if (share == 0 || counts == model::PieceCounts{}) return;
      const layers::PieceCosts& costs = state.pieces[group.site.pool]->costs(options);
      for (model::Piece piece = 0; piece < pieces; ++piece) {
        if (counts[piece] > 0) add_to_mean(means[piece], share * counts[piece] / group.all[piece], costs[piece]);
      }
    };
    for (Treatment treatment = 0; treatment < (plan_.treated.any() ? kTreatments : Treatment{1}); ++treatment) {
      const model::PieceCounts& counts = plan_.treated.any() ? plan_.stage_treated[group.first][treatment] : group.all;
      layers::PieceOptions options = treated_options(steady, treatment);
      add(options, counts, paired);
      options.paired_share = 0;
      add(options, counts, 1 - paired);
    }
    const hardware::Pool& pool = plan_.setting().pool(group.site.pool);
    for (layers::PieceCost& mean : means) layers::add_copy_waits(pool.host_link, pool.device, mean, nullptr);
  }
}

void PipelineEvaluator::evaluate_alone(const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                                       Estimate& estimate) {
  const StatePlan& own_state = state(data);
  if (const PassesKey key{layer, own_state.policy.each_microbatch()}; key != timed_) {
    timed_ = key;
    if (plan_.has_mean_pieces()) {
      take_mean_pieces(own_state, layer);
    } else {
      take_pieces<double>(own_state, {&layer}, passes_);
    }
    time_passes(plan_, layer, workspace_, passes_);
  }
  estimate_step<double>(plan_, own_state, passes_, {&layer}, {&estimate});
}

const Estimate& PipelineEvaluator::evaluate(const parallel::LayerOptions& layer, const parallel::DataOptions& data) {
  evaluate_alone(layer, data, estimate_);
  return estimate_;
}

bool PipelineEvaluator::evaluate_pack(std::span<const parallel::LayerOptions> layer_options,
                                      std::span<const parallel::DataOptions> data_options, Estimate* estimates) {
  PerPoint<Pack, const parallel::LayerOptions*> options{};
  for (std::size_t point = 0; point < options.size(); ++point) options[point] = &layer_options[point];
  const parallel::StateTraffic* timed = nullptr;
  for (std::size_t data = 0; data < data_options.size(); ++data) {
    const StatePlan& own_state = state(data_options[data]);
    if (timed == nullptr || *timed != own_state.policy.each_microbatch()) {
      timed = &own_state.policy.each_microbatch();
      take_pieces<Pack>(own_state, options, packed_passes_);
      if (!time_passes(plan_, options, packed_passes_)) return false;
    }
    PerPoint<Pack, Estimate*> places{};
    for (std::size_t point = 0; point < places.size(); ++point)
      places[point] = &estimates[point * data_options.size() + data];
    estimate_step<Pack>(plan_, own_state, packed_passes_, options, places);
  }
  return true;
}

void PipelineEvaluator::evaluate(std::span<const parallel::LayerOptions> layer_options,
                                 std::span<const parallel::DataOptions> data_options, Estimate* estimates) {
  // Neighbouring points have like chunks, so after one pack that fails no other is tried.
  bool packs = passes_can_be_packed(plan_);
  while (!layer_options.empty()) {
    packs = packs && layer_options.size() >= kWidth<Pack> && evaluate_pack(layer_options, data_options, estimates);
    for (std::size_t data = 0; !packs && data < data_options.size(); ++data) {
      evaluate_alone(layer_options.front(), data_options[data], estimates[data]);
    }
    const std::size_t done = packs ? kWidth<Pack> : 1;
    layer_options = layer_options.subspan(done);
    estimates += done * data_options.size();
  }
}

}  // namespace ranksweep::training
