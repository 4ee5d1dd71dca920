// When each stage of a looping pipeline ends, without running its tasks.
//
// A critical path through such a schedule stays on one stage for long stretches, and changes stage along the first or
// the last microbatch. So it is enough to follow those two: each checkpoint below is the later of the stage's own work
// since its previous checkpoint, and the arrival of that microbatch from its neighbour. With equal chunks this gives
// the m * vpp + pp - 1 chunk times of Narayanan et al. (2021).
#pragma once

#include "core/base/number.hpp"
#include "core/schedules/looping.hpp"

namespace ranksweep::schedules {

// One pass of one microbatch on a stage, with the time for which its sends hold the stage.
template <typename Number>
struct PassSeconds {
  Number all{};  // of all the stage's chunks
  Number first_chunk{};
  Number last_chunk{};
  Number transit{};  // from the end of a chunk's pass until its output has reached the neighbour
};

template <typename Number>
struct MicrobatchSeconds {
  PassSeconds<Number> forward;
  PassSeconds<Number> backward;
  Number weight_gradient{};

  Number total() const { return forward.all + backward.all + weight_gradient; }
};

// A stage's checkpoints, in seconds from the start of the step.
template <typename Number>
struct StageClock {
  const MicrobatchSeconds<Number>* seconds = nullptr;
  Number start{};
  Number first_backward{};  // when it starts
  Number last_forward{};    // when it ends
  Number end{};
};

template <typename Number>
class ClosedForm {
 public:
  // Fills the checkpoints of the shape's `pp` stages.
  static void time(const Looping& order, const PipelineShape& shape, StageClock<Number>* stages) {
    if (shape.pp == 1) {
      stages->start = Number{};
      stages->end = 1.0 * shape.microbatches * stages->seconds->total();
      return;
    }
    ClosedForm form(order, shape, stages);
    if (shape.vpp > 1) form.time_rounds();
    form.follow_first_forward();
    form.follow_first_backward();
    form.follow_last_forward();
    if (shape.vpp > 1) form.follow_last_round();
    form.follow_last_backward();
  }

 private:
  using Seconds = PassSeconds<Number>;

  ClosedForm(const Looping& order, const PipelineShape& shape, StageClock<Number>* stages)
      : order_(order), shape_(shape), stages_(stages) {}

  // Microbatches in the last chunk's turn that a stage takes forward before its first backward pass.
  int ahead(int stage) const { return order_.forwards_ahead(shape_, stage) - (shape_.vpp - 1) * shape_.round(); }
  bool forwards_come_first(int stage) const {
    return order_.forwards_ahead(shape_, stage) == shape_.microbatches * shape_.vpp;
  }
  // With interleaving, a round of microbatches goes through the other chunks before any reaches the last one.
  Number other_chunks(const Seconds& seconds) const {
    return 1.0 * shape_.round() * (seconds.all - seconds.last_chunk);
  }
  // Beyond a round ahead, interleaving has moved on to the first chunk.
  Number passes_ahead(int stage, const Seconds& seconds) const {
    const double count = ahead(stage);
    return count * seconds.last_chunk +
           std::max(0.0, count - shape_.round()) * (seconds.first_chunk - seconds.last_chunk);
  }
  // Of the weight gradients that are left when `backwards` backward passes are.
  Number weight_gradients_left(int stage, int backwards) const {
    const double count = std::min(shape_.microbatches, backwards + order_.weight_gradient_lag(stage));
    return count * stages_[stage].seconds->weight_gradient;
  }

  // One microbatch's trips round the ring of stages, through every chunk but the last.
  void time_rounds() {
    const double rounds = shape_.vpp - 1;
    for (int stage = 0; stage < shape_.pp; ++stage) {
      const Seconds& forward = stages_[stage].seconds->forward;
      const Seconds& backward = stages_[stage].seconds->backward;
      forward_rounds_ += forward.all - forward.last_chunk + rounds * forward.transit;
      backward_rounds_ += backward.all - backward.last_chunk + rounds * backward.transit;
      if (stage < shape_.pp - 1) backward_rounds_ -= backward.first_chunk + backward.transit;
    }
  }

  // Sets `first_backward` to the time at which the stage's own forward passes would let it start.
  void follow_first_forward() {
    Number arrival{};
    Number last_chunk_arrival = forward_rounds_;
    Number last_arrival{};
    for (int stage = 0; stage < shape_.pp; ++stage) {
      StageClock<Number>& clock = stages_[stage];
      const Seconds& forward = clock.seconds->forward;
      clock.start = arrival;
      const Number last_chunk_start = larger(arrival + other_chunks(forward), last_chunk_arrival);
      clock.first_backward = last_chunk_start + passes_ahead(stage, forward);
      if (forwards_come_first(stage)) {
        clock.last_forward = larger(clock.first_backward, last_arrival + forward.last_chunk);
        clock.first_backward = clock.last_forward;
        last_arrival = clock.last_forward + forward.transit;
      }
      arrival += forward.first_chunk + forward.transit;
      last_chunk_arrival = last_chunk_start + forward.last_chunk + forward.transit;
    }
  }

  void follow_first_backward() {
    Number arrival{};
    for (int stage = shape_.pp - 1; stage >= 0; --stage) {
      StageClock<Number>& clock = stages_[stage];
      clock.first_backward = larger(clock.first_backward, arrival);
      arrival = clock.first_backward + clock.seconds->backward.last_chunk + clock.seconds->backward.transit;
    }
  }

  // Sets `end` to the time at which the stage would end if it never had to wait after its last forward pass.
  void follow_last_forward() {
    Number arrival{};
    for (int stage = 0; stage < shape_.pp; ++stage) {
      StageClock<Number>& clock = stages_[stage];
      const MicrobatchSeconds<Number>& seconds = *clock.seconds;
      const Number done_before = other_chunks(seconds.forward) + passes_ahead(stage, seconds.forward);
      clock.end = clock.first_backward + 1.0 * shape_.microbatches * seconds.total() - done_before;
      if (!forwards_come_first(stage)) {
        const Number after = other_chunks(seconds.backward) + passes_ahead(stage, seconds.backward) +
                             weight_gradients_left(stage, ahead(stage));
        clock.last_forward = larger(clock.end - after, arrival + seconds.forward.last_chunk);
        clock.end = clock.last_forward + after;
      }
      arrival = clock.last_forward + seconds.forward.transit;
    }
  }

  // The last microbatch leaves the last chunk first, and then goes round the ring.
  void follow_last_round() {
    Number arrival{};
    Number left{};
    for (int stage = shape_.pp - 1; stage >= 0; --stage) {
      StageClock<Number>& clock = stages_[stage];
      const Seconds& backward = clock.seconds->backward;
      left = larger(clock.end - other_chunks(backward), arrival + backward.last_chunk);
      clock.end = left + other_chunks(backward);
      arrival = left + backward.transit;
    }
    StageClock<Number>& last = stages_[shape_.pp - 1];
    last.end = larger(last.end, left + backward_rounds_);
  }

  void follow_last_backward() {
    Number arrival{};
    for (int stage = shape_.pp - 1; stage >= 0; --stage) {
      StageClock<Number>& clock = stages_[stage];
      const Number after = weight_gradients_left(stage, 1);
      const Number done = larger(clock.end - after, arrival + clock.seconds->backward.first_chunk);
      clock.end = done + after;
      arrival = done + clock.seconds->backward.transit;
    }
  }

  Looping order_;
  PipelineShape shape_;
  StageClock<Number>* stages_;
  Number forward_rounds_{};
  Number backward_rounds_{};
};

}  // namespace ranksweep::schedules
