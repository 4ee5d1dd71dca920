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
  // Microbatches in the last chunk's turn that it takes forward before its first backward pass.
  double ahead = 0;
  bool forwards_come_first = false;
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
    if (shape.vpp > 1) {
      Sweeps<true>(order, shape, stages).run();
    } else {
      Sweeps<false>(order, shape, stages).run();
    }
  }

 private:
  using Seconds = PassSeconds<Number>;

  // Each goes along the stages once, down or up.
  template <bool Interleaves>
  class Sweeps {
   public:
    Sweeps(const Looping& order, const PipelineShape& shape, StageClock<Number>* stages)
        : order_(order), shape_(shape), stages_(stages) {}

    [[gnu::flatten]] void run() const {
      Rounds rounds;
      if constexpr (Interleaves) rounds = time_rounds();
      follow_first_forward(rounds.forward);
      follow_first_backward();
      follow_last_forward();
      if constexpr (Interleaves) follow_last_round(rounds.backward);
      follow_last_backward();
    }

   private:
    // One microbatch's trips round the ring of stages, through every chunk but the last.
    struct Rounds {
      Number forward{};
      Number backward{};
    };

    // With interleaving, a round of microbatches goes through the other chunks before any reaches the last one.
    Number other_chunks(const Seconds& seconds) const {
      return Interleaves ? round_ * (seconds.all - seconds.last_chunk) : Number{};
    }
    // Of so many microbatches in the last chunk's turn. Beyond a round, interleaving has moved on to the first chunk.
    Number passes_ahead(double count, const Seconds& seconds) const {
      if (!Interleaves || count <= round_) return count * seconds.last_chunk;
      return count * seconds.last_chunk + (count - round_) * (seconds.first_chunk - seconds.last_chunk);
    }
    // Of the weight gradients that are left when `backwards` backward passes are.
    Number weight_gradients_left(int stage, double backwards) const {
      if (Interleaves) return Number{};
      return std::min(microbatches_, backwards + order_.weight_gradient_lag(stage)) *
             stages_[stage].seconds->weight_gradient;
    }

    Rounds time_rounds() const {
      const double trips = shape_.vpp - 1;
      Rounds rounds;
      for (int stage = 0; stage < shape_.pp; ++stage) {
        const Seconds& forward = stages_[stage].seconds->forward;
        const Seconds& backward = stages_[stage].seconds->backward;
        rounds.forward += forward.all - forward.last_chunk + trips * forward.transit;
        rounds.backward += backward.all - backward.last_chunk + trips * backward.transit -
                           (stage < shape_.pp - 1 ? backward.first_chunk + backward.transit : Number{});
      }
      return rounds;
    }

    // Sets `first_backward` to the time at which the stage's own forward passes would let it start.
    void follow_first_forward(Number last_chunk_arrival) const {
      Number arrival{};
      Number last_arrival{};
      for (int stage = 0; stage < shape_.pp; ++stage) {
        StageClock<Number>& clock = stages_[stage];
        const Seconds forward = clock.seconds->forward;
        const int forwards = order_.forwards_ahead(shape_, stage);
        const double ahead = forwards - (shape_.vpp - 1) * shape_.round();
        const Number last_chunk_start = larger(arrival + other_chunks(forward), last_chunk_arrival);
        Number first_backward = last_chunk_start + passes_ahead(ahead, forward);
        clock.forwards_come_first = forwards == shape_.microbatches * shape_.vpp;
        if (clock.forwards_come_first) {
          clock.last_forward = first_backward = larger(first_backward, last_arrival + forward.last_chunk);
          last_arrival = first_backward + forward.transit;
        }
        clock.ahead = ahead;
        clock.start = arrival;
        clock.first_backward = first_backward;
        arrival += forward.first_chunk + forward.transit;
        last_chunk_arrival = last_chunk_start + (forward.last_chunk + forward.transit);
      }
    }

    void follow_first_backward() const {
      Number arrival{};
      for (int stage = shape_.pp - 1; stage >= 0; --stage) {
        StageClock<Number>& clock = stages_[stage];
        const Number handing_on = clock.seconds->backward.last_chunk + clock.seconds->backward.transit;
        clock.first_backward = larger(clock.first_backward, arrival);
        arrival = clock.first_backward + handing_on;
      }
    }

    // Sets `end` to the time at which the stage would end if it never had to wait after its last forward pass.
    void follow_last_forward() const {
      Number arrival{};
      for (int stage = 0; stage < shape_.pp; ++stage) {
        StageClock<Number>& clock = stages_[stage];
        const MicrobatchSeconds<Number>& seconds = *clock.seconds;
        const Number transit = seconds.forward.transit;
        const Number done_before = other_chunks(seconds.forward) + passes_ahead(clock.ahead, seconds.forward);
        Number end = clock.first_backward + (microbatches_ * seconds.total() - done_before);
        if (!clock.forwards_come_first) {
          const Number after = other_chunks(seconds.backward) + passes_ahead(clock.ahead, seconds.backward) +
                               weight_gradients_left(stage, clock.ahead);
          clock.last_forward = larger(end - after, arrival + seconds.forward.last_chunk);
          end = clock.last_forward + after;
        }
        arrival = clock.last_forward + transit;
        clock.end = end;
      }
    }

    // The last microbatch leaves the last chunk first, and then goes round the ring.
    void follow_last_round(Number backward_rounds) const {
      Number arrival{};
      Number left{};
      for (int stage = shape_.pp - 1; stage >= 0; --stage) {
        StageClock<Number>& clock = stages_[stage];
        const Seconds& backward = clock.seconds->backward;
        const Number others = other_chunks(backward);
        left = larger(clock.end - others, arrival + backward.last_chunk);
        arrival = left + backward.transit;
        clock.end = left + others;
      }
      StageClock<Number>& last = stages_[shape_.pp - 1];
      last.end = larger(last.end, left + backward_rounds);
    }

    void follow_last_backward() const {
      Number arrival{};
      for (int stage = shape_.pp - 1; stage >= 0; --stage) {
        StageClock<Number>& clock = stages_[stage];
        const Number after = weight_gradients_left(stage, 1);
        const Number done = larger(clock.end - after, arrival + clock.seconds->backward.first_chunk);
        arrival = done + clock.seconds->backward.transit;
        clock.end = done + after;
      }
    }

    Looping order_;
    PipelineShape shape_;
    StageClock<Number>* stages_;
    double round_ = shape_.round();
    double microbatches_ = shape_.microbatches;
  };
};

}  // namespace ranksweep::schedules
