// When the closed form of a looping pipeline misses stalls, and a guess at their length.
#pragma once

#include "core/schedules/closed_form.hpp"
#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {

// Whatever the layer options.
inline bool may_stall(const PipelineCut& cut, bool has_like_chunks) {
  const bool stages_span_pools = cut.grid->lanes() == 1 && cut.setting().pools() > 1;
  if (stages_span_pools || cut.method->defers_weight_gradients) return true;
  return cut.vpp() > 1 && (!has_like_chunks || cut.grid->lanes() > 1);
}

// Whether the embedding or the loss makes like chunks unlike. The seconds are the first and the last stage's.
template <typename Number>
bool has_long_end(const PipelineCut& cut, const schedules::MicrobatchSeconds<Number>& first,
                  const schedules::MicrobatchSeconds<Number>& last) {
  constexpr double kLongEnd = 2;  // times as long as the other chunks
  return cut.vpp() > 1 && (holds_for_any(first.backward.first_chunk > kLongEnd * first.backward.last_chunk) ||
                           holds_for_any(last.backward.last_chunk > kLongEnd * last.backward.first_chunk));
}

// How unlike the chunks of an interleaved pipeline are.
class Unevenness {
 public:
  // `seconds_of(stage, slot)` is a chunk's forward and backward pass.
  template <typename SecondsOf>
  Unevenness(const PipelineCut& cut, double slowest_stage, SecondsOf seconds_of) {
    double slowest_turns = 0;
    double longest = 0;
    double all = 0;
    for (int slot = 0; slot < cut.vpp(); ++slot) {
      double slowest = 0;
      double turn = 0;
      for (int stage = 0; stage < cut.pp(); ++stage) {
        const double seconds = seconds_of(stage, slot);
        slowest = std::max(slowest, seconds);
        turn += seconds;
      }
      slowest_turns += slowest;
      longest = std::max(longest, slowest);
      all += turn;
    }
    difference_ = slowest_turns - slowest_stage;
    matters_ = difference_ > kNegligible * slowest_stage || longest * cut.map->chunks() > kOutlier * all;
  }

  bool matters() const { return matters_; }
  double guessed_stalls(int microbatches) const { return matters_ ? kGuessedLoss * microbatches * difference_ : 0; }

 private:
  // Stages that take turns at being the slowest lose about this share of the differences; their queues absorb the rest.
  static constexpr double kGuessedLoss = 0.7;
  static constexpr double kNegligible = 0.002;
  // A chunk this much longer than the mean starves its neighbours while the pipeline fills and drains.
  static constexpr double kOutlier = 2;

  double difference_ = 0;
  bool matters_ = false;
};

}  // namespace ranksweep::training
