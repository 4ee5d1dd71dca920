// `split: balanced`: the layers for each stage, and the order of the pools, that make the step shortest within memory.
#pragma once

#include <vector>

#include "core/training/stage_set.hpp"

namespace ranksweep::training {

class Balancer {
 public:
  Balancer(GridCosts& grid, StageSet& stages) : grid_(grid), stages_(stages) {}

  // Leaves the grid's pool order, `chunk_layers` and the stages' cut at the best split. When no split keeps each stage
  // within `memory_share` of its memory, it is the one that comes nearest.
  void balance(const parallel::Layout& layout, double memory_share, std::vector<int>& chunk_layers);

  // False only if no split that keeps within `memory_share` can end a step within `seconds`.
  bool might_reach(const parallel::Layout& layout, double memory_share, double seconds);

 private:
  // A stage's time for a microbatch and its share of memory, as lines in its number of layers, never above the truth.
  struct Line {
    int pool = 0;
    int least = 0;
    double ends_as_layers = 0;  // the time of its embedding and loss, in layers
    double layer_seconds = 0;
    double memory = 0;
    double layer_memory = 0;
  };
  struct Score {
    double excess_memory = 0;
    double seconds = 0;
    auto operator<=>(const Score&) const = default;
  };

  template <typename Visit>
  void for_each_pool_order(const parallel::Layout& layout, Visit visit);
  void draw_lines(const parallel::Layout& layout);
  bool fill_evenly(int layers);
  Score score(const parallel::Layout& layout, const std::vector<int>& split);
  bool try_trial(const parallel::Layout& layout);
  double fill_seconds(const parallel::Layout& layout, int stage, int layers) const;
  double least_step_end(const parallel::Layout& layout) const;
  int most_layers(int stage, double seconds_before) const;
  void try_all_if_few(const parallel::Layout& layout);
  void try_all_from(const parallel::Layout& layout, int stage, int layers_left, double seconds_before);
  void try_even_splits(const parallel::Layout& layout);
  void move_single_layers(const parallel::Layout& layout);
  bool move_between_pools(const parallel::Layout& layout);
  double seconds_with(int stage, int layers) const {
    return (lines_[stage].ends_as_layers + layers) * lines_[stage].layer_seconds;
  }

  GridCosts& grid_;
  StageSet& stages_;
  double memory_share_ = 1;
  bool precise_ = true;
  double microbatches_ = 1;  // for each replica, on average
  std::vector<Line> lines_;
  std::vector<int> split_;
  Score score_;
  std::vector<int> trial_;
  std::vector<int> trial_chunks_;
};

}  // namespace ranksweep::training
