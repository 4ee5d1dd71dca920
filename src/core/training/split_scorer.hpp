// Scores a balancer's trials. Nearly all of them lose, so each is given up as soon as a part of its score shows that.
#pragma once

#include "core/training/pipeline_evaluator.hpp"
#include "core/training/stage_table.hpp"

namespace ranksweep::training {

struct SplitScore {
  double excess_memory = 0;  // as a share of the usable
  double seconds = 0;

  auto operator<=>(const SplitScore&) const = default;
};

class SplitScorer {
 public:
  explicit SplitScorer(PipelineEvaluator& evaluator) : evaluator_(evaluator) {}

  // The later calls are about this point. The first three must outlive them, and only the cut's `precise` may change.
  void begin(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
             double memory_share);

  // The evaluator's score, but for rounding; empty unless it is below `rival`. `split` has each stage's layers.
  std::optional<SplitScore> score_below(const std::vector<int>& split, const SplitScore& rival);

 private:
  using Cells = std::span<StageTable::Cell* const>;

  Cells lane_cells(int lane) const {
    return Cells(cells_).subspan(static_cast<std::size_t>(lane) * cut_->pp(), cut_->pp());
  }
  const Estimate& evaluate(const std::vector<int>& split);
  void look_up(const std::vector<int>& split);
  double excess_memory();
  double seconds_after_sums() const;
  double least_seconds_to_sums(int lane) const;
  double seconds_to_sums(int lane);
  bool stalls_at_all() const;
  std::optional<double> stall_seconds(int lane);

  PipelineEvaluator& evaluator_;
  StageTable table_;
  const PipelineCut* cut_ = nullptr;
  const parallel::LayerOptions* layer_ = nullptr;
  const parallel::DataOptions* data_ = nullptr;
  double memory_share_ = 1;
  bool has_table_ = false;

  // Of the trial in hand.
  std::vector<StageTable::Cell*> cells_;  // by lane, then by stage
  std::vector<double> slowest_stages_;    // this and the next are by lane
  std::vector<int> microbatches_;
  std::vector<double> shared_by_;  // the slowest stages that `microbatches_` is for
  std::vector<schedules::StageClock<double>> clocks_;
  std::vector<const double*> slot_seconds_;
  std::vector<int> chunk_layers_;
};

}  // namespace ranksweep::training
