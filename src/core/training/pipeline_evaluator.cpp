#include "core/training/pipeline_evaluator.hpp"

namespace ranksweep::training {
namespace {

// Over all the remembered trials. A stage takes about 2 KiB.
constexpr std::size_t kMostRememberedStages = 2048;
constexpr std::size_t kMostRememberedMaps = 48;

}  // namespace

void PipelineEvaluator::enter(const PipelineCut& cut) {
  if (cut.grid->number() == grid_ && cut.map == map_) return;
  grid_ = cut.grid->number();
  map_ = cut.map;
  trials_.clear();
  if (std::exchange(family_, cut.grid->family()) != cut.grid->family() || maps_.size() > kMostRememberedMaps)
    maps_.clear();
  of_map_ = &maps_.find(map_, [](OfMap& made) {
    made.states.clear();
    made.listed.plan.chunk_layers.clear();
  });
}

StatePlan& PipelineEvaluator::started_state(const PipelineCut& cut, const parallel::DataOptions& data) {
  enter(cut);
  StatePlan& state = of_map_->states.find(data, [&](StatePlan& made) { start_state(cut, data, made); });
  if (std::exchange(state.grid, grid_) == grid_) return state;
  for (int pool = 0; pool < cut.setting().pools(); ++pool)
    state.pieces[pool] = &cut.grid->pieces(pool, cut.ends_share_stage(), state.policy.each_microbatch());
  return state;
}

void PipelineEvaluator::plan(const PipelineCut& cut, const std::vector<int>& chunk_layers) {
  enter(cut);
  ++plans_;
  own_ = &of_map_->listed;
  if (cut != own_->plan || chunk_layers != own_->plan.chunk_layers) plan_pipeline(cut, chunk_layers, own_->plan);
  own_->timed.reset();
}

void PipelineEvaluator::plan_trial(const PipelineCut& cut, const std::vector<int>& chunk_layers) {
  enter(cut);
  ++plans_;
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

void PipelineEvaluator::take_pieces(const StatePlan& state, const parallel::LayerOptions& layer) {
  own_->passes.groups.resize(plan().groups.size());
  PiecesOfPoints<double> pieces;
  for (std::size_t index = 0; index < plan().groups.size(); ++index) {
    const int pool = plan().groups[index].site.pool;
    if (index == 0 || pool != plan().groups[index - 1].site.pool)
      pieces = {state.pieces[pool]->costs(plan().piece_options(layer)).data()};
    own_->passes.groups[index].pieces = pieces;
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
    own_->passes.groups[index].pieces = {means.data()};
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
      take_pieces(own_state, layer);
    }
    time_passes(plan(), layer, workspace_, own_->passes);
  }
  estimate_step(plan(), own_state, own_->passes, layer, estimate);
}

const Estimate& PipelineEvaluator::evaluate(const parallel::LayerOptions& layer, const parallel::DataOptions& data) {
  evaluate_alone(layer, data, estimate_);
  return estimate_;
}

// The schedules that packs serve all have the same pieces.
void PipelineEvaluator::pack_points(PieceCache::Entry& entry, Packs::Options options) {
  if (packed_.grid == grid_ && packed_.entry == &entry && std::ranges::equal(packed_.options, options)) return;
  packed_.grid = grid_;
  packed_.entry = &entry;
  packed_.options.assign(options.begin(), options.end());
  packed_pieces_.clear();
  for (const parallel::LayerOptions& layer : options)
    packed_pieces_.push_back(&entry.costs(plan().piece_options(layer)));
  packs_->take_points(options, packed_pieces_);
}

bool PipelineEvaluator::evaluate_pack(std::span<const parallel::LayerOptions> layer_options,
                                      std::span<const parallel::DataOptions> data_options, Estimate* estimates) {
  const auto offloads = [](const parallel::LayerOptions& layer) { return !layer.offload_modules.empty(); };
  if (layer_options.size() == 1 || std::ranges::any_of(layer_options, offloads)) return false;
  const PieceCache::Entry* timed = nullptr;
  for (std::size_t data = 0; data < data_options.size(); ++data) {
    if (data_options[data].optimizer_offload) {
      for (std::size_t layer = 0; layer < layer_options.size(); ++layer)
        evaluate_alone(layer_options[layer], data_options[data], estimates[layer * data_options.size() + data]);
      continue;
    }
    const StatePlan& own_state = state(data_options[data]);
    if (std::exchange(timed, own_state.pieces[0]) != own_state.pieces[0]) {
      pack_points(*own_state.pieces[0], layer_options);
      if (!packs_->time_passes(plan())) return false;
    }
    packs_->estimate_step(plan(), own_state, estimates + data, data_options.size());
  }
  return true;
}

void PipelineEvaluator::evaluate(std::span<const parallel::LayerOptions> layer_options,
                                 std::span<const parallel::DataOptions> data_options, Estimate* estimates) {
  const bool packs = Packs::serve(plan());
  while (!layer_options.empty()) {
    const auto together = layer_options.first(std::min(layer_options.size(), packs_->width()));
    if (!packs || !evaluate_pack(together, data_options, estimates)) {
      Estimate* next = estimates;
      for (const parallel::LayerOptions& layer : together) {
        for (const parallel::DataOptions& data : data_options) evaluate_alone(layer, data, *next++);
      }
    }
    layer_options = layer_options.subspan(together.size());
    estimates += together.size() * data_options.size();
  }
}

}  // namespace ranksweep::training
