// The search starts from the split whose slowest stage is fastest, which is the answer when there are many
// microbatches. It then moves layers for as long as the whole step, with its bubble and its gradient sums, gets
// shorter. Where the stages' lines leave few other splits that could be better, it tries them all.
#include "core/training/balancer.hpp"

#include <limits>
#include <numeric>

namespace ranksweep::training {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr SplitScore kWorst{kNever, kNever};
// More pools than this keep the order in which they are listed, or its reverse.
constexpr std::size_t kMostPermutedPools = 4;
// Up to this many stages and chunks, trying a split is so cheap that many are tried, and each is timed precisely.
constexpr int kShallowPipeline = 4;
constexpr int kShallowChunks = 20;
constexpr double kMostShallowTrials = 500;
constexpr double kMostDeepTrials = 40;

// False when the orders have come round to the listed one.
bool next_pool_order(std::vector<int>& order) {
  if (order.size() <= kMostPermutedPools) return std::ranges::next_permutation(order).found;
  std::ranges::reverse(order);
  return order[0] != 0;
}

// A gain within rounding is no gain, and chasing it would only wander.
SplitScore beyond_rounding(const SplitScore& score) { return {score.excess_memory, score.seconds * (1 - 1e-12)}; }

}  // namespace

void Balancer::begin(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                     double memory_share) {
  const SettingPlan& setting = cut.setting();
  const parallel::Grid& grid = cut.grid->grid();
  cut_ = cut;
  layer_ = layer;
  data_ = data;
  state_ = &evaluator_.started_state(cut, data);
  memory_share_ = memory_share;
  layers_ = setting.model->layers;
  free_layers_ = setting.free_layers;
  microbatches_ = 1.0 * setting.training->global_batch / (grid.dp * grid.micro_batch);
}

// Draws the lines for each order, and stops when `visit` returns false.
template <typename Visit>
void Balancer::for_each_pool_order(Visit visit) {
  pool_order_.resize(cut_.setting().pools());
  std::iota(pool_order_.begin(), pool_order_.end(), 0);
  do {
    cut_.links = &cut_.grid->links(pool_order_);
    draw_stage_lines(cut_, layer_, *state_, lines_);
  } while (visit() && stages_span_pools() && next_pool_order(pool_order_));
}

// Skips most of the filling: were layers divisible, all stages would reach one level of memory, or with room, of time.
void Balancer::fill_to_level() {
  struct Sums {
    double bare = 0;   // in layers
    double rates = 0;  // layers for each unit of the level
  } memory, time;
  for (const StageLine& line : lines_) {
    memory = {memory.bare + line.memory / line.layer_memory, memory.rates + 1 / line.layer_memory};
    time = {time.bare + line.ends_as_layers, time.rates + 1 / line.layer_seconds};
  }
  const double share = (layers_ + memory.bare) / memory.rates;
  const double seconds = share > memory_share_ ? kNever : (layers_ + time.bare) / time.rates;
  split_.clear();
  for (const StageLine& line : lines_) {
    const double layers = std::min((std::max(share, memory_share_) - line.memory) / line.layer_memory,
                                   seconds / line.layer_seconds - line.ends_as_layers);
    split_.push_back(std::max(line.least_layers, static_cast<int>(std::clamp(layers - 1e-6, 0.0, 1.0 * layers_))));
  }
  if (std::accumulate(split_.begin(), split_.end(), 0) >= layers_)
    std::ranges::transform(lines_, split_.begin(), &StageLine::least_layers);
}

// Gives each layer to the stage that is then fastest, among those with room. False when the room ran out.
bool Balancer::fill_evenly() {
  fill_to_level();
  Score last;
  for (int placed = std::accumulate(split_.begin(), split_.end(), 0); placed < layers_; ++placed) {
    int chosen = 0;
    last = {kNever, kNever};
    for (int stage = 0; stage < cut_.pp(); ++stage) {
      const StageLine& line = lines_[stage];
      const int layers = split_[stage] + 1;
      const Score after{.excess_memory = std::max(0.0, line.memory + layers * line.layer_memory - memory_share_),
                        .seconds = line.seconds_with(layers)};
      // Ties go to later stages, which hold fewer microbatches and can hide their gradient sums.
      if (after <= last) {
        last = after;
        chosen = stage;
      }
    }
    ++split_[chosen];
  }
  return last.excess_memory == 0;
}

