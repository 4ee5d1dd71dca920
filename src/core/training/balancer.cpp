// The search starts from the split whose slowest stage is fastest, which is the answer when there are many
// microbatches. It then moves layers for as long as the whole step, with its bubble and its gradient sums, gets
// shorter.
// Where bounds leave few other splits that could be better, it tries them all.
#include "core/training/balancer.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace ranksweep::training {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
// More pools than this keep the order in which they are listed, or its reverse.
constexpr std::size_t kMostPermutedPools = 4;

// Up to this many stages and chunks a stage, trying a split is so cheap that many are tried, and each is timed
// precisely.
constexpr int kShallowPipeline = 4;
constexpr double kMostShallowTrials = 500;
constexpr double kMostDeepTrials = 40;

}  // namespace

template <typename Visit>
void Balancer::for_each_pool_order(const parallel::Layout& layout, Visit visit) {
  if (!grid_.setting.cluster->is_mixed() || grid_.lanes > 1) return visit();
  std::vector<int> order(grid_.pool_order.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    grid_.set_pool_order(layout, order);
    visit();
    if (order.size() > kMostPermutedPools) std::ranges::reverse(order);
  } while (order.size() > kMostPermutedPools ? order[0] != 0 : std::ranges::next_permutation(order).found);
}

void Balancer::draw_lines(const parallel::Layout& layout) {
  const std::size_t layer =
      index_of(grid_.setting.model->has_experts() ? model::Piece::expert_layer : model::Piece::dense_layer);
  microbatches_ = 1.0 * grid_.setting.training->global_batch / (layout.dp * layout.micro_batch);
  const int fewest_microbatches = grid_.lanes == 1 ? static_cast<int>(microbatches_) : layout.vpp > 1 ? layout.pp : 1;
  lines_.assign(layout.pp, {});
  for (int lane = 0; lane < grid_.lanes; ++lane) {
    StageGroup group{lane};
    double bare_state = 0;
    double layer_state = 0;
    for (int stage = 0; stage < layout.pp; ++stage) {
      const StageSite& site = grid_.site(lane, stage);
      const PieceCosts& pieces = grid_.pieces(site.pool, layout).costs(layout);
      const PieceMix ends = {stage == 0 ? 1.0 : 0.0, 0, 0, stage == layout.pp - 1 ? 1.0 : 0.0};
      if (stage <= 1 || stage == layout.pp - 1 || site.pool != group.site.pool) {
        group.site = site;
        group.all = ends;
        group.all[layer] = 1;
        const double with_one = state_memory(grid_, layout, group).total();
        group.all[layer] = 2;
        layer_state = state_memory(grid_, layout, group).total() - with_one;
        bare_state = with_one - layer_state;
        // A stage may have only dense layers, and then lacks the expert layers' buffers.
        if (grid_.setting.model->dense_layers > 0)
          bare_state = (group.all = ends, state_memory(grid_, layout, group).total());
      }
      // Of uneven chunks, the stage may hold pp - 1 fewer of its widest than of the others.
      const double chunks = chunks_in_flight(layout, stage, fewest_microbatches);
      const double kept = pieces[layer].kept_bytes;
      const double shortfall = layout.vpp > 1 ? std::max(0.0, layout.pp * layout.vpp - chunks) * kept : 0;
      const PieceCost& head = pieces[index_of(model::Piece::head)];
      const double usable = grid_.pool(site.pool).device.usable_memory;
      Line& line = lines_[stage];
      const double memory = (bare_state - shortfall + ends.back() * (head.kept_bytes + head.working_bytes)) / usable;
      const double layer_memory = (layer_state + chunks / layout.vpp * kept) / usable;
      // Lanes share the batch by speed, so together they act as one with their mean speed.
      const double layer_seconds = pieces[layer].seconds();
      const double ends_as_layers =
          (ends.front() * pieces.front().seconds() + ends.back() * head.seconds()) / layer_seconds;
      line.ends_as_layers = lane == 0 ? ends_as_layers : std::min(line.ends_as_layers, ends_as_layers);
      const double rate = grid_.replicas_in(site.pool, layout) / (layout.dp * layer_seconds * grid_.straggler_stretch);
      line.layer_seconds = 1 / (rate + (lane == 0 ? 0 : 1 / line.layer_seconds));
      line.pool = site.pool;
      line.least = parallel::least_stage_layers(layout, stage);
      if (layer_memory > line.layer_memory) std::tie(line.memory, line.layer_memory) = std::pair(memory, layer_memory);
    }
  }
}

