#include "core/training/bounds.hpp"

#include "core/training/microbatch_cost.hpp"
#include "core/training/step_end.hpp"

namespace ranksweep::training {

void PipelineClass::join(const PipelineClass& other) {
  least_chunk_share = std::min(least_chunk_share, other.least_chunk_share);
  ends_share_stage = ends_share_stage || other.ends_share_stage;
  exposed_sends = std::min(exposed_sends, other.exposed_sends);
  keeps_layers = keeps_layers && other.keeps_layers;
  is_even = is_even && other.is_even;
  first_stage_holds = std::min(first_stage_holds, other.first_stage_holds);
}

void LeastState::join(const LeastState& other) {
  all_stages = std::min(all_stages, other.all_stages);
  first_stage = std::min(first_stage, other.first_stage);
}

void Bounds::reset(GridPlan& grid) {
  const SettingPlan& setting = grid.setting();
  grid_ = &grid;
  microbatches_ = 1.0 * setting.training->global_batch / grid.grid().micro_batch;
  replica_microbatches_ = microbatches_ / grid.grid().dp;
  entries_ = {};
  links_ = nullptr;
  if (std::exchange(family_, grid.family()) == grid.family()) return;
  counts_ = setting.pattern->whole_model();
  is_uniform_ = setting.pools() == 1 && setting.pattern->has_one_kind_of_layer();
  replica_memory_ = 0;
  for (const hardware::Pool& pool : setting.cluster->pools) replica_memory_ += pool.device.usable_memory * pool.gpus;
  replica_memory_ /= grid.grid().tp * grid.grid().cp * grid.grid().dp;
  stage_layers_ = 1.0 * setting.model->layers / grid.grid().pp;
  held_ = {};
  states_.clear();
  step_ends_.clear();
}

PipelineClass Bounds::class_of(const schedules::Method& method, const parallel::PipelineOptions& options) const {
  const parallel::Grid& grid = grid_->grid();
  PipelineClass pipeline{.method = &method,
                         .least_chunk_share = 1.0 / options.vpp,
                         .ends_share_stage = method.last_chunks_stage(grid.pp, options.vpp) == 0,
                         .is_even = options.split.kind == parallel::SplitKind::even && !options.ends_as_layers,
                         .keeps_layers = options.recompute_layers == 0 && options.offload_layers == 0};
  if (method.lower_bound && has_like_stages(pipeline)) {
    const schedules::PipelineShape shape{grid.pp, options.vpp, static_cast<int>(replica_microbatches_) / method.copies};
    pipeline.first_stage_holds = method.lower_bound->chunks_in_flight(shape, 0) / options.vpp;
    // In a loop, every chunk of that stage sends both ways, but for the model's last.
    if (method.lower_bound->has_bubble && grid.pp > 1)
      pipeline.exposed_sends = (2 * options.vpp - 1) * (1 - hideable_send_share(grid_->setting(), method, options.vpp));
  }
  return pipeline;
}

const Bounds::Held& Bounds::held(bool ends_share_stage) {
  std::optional<Held>& known = held_[ends_share_stage ? 1 : 0];
  if (known) return *known;
  const layers::PieceHoldings& each = entry(0, ends_share_stage).holdings();
  model::PerPiece<double> mean{1};
  const model::LayerPattern& pattern = *grid_->setting().pattern;
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern.head(); ++piece)
    mean[piece] = pattern.is_mtp(piece) ? 0 : 1.0 * counts_[piece] / grid_->grid().pp;
  return known.emplace(Held{.all_stages = layers::holdings_of(counts_, each),
                            .first_stage = layers::holdings_of(mean, each),
                            .embedding = each[model::kEmbedding].dense});
}

const LeastState& Bounds::least_state(const PipelineClass& pipeline, const parallel::DataOptions& data) {
  static constexpr LeastState kNothing;
  if (!pipeline.method->lower_bound) return kNothing;
  return states_.find({pipeline.ends_share_stage, data}, [&](LeastState& state) {
    const parallel::StatePolicy policy(grid_->setting(), grid_->grid(), data);
    const Held& own = held(pipeline.ends_share_stage);
    state = {.all_stages = policy.memory(own.all_stages).lasting(),
             .first_stage = policy.memory(own.first_stage).lasting()};
  });
}

double Bounds::least_memory_share(const PipelineClass& pipeline, const parallel::LayerOptions& layer,
                                  const LeastState& state) {
  if (!pipeline.method->lower_bound) return 0;
  const layers::PieceCosts& costs = pieces(0, pipeline, layer);
  const model::PieceCounts& main_layers = grid_->setting().main_layers;
  double kept = 0;  // by one microbatch
  for (model::Piece piece = 0; piece < costs.size() && pipeline.keeps_layers; ++piece)
    kept += main_layers[piece] * costs[piece].kept_bytes;
  // Interleaving may start one chunk's backward pass before another's forward, but every stage holds half a microbatch.
  if (!has_like_stages(pipeline)) return (state.all_stages + kept / 2) / replica_memory_;
  return (state.first_stage * grid_->grid().pp + pipeline.first_stage_holds * kept) / replica_memory_;
}

