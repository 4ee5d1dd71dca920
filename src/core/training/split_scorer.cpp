#include "core/training/split_scorer.hpp"

#include <limits>

#include "core/training/stalls.hpp"

namespace ranksweep::training {

void SplitScorer::begin(const PipelineCut& cut, const parallel::LayerOptions& layer, const parallel::DataOptions& data,
                        double memory_share) {
  cut_ = &cut;
  layer_ = &layer;
  data_ = &data;
  memory_share_ = memory_share;
  has_table_ = StageTable::serves(cut);
  if (!has_table_) return;
  table_.begin(cut, layer, evaluator_.started_state(cut, data));
  cells_.resize(static_cast<std::size_t>(cut.grid->lanes()) * cut.pp());
  slowest_stages_.resize(cut.grid->lanes());
  microbatches_.assign(1, cut.microbatches_of_one_lane());
  shared_by_.clear();
  clocks_.resize(cut.pp());
  slot_seconds_.resize(cut.pp());
}

const Estimate& SplitScorer::evaluate(const std::vector<int>& split) {
  parallel::spread_over_chunks(split, *cut_->map, cut_->setting().model->mtp_layers, chunk_layers_);
  evaluator_.plan_trial(*cut_, chunk_layers_);
  return evaluator_.evaluate(*layer_, *data_);
}

void SplitScorer::look_up(const std::vector<int>& split) {
  int place = 0;
  for (double& slowest_stage : slowest_stages_) {
    double slowest = 0;
    for (const int layers : split) {
      StageTable::Cell& cell = table_.cell(place, layers);
      cells_[place++] = &cell;
      slowest = std::max(slowest, cell.seconds);
    }
    slowest_stage = slowest;
  }
  if (slowest_stages_.size() == 1 || slowest_stages_ == shared_by_) return;
  shared_by_ = slowest_stages_;
  share_among_lanes(*cut_, shared_by_, microbatches_);
}

double SplitScorer::excess_memory() {
  double fullest = 0;
  int place = 0;
  for (const int microbatches : microbatches_) {
    for (const int end = place + cut_->pp(); place < end; ++place)
      fullest = std::max(fullest, table_.memory_share(place, *cells_[place], microbatches));
  }
  return std::max(0.0, fullest - memory_share_);
}

double SplitScorer::seconds_after_sums() const {
  double update = 0;
  for (const StageTable::Cell* cell : cells_) update = std::max(update, cell->update);
  return update + cells_[0]->row->state->meeting_seconds();
}

// The paths on which the first microbatch comes to one stage, which then never waits, and the last goes back from it.
// One of them is the longest when that stage is the slowest by far.
double SplitScorer::least_seconds_to_sums(int lane) const {
  const Cells cells = lane_cells(lane);
  const double microbatches = microbatches_[lane];
  // Deferred weight gradients fill the time in which the last microbatch goes back.
  if (cut_->method->defers_weight_gradients) return microbatches * slowest_stages_[lane];
  const auto transit_back = [](const StageTable::Cell* cell) {
    return cell->row->passes.microbatch.seconds.backward.transit;
  };
  double delays = -transit_back(cells[0]);
  double end = 0;
  for (const StageTable::Cell* cell : cells) {
    end = std::max(end, delays + transit_back(cell) + microbatches * cell->seconds);
    delays += cell->delay;
  }
  const StepEndWaits<double>& waits = cells[0]->row->waits;
  return std::max(0.0, waits.opening) + end + waits.closing;
}

// Without stalls.
double SplitScorer::seconds_to_sums(int lane) {
  const Cells cells = lane_cells(lane);
  for (std::size_t stage = 0; stage < cells.size(); ++stage)
    clocks_[stage].seconds = &cells[stage]->row->passes.microbatch.seconds;
  schedules::ClosedForm<double>::time(*cut_->method->closed_form, cut_->shape(microbatches_[lane]), clocks_.data());
  double late = 0;
  double summed = 0;
  for (std::size_t stage = 0; stage < cells.size(); ++stage) {
    const StepEndWaits<double>& waits = cells[stage]->row->waits;
    late = std::max(late, waits.opening - clocks_[stage].start);
    summed = std::max(summed, clocks_[stage].end + waits.closing);
  }
  return late + summed;
}

bool SplitScorer::stalls_at_all() const {
  const StageTable::Row& first = *cells_.front()->row;
  const auto is_alike = [&](const StageTable::Cell* cell) {
    return cell->row->layers_in_each_chunk == first.layers_in_each_chunk;
  };
  const bool has_like_chunks =
      first.layers_in_each_chunk >= 0 && !cut_->setting().pattern->has_mtp() && std::ranges::all_of(cells_, is_alike);
  return may_stall(*cut_, has_like_chunks) ||
         has_long_end(*cut_, first.passes.microbatch.seconds, cells_.back()->row->passes.microbatch.seconds);
}

// Empty when it takes running the tasks.
std::optional<double> SplitScorer::stall_seconds(int lane) {
  if (cut_->vpp() == 1) return cut_->precise ? std::nullopt : std::optional(0.0);
  const Cells cells = lane_cells(lane);
  for (int stage = 0; stage < cut_->pp(); ++stage)
    slot_seconds_[stage] = table_.slot_seconds(lane * cut_->pp() + stage, *cells[stage]->row);
  const Unevenness unevenness(*cut_, slowest_stages_[lane],
                              [&](int stage, int slot) { return slot_seconds_[stage][slot]; });
  if (cut_->precise && unevenness.matters()) return std::nullopt;
  return unevenness.guessed_stalls(microbatches_[lane]);
}

std::optional<SplitScore> SplitScorer::score_below(const std::vector<int>& split, const SplitScore& rival) {
  const auto if_below = [&](const SplitScore& score) { return score < rival ? std::optional(score) : std::nullopt; };
  if (!has_table_) {
    const Estimate& estimate = evaluate(split);
    return if_below({std::max(0.0, estimate.utilization.memory - memory_share_), estimate.step_time});
  }

  look_up(split);
  const double excess = excess_memory();
  if (excess > rival.excess_memory) return std::nullopt;
  const double after_sums = seconds_after_sums();
  const double limit =
      excess < rival.excess_memory ? std::numeric_limits<double>::infinity() : rival.seconds - after_sums;
  const int lanes = cut_->grid->lanes();
  std::array<double, hardware::kMostPools> least{};
  for (int lane = 0; lane < lanes; ++lane) {
    least[lane] = least_seconds_to_sums(lane);
    if (least[lane] >= limit) return std::nullopt;
  }

  const bool stalls = stalls_at_all();
  bool runs_tasks = false;
  double to_sums = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const std::optional<double> stalled = stalls ? stall_seconds(lane) : 0.0;
    runs_tasks = runs_tasks || !stalled;
    if (least[lane] + stalled.value_or(0) >= limit) return std::nullopt;
    to_sums = std::max(to_sums, seconds_to_sums(lane) + stalled.value_or(0));
    if (to_sums >= limit) return std::nullopt;
  }
  return if_below({excess, runs_tasks ? evaluate(split).step_time : to_sums + after_sums});
}

}  // namespace ranksweep::training