// Gives each layer to the stage that is then fastest, among those with room. False when the room ran out.
bool Balancer::fill_evenly(int layers) {
  split_.resize(lines_.size());
  for (std::size_t stage = 0; stage < lines_.size(); ++stage) layers -= split_[stage] = lines_[stage].least;
  Score last;
  for (; layers > 0; --layers) {
    int chosen = 0;
    last = {kNever, kNever};
    for (int stage = 0; stage < std::ssize(lines_); ++stage) {
      const Line& line = lines_[stage];
      const Score after{std::max(0.0, line.memory + (split_[stage] + 1) * line.layer_memory - memory_share_),
                        seconds_with(stage, split_[stage] + 1)};
      // Ties go to later stages, which hold fewer microbatches and can hide their gradient sums.
      if (after <= last) std::tie(last, chosen) = std::pair(after, stage);
    }
    ++split_[chosen];
  }
  return last.excess_memory == 0;
}

Balancer::Score Balancer::score(const parallel::Layout& layout, const std::vector<int>& split) {
  parallel::spread_over_chunks(split, layout.vpp, trial_chunks_);
  stages_.cut(layout, trial_chunks_, precise_);
  const Estimate& estimate = stages_.evaluate(layout);
  return {std::max(0.0, estimate.utilization.memory - memory_share_), estimate.step_time};
}

bool Balancer::try_trial(const parallel::Layout& layout) {
  const Score tried = score(layout, trial_);
  // A gain within rounding is no gain, and chasing it would only wander.
  if (!(Score{tried.excess_memory, tried.seconds * (1 + 1e-12)} < score_)) return false;
  score_ = tried;
  split_ = trial_;
  return true;
}

// That a stage can have in a split that beats the best so far.
int Balancer::most_layers(int stage, double seconds_before) const {
  const Line& line = lines_[stage];
  const model::Model& model = *grid_.setting.model;
  double most = (memory_share_ + score_.excess_memory - line.memory) / line.layer_memory;
  if (score_.excess_memory == 0)
    most =
        std::min(most, (score_.seconds - seconds_before) / (microbatches_ * line.layer_seconds) - line.ends_as_layers);
  return static_cast<int>(std::clamp(most + 1e-6, 0.0, 1.0 * model.layers)) +
         (model.has_experts() ? model.dense_layers : 0);
}

void Balancer::try_all_if_few(const parallel::Layout& layout) {
  int spare = -grid_.setting.model->layers;
  int movable = grid_.setting.model->layers;
  for (int stage = 0; stage < layout.pp; ++stage) {
    spare += most_layers(stage, 0);
    movable -= lines_[stage].least;
  }
  double splits = 1;
  for (int stage = 1; stage < layout.pp; ++stage) splits *= 1.0 * (std::min(spare, movable) + stage) / stage;
  if (splits > (precise_ ? kMostShallowTrials : kMostDeepTrials)) return;
  trial_ = split_;
  try_all_from(layout, 0, grid_.setting.model->layers, 0);
}

void Balancer::try_all_from(const parallel::Layout& layout, int stage, int layers_left, double seconds_before) {
  if (stage == layout.pp) {
    try_trial(layout);
    return;
  }
  int later_least = 0;
  int later_most = 0;
  for (int later = stage + 1; later < layout.pp; ++later) {
    later_least += lines_[later].least;
    later_most += most_layers(later, seconds_before);
  }
  const int most = std::min(most_layers(stage, seconds_before), layers_left - later_least);
  for (int layers = std::max(lines_[stage].least, layers_left - later_most); layers <= most; ++layers) {
    trial_[stage] = layers;
    try_all_from(layout, stage + 1, layers_left - layers, seconds_before + fill_seconds(layout, stage, layers));
  }
}

// The first microbatch comes to a stage through the first chunks before it, and the last one leaves that way.
double Balancer::fill_seconds(const parallel::Layout& layout, int stage, int layers) const {
  if (parallel::defers_weight_gradients(layout.schedule)) return 0;
  const model::Model& model = *grid_.setting.model;
  const int in_first_chunk = layers / layout.vpp - (model.has_experts() ? model.dense_layers : 0);
  return std::max(0, in_first_chunk) * lines_[stage].layer_seconds;
}

void Balancer::move_single_layers(const parallel::Layout& layout) {
  // Inside a run of like stages, only the first and the last are worth trying.
  const auto like = [&](int one, int other) {
    return other > 0 && other < layout.pp - 1 && split_[one] == split_[other] && lines_[one].pool == lines_[other].pool;
  };
  const auto is_edge = [&](int stage) {
    return stage == 0 || stage == layout.pp - 1 || !like(stage, stage - 1) || !like(stage, stage + 1);
  };
  for (bool improved = true; improved;) {
    improved = false;
    for (int to = layout.pp - 1; to >= 0; --to) {
      for (int from = 0; from < layout.pp && is_edge(to); ++from) {
        if (split_[to] >= most_layers(to, 0)) break;
        if (from == to || split_[from] == lines_[from].least || !is_edge(from)) continue;
        trial_ = split_;
        --trial_[from];
        ++trial_[to];
        improved = try_trial(layout) || improved;
      }
    }
  }
}

