// A critical path through a pipeline schedule stays on one stage for long stretches, and changes stage along the first
// or the last microbatch. So it is enough to follow those two: each checkpoint below is the later of the stage's own
// work since its previous checkpoint, and the arrival of that microbatch from its neighbour.
#include "core/training/pipeline_time.hpp"

#include <algorithm>

namespace ranksweep::training {
namespace {

class PipelineWalk {
 public:
  PipelineWalk(const parallel::Layout& layout, int microbatches, StageClock* stages)
      : layout_(layout), pp_(layout.pp), microbatches_(microbatches), stages_(stages) {}

  void run() {
    if (layout_.vpp > 1) time_rounds();
    first_forward();
    first_backward();
    last_forward();
    last_backward();
  }

 private:
  // Microbatches in the last chunk's turn that a stage takes forward before its first backward pass.
  int ahead(int stage) const {
    if (layout_.schedule == parallel::Schedule::gpipe) return microbatches_;
    const int earlier_rounds = (layout_.vpp - 1) * pp_;
    return std::min(parallel::forwards_ahead(layout_.schedule, pp_, layout_.vpp, stage), microbatches_ * layout_.vpp) -
           earlier_rounds;
  }
  bool forwards_come_first(int stage) const {
    return ahead(stage) + (layout_.vpp - 1) * pp_ == microbatches_ * layout_.vpp;
  }

  // With interleaving, pp microbatches go through the other chunks before any reaches the last one.
  double other_chunks(const DirectionSeconds& seconds) const { return pp_ * (seconds.all - seconds.last_chunk); }
  // Beyond pp microbatches ahead, interleaving has moved on to the first chunk.
  double passes_ahead(int stage, const DirectionSeconds& seconds) const {
    const int count = ahead(stage);
    return count * seconds.last_chunk + std::max(0, count - pp_) * (seconds.first_chunk - seconds.last_chunk);
  }
  double last_weight_gradients(int stage) const {
    return std::min(microbatches_, parallel::weight_gradient_lag(layout_.schedule, stage) + 1) *
           stages_[stage].seconds->weight_gradient;
  }

  // One microbatch's trips round the ring of stages, through every chunk but the last.
  void time_rounds() {
    for (int stage = 0; stage < pp_; ++stage) {
      const StageSeconds& seconds = *stages_[stage].seconds;
      forward_rounds_ += seconds.forward.all - seconds.forward.last_chunk + (layout_.vpp - 1) * seconds.forward.transit;
      backward_rounds_ +=
          seconds.backward.all - seconds.backward.last_chunk + (layout_.vpp - 1) * seconds.backward.transit;
      if (stage < pp_ - 1) backward_rounds_ -= seconds.backward.first_chunk + seconds.backward.transit;
    }
  }

  // Sets `turn` to the time at which the stage's own forward passes would let its first backward pass start.
  void first_forward() {
    double arrival = 0;
    double last_chunk_arrival = forward_rounds_;
    double last_arrival = 0;
    for (int stage = 0; stage < pp_; ++stage) {
      StageClock& clock = stages_[stage];
      const DirectionSeconds& forward = clock.seconds->forward;
      clock.start = arrival;
      const double last_chunk_start = std::max(arrival + other_chunks(forward), last_chunk_arrival);
      clock.turn = last_chunk_start + passes_ahead(stage, forward);
      if (forwards_come_first(stage)) {
        clock.turn = clock.last_forward = std::max(clock.turn, last_arrival + forward.last_chunk);
        last_arrival = clock.turn + forward.transit;
      }
      arrival += forward.first_chunk + forward.transit;
      last_chunk_arrival = last_chunk_start + forward.last_chunk + forward.transit;
    }
  }

  void first_backward() {
    double arrival = 0;
    for (int stage = pp_ - 1; stage >= 0; --stage) {
      StageClock& clock = stages_[stage];
      clock.turn = std::max(clock.turn, arrival);
      arrival = clock.turn + clock.seconds->backward.last_chunk + clock.seconds->backward.transit;
    }
  }

  // Sets `end` to the time at which the stage would end if it never had to wait after its last forward pass.
  void last_forward() {
    double arrival = 0;
    for (int stage = 0; stage < pp_; ++stage) {
      StageClock& clock = stages_[stage];
      const StageSeconds& seconds = *clock.seconds;
      const double before_turn = other_chunks(seconds.forward) + passes_ahead(stage, seconds.forward);
      clock.end = clock.turn + microbatches_ * seconds.microbatch() - before_turn;
      if (!forwards_come_first(stage)) {
        const int weight_gradients_left =
            std::min(microbatches_, ahead(stage) + parallel::weight_gradient_lag(layout_.schedule, stage));
        const double after = other_chunks(seconds.backward) + passes_ahead(stage, seconds.backward) +
                             weight_gradients_left * seconds.weight_gradient;
        clock.last_forward = std::max(clock.end - after, arrival + seconds.forward.last_chunk);
        clock.end = clock.last_forward + after;
      }
      arrival = clock.last_forward + seconds.forward.transit;
    }
  }

  void last_backward() {
    double arrival = 0;
    if (layout_.vpp > 1) {
      // The last microbatch leaves the last chunk first, and then goes round the ring.
      double left = 0;
      for (int stage = pp_ - 1; stage >= 0; --stage) {
        StageClock& clock = stages_[stage];
        const DirectionSeconds& backward = clock.seconds->backward;
        left = std::max(clock.end - other_chunks(backward), arrival + backward.last_chunk);
        clock.end = left + other_chunks(backward);
        arrival = left + backward.transit;
      }
      stages_[pp_ - 1].end = std::max(stages_[pp_ - 1].end, left + backward_rounds_);
      arrival = 0;
    }
    for (int stage = pp_ - 1; stage >= 0; --stage) {
      StageClock& clock = stages_[stage];
      const double after = last_weight_gradients(stage);
      const double done = std::max(clock.end - after, arrival + clock.seconds->backward.first_chunk);
      clock.end = done + after;
      arrival = done + clock.seconds->backward.transit;
    }
  }

  const parallel::Layout& layout_;
  int pp_;
  int microbatches_;
  StageClock* stages_;
  double forward_rounds_ = 0;
  double backward_rounds_ = 0;
};

}  // namespace

void time_pipeline(const parallel::Layout& layout, int microbatches, StageClock* stages) {
  if (layout.pp == 1) {
    stages->start = 0;
    stages->end = microbatches * stages->seconds->microbatch();
    return;
  }
  PipelineWalk(layout, microbatches, stages).run();
}

}  // namespace ranksweep::training
