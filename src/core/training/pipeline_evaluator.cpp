#include "core/training/pipeline_evaluator.hpp"

namespace ranksweep::training {
namespace {

// Over all the remembered trials. A stage takes about 2 KiB.
constexpr std::size_t kMostRememberedStages = 2048;

}  // namespace

void PipelineEvaluator::leave_plan(const PipelineCut& next) {
  enter_map(next);
  states_.for_each([](StatePlan& state) { state.is_current = false; });
}

void PipelineEvaluator::plan(const PipelineCut& cut, const std::vector<int>& chunk_layers) {
  leave_plan(cut);
  own_ = &listed_;
  plan_pipeline(cut, chunk_layers, listed_.plan);
  listed_.timed.reset();
}

void PipelineEvaluator::plan_trial(const PipelineCut& cut, const std::vector<int>& chunk_layers) {
  leave_plan(cut);
  if (trials_.size() * cut.pp() * cut.grid->lanes() > kMostRememberedStages) trials_.clear();
  trial_key_.hash = 0;
  for (const int layers : chunk_layers) trial_key_.hash = trial_key_.hash * 33 + layers;
  trial_key_.cut = cut;
  trial_key_.chunk_layers = chunk_layers;
  own_ = &trials_.find(trial_key_, [&](Planned& made) {
    plan_pipeline(cut, chunk_layers, made.plan);
    made.timed.reset();
  });
}

template <typename Number>
void PipelineEvaluator::take_pieces(const StatePlan& state,
                                    const PerPoint<Number, const parallel::LayerOptions*>& options,
                                    Passes<Number>& passes) const {
  passes.groups.resize(plan().groups.size());
  PiecesOfPoints<Number> pieces;
  for (std::size_t index = 0; index < plan().groups.size(); ++index) {
    const int pool = plan().groups[index].site.pool;
    if (index == 0 || pool != plan().groups[index - 1].site.pool) {
      for (std::size_t point = 0; point < kWidth<Number>; ++point) {
        pieces.points[point] = &state.pieces[pool]->costs(plan().piece_options(*options[point]));
      }
    }
    passes.groups[index].pieces = pieces;
  }
}

void PipelineEvaluator::take_mean_pieces(const StatePlan& state, const parallel::LayerOptions& layer) {
  const std::size_t pieces = plan().setting().pattern->pieces();
  const layers::PieceOptions steady = plan().piece_options(layer);
  const double paired = steady.pairs_passes ? plan().paired_share() : 0;
  own_->passes.groups.resize(plan().groups.size());
  own_->mean_pieces.resize(plan().groups.size());
  for (std::size_t index = 0; index < plan().groups.size(); ++index) {
    const StageGroup& group = plan().groups[index];
    layers::PieceCosts& means = own_->mean_pieces[index];
    means.assign(pieces, {});
    own_->passes.groups[index].pieces.points[0] = &means;
    const auto add = [&](const layers::PieceOptions& options, const model::PieceCounts& counts, double share) {
      if (share == 0 || counts == model::PieceCounts{}) return;
      const layers::PieceCosts& costs = state.pieces[group.site.pool]->costs(options);
      for (model::Piece piece = 0; piece < pieces; ++piece) {
        if (counts[piece] > 0) add_to_mean(means[piece], share * counts[piece] / group.all[piece], costs[piece]);
      }
    };
    for (Treatment treatment = 0; treatment < (plan().treated.any() ? kTreatments : Treatment{1}); ++treatment) {
      const model::PieceCounts& counts =
          plan().treated.any() ? plan().stage_treated[group.first][treatment] : group.all;
      layers::PieceOptions options = treated_options(steady, treatment);
      add(options, counts, paired);
      options.paired_share = 0;
      add(options, counts, 1 - paired);
    }
    const hardware::Pool& pool = plan().setting().pool(group.site.pool);
    for (layers::PieceCost& mean : means) layers::add_copy_waits(pool.host_link, pool.device, mean, nullptr);
  }
}

void PipelineEvaluator::evaluate_alone(const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                                       Estimate& estimate) {
  const StatePlan& own_state = state(data);
  if (const PassesKey key{layer, own_state.policy.each_microbatch()}; key != own_->timed) {
    own_->timed = key;
    if (plan().has_mean_pieces()) {
      take_mean_pieces(own_state, layer);
    } else {
      take_pieces<double>(own_state, {&layer}, own_->passes);
    }
    time_passes(plan(), layer, workspace_, own_->passes);
  }
  estimate_step<double>(plan(), own_state, own_->passes, {&layer}, {&estimate});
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
      if (!time_passes(plan(), options, packed_passes_)) return false;
    }
    PerPoint<Pack, Estimate*> places{};
    for (std::size_t point = 0; point < places.size(); ++point)
      places[point] = &estimates[point * data_options.size() + data];
    estimate_step<Pack>(plan(), own_state, packed_passes_, options, places);
  }
  return true;
}

void PipelineEvaluator::evaluate(std::span<const parallel::LayerOptions> layer_options,
                                 std::span<const parallel::DataOptions> data_options, Estimate* estimates) {
  // Neighbouring points have like chunks, so after one pack that fails no other is tried.
  bool packs = passes_can_be_packed(plan());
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
