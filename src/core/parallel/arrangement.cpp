#include "core/parallel/arrangement.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>

namespace ranksweep::parallel {
namespace {

// Tries each pool's shares near its ideal one, which is as far as whole numbers can push the best.
class ShareSearch {
 public:
  // A pool with a share of n ends after (n + bubble) * seconds.
  ShareSearch(const std::vector<int>& replicas, const std::vector<double>& seconds, double bubble,
              std::vector<int>& best)
      : replicas_(replicas), seconds_(seconds), bubble_(bubble), best_(best), trial_(replicas.size()) {}

  bool run(int units) {
    try_pool(0, units, 0);
    return best_end_ < std::numeric_limits<double>::infinity();
  }

 private:
  void try_pool(std::size_t pool, int left, double latest) {
    const auto end_with = [&](int share) { return std::max(latest, (share + bubble_) * seconds_[pool]); };
    if (pool + 1 == replicas_.size()) {
      trial_[pool] = left / replicas_[pool];
      if (left > 0 && left % replicas_[pool] == 0 && end_with(trial_[pool]) < best_end_) {
        best_end_ = end_with(trial_[pool]);
        best_ = trial_;
      }
      return;
    }
    double later_rate = 0;
    int later_replicas = 0;
    for (std::size_t later = pool + 1; later < replicas_.size(); ++later) {
      later_rate += replicas_[later] / seconds_[later];
      later_replicas += replicas_[later];
    }
    const int most = (left - later_replicas) / replicas_[pool];
    const double common_end =
        (left + bubble_ * (replicas_[pool] + later_replicas)) / (later_rate + replicas_[pool] / seconds_[pool]);
    const int ideal = std::max(1, std::min(most, static_cast<int>(std::lround(common_end / seconds_[pool] - bubble_))));
    // Outward from the ideal, so that an early answer cuts the rest short.
    for (int step = 0; step <= 2 * std::min(later_replicas, most); ++step) {
      const int share = ideal + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
      if (share < 1 || share > most) continue;
      const int rest = left - share * replicas_[pool];
      if (std::max(end_with(share), (rest + bubble_ * later_replicas) / later_rate) >= best_end_) continue;
      trial_[pool] = share;
      try_pool(pool + 1, rest, end_with(share));
    }
  }

  const std::vector<int>& replicas_;
  const std::vector<double>& seconds_;
  double bubble_;
  std::vector<int>& best_;
  std::vector<int> trial_;
  double best_end_ = std::numeric_limits<double>::infinity();
};

// Calls `take(part, layers)` for each of the parts. The last one also has a head that counts as `head` layers.
template <typename Take>
void spread_with_head(int layers, int parts, int head, Take take) {
  const int in_last = std::max(0, ceil_div(layers + head, parts) - head);
  const auto [each, more] = std::div(layers - in_last, std::max(1, parts - 1));
  for (int part = 0; part + 1 < parts; ++part) take(part, each + (part + more >= parts - 1 ? 1 : 0));
  take(parts - 1, in_last);
}

}  // namespace

void cut_layers(const model::Model& model, const PipelineOptions& options, const schedules::ChunkMap& map,
                std::vector<int>& chunk_layers) {
  const int chunks = map.model_chunks();
  if (options.split.kind == SplitKind::layers && std::ssize(options.split.layers) == chunks) {
    chunk_layers = options.split.layers;
  } else if (options.split.kind == SplitKind::layers) {
    spread_over_chunks(options.split.layers, map, model.mtp_layers, chunk_layers);
  } else if (options.split.kind == SplitKind::balanced) {
    chunk_layers.resize(chunks);
    spread_with_head(model.layers, chunks, 1 + model.mtp_layers,
                     [&](int chunk, int layers) { chunk_layers[chunk] = layers; });
  } else {
    const int ends = options.ends_as_layers ? 1 : 0;
    chunk_layers.assign(chunks, (model.layers + 2 * ends) / chunks);
    chunk_layers.front() -= ends;
    chunk_layers.back() -= ends;
  }
  chunk_layers.resize(map.chunks());
  std::copy_n(chunk_layers.begin(), map.chunks() - chunks, chunk_layers.begin() + chunks);
}

void spread_over_chunks(const std::vector<int>& stage_layers, const schedules::ChunkMap& map, int mtp_layers,
                        std::vector<int>& chunk_layers) {
  chunk_layers.resize(map.chunks());
  for (int stage = 0; stage < map.pp(); ++stage) {
    spread_with_head(stage_layers[stage], map.vpp(), stage == map.head_stage() ? 1 + mtp_layers : 0,
                     [&](int slot, int layers) { chunk_layers[map.chunk_at(stage, slot)] = layers; });
  }
}

void spread_over_slots(int layers, const schedules::ChunkMap& map, int stage, int mtp_layers,
                       std::vector<int>& slot_layers) {
  slot_layers.resize(map.vpp());
  spread_with_head(layers, map.vpp(), stage == map.head_stage() ? 1 + mtp_layers : 0,
                   [&](int slot, int own) { slot_layers[slot] = own; });
}

bool can_share_batch(const Setting& setting, const Grid& grid, int multiple) {
  if (grid.placement == Placement::stages) {
    return setting.training->global_batch % (std::int64_t{grid.dp} * grid.micro_batch * multiple) == 0;
  }
  std::vector<int> shares;
  return share_batch(setting, grid, 1, multiple, std::vector<double>(setting.cluster->pools.size(), 1), shares);
}

bool share_batch(const Setting& setting, const Grid& grid, int vpp, int multiple,
                 const std::vector<double>& microbatch_seconds, std::vector<int>& lane_microbatches) {
  const std::int64_t unit = std::int64_t{grid.micro_batch} * multiple;
  if (setting.training->global_batch % unit != 0) return false;
  std::vector<int> replicas;
  replicas.reserve(setting.cluster->pools.size());
  for (const hardware::Pool& pool : setting.cluster->pools) replicas.push_back(pool.gpus / grid.ranks_per_replica());
  const int units = static_cast<int>(setting.training->global_batch / unit);
  const double bubble = (grid.pp - 1.0) / vpp / multiple;
  // Legality is judged with equal speeds, so those shares stand in when the search near the ideal finds none.
  if (!ShareSearch(replicas, microbatch_seconds, bubble, lane_microbatches).run(units) &&
      !ShareSearch(replicas, std::vector<double>(replicas.size(), 1), 0, lane_microbatches).run(units)) {
    return false;
  }
  for (int& microbatches : lane_microbatches) microbatches *= multiple;
  return true;
}

}  // namespace ranksweep::parallel