double Bounds::least_pass_seconds(const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
  const std::optional<schedules::LowerBound>& bound = pipeline.method->lower_bound;
  if (!bound) return 0;
  const bool has_bubble = bound->has_bubble && has_like_stages(pipeline);
  return grid_->setting().straggler_stretch *
         (has_bubble ? seconds_with_bubble(pipeline, layer) : seconds_when_always_busy(pipeline, layer));
}

// The last stage works on every microbatch, after the first has come to it and before the last has gone back.
double Bounds::seconds_with_bubble(const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
  const parallel::Grid& grid = grid_->grid();
  const layers::PieceCosts& costs = pieces(0, pipeline, layer);
  const layers::PieceCost& one = costs[model::kEmbedding + 1];
  const double ends =
      costs[grid_->setting().pattern->head()].seconds() + (grid.pp == 1 ? costs[model::kEmbedding].seconds() : 0);
  const double launches = one.host[index_of(schedules::Pass::forward)] + one.host[index_of(schedules::Pass::backward)];
  const double last_stage = std::max(stage_layers_ * one.seconds() + ends, stage_layers_ * launches);
  const double bubble = (grid.pp - 1) * stage_layers_ * std::max(one.seconds(), launches) * pipeline.least_chunk_share;
  return replica_microbatches_ * last_stage + bubble;
}

// Pools that take stages may each take the pieces that suit them. There only the main layers count, each as the
// quickest.
double Bounds::seconds_when_always_busy(const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
  const SettingPlan& setting = grid_->setting();
  const bool every_pool_has_every_piece = setting.pools() == 1 || grid_->lanes() > 1;
  double microbatches_per_s = 0;
  double one_microbatch = 0;  // which goes through the whole model and back, however many stages there are
  for (int pool = 0; pool < setting.pools(); ++pool) {
    const layers::PieceCosts& costs = pieces(pool, pipeline, layer);
    double all = 0;
    double quickest_main = std::numeric_limits<double>::infinity();
    for (model::Piece piece = 0; piece < setting.pattern->pieces(); ++piece) {
      all += counts_[piece] * costs[piece].seconds();
      if (setting.main_layers[piece] > 0) quickest_main = std::min(quickest_main, costs[piece].seconds());
    }
    if (setting.pools() == 1 && pipeline.method->lower_bound->has_bubble) one_microbatch = all;
    const double seconds =
        every_pool_has_every_piece ? all : (setting.model->layers - setting.free_layers) * quickest_main;
    microbatches_per_s += setting.pool(pool).gpus / (seconds * grid_->grid().tp * grid_->grid().cp);
  }
  return std::max(one_microbatch, microbatches_ / microbatches_per_s);
}

double Bounds::least_send_seconds(const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
  if (pipeline.exposed_sends == 0) return 0;
  if (links_ == nullptr) links_ = &grid_->links();
  const StageSite& last = links_->sites.back();
  const auto seconds_over = [&](int boundary) { return links_->boundaries[boundary].send(layer).transfer.seconds; };
  return replica_microbatches_ * pipeline.exposed_sends *
         std::min(seconds_over(last.previous), seconds_over(last.next));
}

// The first stage ends last, and only then sums its gradients, updates its weights and gathers them.
double Bounds::least_step_end(const PipelineClass& pipeline, const parallel::DataOptions& data) {
  const std::optional<schedules::LowerBound>& bound = pipeline.method->lower_bound;
  if (!bound || !bound->has_bubble || !has_like_stages(pipeline)) return 0;
  return step_ends_.find({pipeline.ends_share_stage, data}, [&](double& seconds) {
    const parallel::StatePolicy policy(grid_->setting(), grid_->grid(), data);
    const Held& own = held(pipeline.ends_share_stage);
    // One chunk a stage makes the fewest buckets, which are the quickest.
    const StateSite site{.grid = *grid_,
                         .held = own.first_stage,
                         .embedding = own.embedding,
                         .tied = pipeline.ends_share_stage ? TiedGradients{} : grid_->links().tied};
    const StepEndSeconds parts = stage_state(site, policy).step_end({});
    seconds =
        (policy.each_step().overlaps ? 0 : parts[StepPart::reduce]) + parts[StepPart::tied] + parts[StepPart::update];
  });
}

}  // namespace ranksweep::training