// One more layer on every stage of a pool slows the pipeline no more than one more on a single stage.
bool Balancer::move_between_pools(const parallel::Layout& layout) {
  bool improved = false;
  for (const int pool : grid_.pool_order) {
    for (const int change : {1, -1}) {
      trial_ = split_;
      int moved = 0;
      for (int stage = 0; stage < layout.pp; ++stage) {
        if (lines_[stage].pool != pool || trial_[stage] + change < lines_[stage].least) continue;
        trial_[stage] += change;
        ++moved;
      }
      for (; moved > 0; --moved) {
        int chosen = -1;
        for (int stage = 0; stage < layout.pp; ++stage) {
          if (lines_[stage].pool == pool || trial_[stage] - change < lines_[stage].least) continue;
          const auto urgency = [&](int of) { return change * seconds_with(of, trial_[of] + (change < 0 ? 1 : 0)); };
          if (chosen < 0 || urgency(stage) > urgency(chosen)) chosen = stage;
        }
        if (chosen < 0) break;
        trial_[chosen] -= change;
      }
      if (moved == 0) improved = try_trial(layout) || improved;
    }
  }
  return improved;
}

void Balancer::try_even_splits(const parallel::Layout& layout) {
  for (const int ends : {0, 1}) {
    const int slots = grid_.setting.model->layers + 2 * ends;
    if (slots % layout.pp != 0) continue;
    trial_.assign(layout.pp, slots / layout.pp);
    trial_.front() -= ends;
    trial_.back() -= ends;
    if (trial_ != split_ && trial_.front() >= lines_.front().least && trial_[1] >= lines_[1].least) try_trial(layout);
  }
}

void Balancer::balance(const parallel::Layout& layout, double memory_share, std::vector<int>& chunk_layers) {
  memory_share_ = memory_share;
  const model::Model& model = *grid_.setting.model;
  Score best{kNever, kNever};
  std::vector<int> best_split;
  std::vector<int> best_order;
  for_each_pool_order(layout, [&] {
    draw_lines(layout);
    const bool has_room = fill_evenly(model.layers);
    precise_ = layout.pp <= kShallowPipeline && layout.vpp <= kShallowPipeline;
    score_ = score(layout, split_);
    try_even_splits(layout);
    if (has_room || model.dense_layers > 0) {
      do {
        move_single_layers(layout);
      } while (grid_.lanes == 1 && grid_.pool_order.size() > 1 && move_between_pools(layout));
      try_all_if_few(layout);
    }
    if (!precise_) {
      precise_ = true;
      score_ = score(layout, split_);
      try_even_splits(layout);
    }
    if (score_ < best) std::tie(best, best_split, best_order) = std::tie(score_, split_, grid_.pool_order);
  });
  if (best_order != grid_.pool_order) grid_.set_pool_order(layout, best_order);
  parallel::spread_over_chunks(best_split, layout.vpp, chunk_layers);
  stages_.cut(layout, chunk_layers);
}

// After the stages have met, the one with the most parameters updates at least the mean stage's, and gathers them.
double Balancer::least_step_end(const parallel::Layout& layout) const {
  const model::Model& model = *grid_.setting.model;
  StageGroup mean;
  mean.first = 1;
  mean.all[index_of(model.has_experts() ? model::Piece::expert_layer : model::Piece::dense_layer)] =
      1.0 * (model.has_experts() ? model.expert_layers() : model.layers) / layout.pp;
  double least = kNever;
  for (const int pool : grid_.pool_order) {
    mean.site.pool = pool;
    const StageState state = stage_state(grid_, layout, mean);
    least = std::min(least, state.update.seconds + (layout.dp_overlap ? 0 : state.gather.transfer.seconds));
  }
  return least;
}

bool Balancer::might_reach(const parallel::Layout& layout, double memory_share, double seconds) {
  memory_share_ = memory_share;
  score_ = {0, seconds - least_step_end(layout)};
  const model::Model& model = *grid_.setting.model;
  const int free_layers = model.has_experts() ? model.dense_layers : 0;
  bool reaches = false;
  for_each_pool_order(layout, [&] {
    if (reaches) return;
    draw_lines(layout);
    // Filling each stage to the brim places the most layers, since a layer before a stage costs it less than one.
    const double quickest = std::ranges::min(lines_, {}, &Line::layer_seconds).layer_seconds;
    int placed = 0;
    for (int stage = 0; stage < layout.pp && placed < model.layers; ++stage) {
      const int in_first_chunks = (placed - stage * (layout.vpp - 1)) / layout.vpp;
      const double before =
          parallel::defers_weight_gradients(layout.schedule) ? 0 : std::max(0, in_first_chunks) * quickest;
      if (most_layers(stage, 0) < lines_[stage].least) return;
      placed += most_layers(stage, before) - free_layers;
    }
    reaches = placed + free_layers >= model.layers;
  });
  return reaches;
}

}  // namespace ranksweep::training