void Balancer::start_from_split(const Score& rival) {
  tried_.clear();
  tried_.add(split_);
  score_ = scorer_.score_below(split_, rival).value_or(rival);
}

// Keeps `trial_` if it beats the best so far.
bool Balancer::try_trial() {
  if (!tried_.add(trial_)) return false;
  const std::optional<Score> tried = scorer_.score_below(trial_, beyond_rounding(score_));
  if (!tried) return false;
  score_ = *tried;
  split_ = trial_;
  return true;
}

// The most layers that a stage can have in a split that beats the best so far, when it starts `seconds_before` late.
int Balancer::most_layers(int stage, double seconds_before) const {
  const StageLine& line = lines_[stage];
  double most = (memory_share_ + score_.excess_memory - line.memory) / line.layer_memory;
  if (score_.excess_memory == 0) {
    most =
        std::min(most, (score_.seconds - seconds_before) / (microbatches_ * line.layer_seconds) - line.ends_as_layers);
  }
  return static_cast<int>(std::clamp(most + 1e-6, 0.0, 1.0 * layers_)) + free_layers_;
}

// The first microbatch comes to a stage through the first chunks before it, and the last one leaves that way.
double Balancer::fill_seconds(int stage, int layers) const {
  if (!has_bubble()) return 0;
  return std::max(0, layers / cut_.vpp() - free_layers_) * lines_[stage].layer_seconds;
}

void Balancer::try_all_if_few() {
  int spare = -layers_;
  int movable = layers_;
  for (int stage = 0; stage < cut_.pp(); ++stage) {
    spare += most_layers(stage, 0);
    movable -= lines_[stage].least_layers;
  }
  // The ways to share that many layers among the stages.
  double splits = 1;
  for (int stage = 1; stage < cut_.pp(); ++stage) splits *= 1.0 * (std::min(spare, movable) + stage) / stage;
  if (splits > (cut_.precise ? kMostShallowTrials : kMostDeepTrials)) return;
  trial_ = split_;
  try_all_from(0, layers_, 0);
}

void Balancer::try_all_from(int stage, int layers_left, double seconds_before) {
  if (stage == cut_.pp()) {
    try_trial();
    return;
  }
  int later_least = 0;
  int later_most = 0;
  for (int later = stage + 1; later < cut_.pp(); ++later) {
    later_least += lines_[later].least_layers;
    later_most += most_layers(later, seconds_before);
  }
  const int most = std::min(most_layers(stage, seconds_before), layers_left - later_least);
  for (int layers = std::max(lines_[stage].least_layers, layers_left - later_most); layers <= most; ++layers) {
    trial_[stage] = layers;
    try_all_from(stage + 1, layers_left - layers, seconds_before + fill_seconds(stage, layers));
  }
}

void Balancer::move_single_layers() {
  const int pp = cut_.pp();
  // Inside a run of like stages, only the first and the last are worth trying.
  const auto like = [&](int one, int other) {
    return other > 0 && other < pp - 1 && split_[one] == split_[other] && lines_[one].pool == lines_[other].pool;
  };
  const auto is_edge = [&](int stage) {
    return stage == 0 || stage == pp - 1 || !like(stage, stage - 1) || !like(stage, stage + 1);
  };
  for (bool improved = true; improved;) {
    improved = false;
    for (int to = pp - 1; to >= 0; --to) {
      for (int from = 0; from < pp && is_edge(to); ++from) {
        if (split_[to] >= most_layers(to, 0)) break;
        if (from == to || split_[from] == lines_[from].least_layers || !is_edge(from)) continue;
        trial_ = split_;
        --trial_[from];
        ++trial_[to];
        improved = try_trial() || improved;
      }
    }
  }
}

// One more layer on every stage of a pool slows the pipeline no more than one more on a single stage.
bool Balancer::move_between_pools() {
  bool improved = false;
  for (const int pool : pool_order_) {
    for (const int change : {1, -1}) improved = move_with_pool(pool, change) || improved;
  }
  return improved;
}

