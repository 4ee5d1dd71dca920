// `split: balanced`: the layers for each stage, and the order of the pools, that make the step shortest within memory.
#pragma once

#include "core/training/split_scorer.hpp"
#include "core/training/stage_lines.hpp"
#include "core/training/tried_splits.hpp"

namespace ranksweep::training {

class Balancer {
 public:
  explicit Balancer(PipelineEvaluator& evaluator) : evaluator_(evaluator), scorer_(evaluator) {}

  // Leaves the evaluator with the plan of the best split. When no split keeps each stage within `memory_share` of its
  // memory, it is the one that comes nearest.
  void balance(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
               double memory_share);

  // False only if no split that keeps within `memory_share` can end a step within `seconds`.
  bool might_reach(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                   double memory_share, double seconds);

 private:
  using Score = SplitScore;

  void begin(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
             double memory_share);
  template <typename Visit>
  void for_each_pool_order(Visit visit);
  bool places_every_layer() const;
  void improve_split(const Score& rival);
  void fill_to_level();
  bool fill_evenly();
  void start_from_split(const Score& rival);
  bool try_trial();
  int most_layers(int stage, double seconds_before) const;
  double fill_seconds(int stage, int layers) const;
  void try_all_if_few();
  void try_all_from(int stage, int layers_left, double seconds_before);
  void try_even_splits();
  void move_single_layers();
  bool move_between_pools();
  bool move_with_pool(int pool, int change);
  bool has_bubble() const { return cut_.method->lower_bound && cut_.method->lower_bound->has_bubble; }
  bool stages_span_pools() const { return cut_.grid->lanes() == 1 && cut_.setting().pools() > 1; }

  PipelineEvaluator& evaluator_;
  SplitScorer scorer_;
  PipelineCut cut_;
  parallel::LayerOptions layer_;
  parallel::DataOptions data_;
  StatePlan* state_ = nullptr;
  double memory_share_ = 1;
  int layers_ = 0;
  int free_layers_ = 0;      // that the lines leave out
  double microbatches_ = 1;  // for each replica, on average
  std::vector<int> pool_order_;
  std::vector<StageLine> lines_;
  std::vector<int> split_;  // the best so far in this order of the pools: the layers of each stage
  Score score_;
  std::vector<int> trial_;
  TriedSplits tried_;            // the best score only falls, so they would lose again
  std::vector<int> best_split_;  // in any order
  std::vector<int> chunk_layers_;
};

}  // namespace ranksweep::training