// Adds `change` to each of the pool's stages. The slowest of the others give those layers, or the fastest take them.
bool Balancer::move_with_pool(int pool, int change) {
  trial_ = split_;
  int moved = 0;
  for (int stage = 0; stage < cut_.pp(); ++stage) {
    if (lines_[stage].pool != pool || trial_[stage] + change < lines_[stage].least_layers) continue;
    trial_[stage] += change;
    ++moved;
  }
  const auto urgency = [&](int stage) {
    return change * lines_[stage].seconds_with(trial_[stage] + (change < 0 ? 1 : 0));
  };
  for (; moved > 0; --moved) {
    int chosen = -1;
    for (int stage = 0; stage < cut_.pp(); ++stage) {
      if (lines_[stage].pool == pool || trial_[stage] - change < lines_[stage].least_layers) continue;
      if (chosen < 0 || urgency(stage) > urgency(chosen)) chosen = stage;
    }
    if (chosen < 0) return false;
    trial_[chosen] -= change;
  }
  return try_trial();
}

// Without and with the embedding and the loss counting as layers.
void Balancer::try_even_splits() {
  for (const int ends : {0, 1}) {
    const int slots = layers_ + 2 * ends;
    if (slots % cut_.pp() != 0) continue;
    trial_.assign(cut_.pp(), slots / cut_.pp());
    trial_.front() -= ends;
    trial_[cut_.map->head_stage()] -= ends;
    const auto has_enough = [](int layers, const StageLine& line) { return layers >= line.least_layers; };
    if (std::equal(trial_.begin(), trial_.end(), lines_.begin(), has_enough)) try_trial();
  }
}

// Leaves `split_` and `score_` at the best for this order of the pools, or the score no lower than `rival`.
void Balancer::improve_split(const Score& rival) {
  const bool has_room = fill_evenly();
  scorer_.begin(cut_, layer_, data_, memory_share_);
  cut_.precise = cut_.pp() <= kShallowPipeline && cut_.pp() * cut_.vpp() <= kShallowChunks;
  start_from_split(kWorst);
  try_even_splits();
  if (has_room || free_layers_ > 0) {
    do {
      move_single_layers();
    } while (stages_span_pools() && move_between_pools());
    try_all_if_few();
  }
  if (cut_.precise) return;
  cut_.precise = true;
  start_from_split(rival);
  try_even_splits();
}

// Within `score_`. Filling each stage to the brim places the most, since a layer before a stage costs it less than one.
bool Balancer::places_every_layer() const {
  const double quickest = std::ranges::min(lines_, {}, &StageLine::layer_seconds).layer_seconds;
  int placed = 0;
  for (int stage = 0; stage < cut_.pp() && placed < layers_; ++stage) {
    if (most_layers(stage, 0) < lines_[stage].least_layers) return false;
    const int in_first_chunks = (placed - stage * (cut_.vpp() - 1)) / cut_.vpp();
    placed += most_layers(stage, has_bubble() ? std::max(0, in_first_chunks) * quickest : 0) - free_layers_;
  }
  return placed + free_layers_ >= layers_;
}

void Balancer::balance(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                       double memory_share) {
  begin(cut, layer, data, memory_share);
  Score best = kWorst;
  PipelineCut best_cut;
  for_each_pool_order([&] {
    score_ = best;
    if (best != kWorst && cut.method->lower_bound && free_layers_ == 0 && !places_every_layer()) return true;
    improve_split(best);
    if (score_ < beyond_rounding(best)) {
      best = score_;
      best_split_ = split_;
      best_cut = cut_;
    }
    return true;
  });
  parallel::spread_over_chunks(best_split_, *cut_.map, cut_.setting().model->mtp_layers, chunk_layers_);
  evaluator_.plan_trial(best_cut, chunk_layers_);
}

bool Balancer::might_reach(const PipelineCut& cut, const parallel::LayerOptions& layer,
                           const parallel::DataOptions& data, double memory_share, double seconds) {
  if (!cut.method->lower_bound) return true;
  begin(cut, layer, data, memory_share);
  score_ = {.seconds = seconds - least_update_seconds(cut, *state_)};
  bool reaches = false;
  for_each_pool_order([&] {
    reaches = places_every_layer();
    return !reaches;
  });
  return reaches;
}

}  // namespace ranksweep::training
