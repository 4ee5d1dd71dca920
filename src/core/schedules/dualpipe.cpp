// DualPipe (DeepSeek-AI, 2024) and DualPipeV, in the order of dualpipe.py and dualpipev.py in deepseek-ai/DualPipe.
// DualPipe feeds two copies of the model from the two ends of the pipeline. Each half of its stages runs what the
// stages of a DualPipeV do, in which one copy goes down and up again.
#include <deque>

#include "core/schedules/schedule.hpp"

namespace ranksweep::schedules {
namespace {

constexpr Rule kDualPipeHasTwoChunks{"dualpipe_has_two_chunks",
                                     "DualPipe has two chunks a stage, so vpp must be 2 or left out", "vpp"};

// One stage's order. Microbatches come to it first through its `early` chunk, and their gradients through its `late`.
class DualOrder {
 public:
  // The stage is `depth` from the outer end of `stages`.
  DualOrder(int stages, int depth, int early, int microbatches) : microbatches_(microbatches) {
    const int late = 1 - early;
    const int inner = stages - depth - 1;
    // With too few microbatches to fill it, the order is that of enough, less the tasks of those that do not exist.
    const int steady = std::max(microbatches - 2 * stages, 0) + depth + 1;
    repeat(2 * inner, [&] { forward(early); });
    repeat(depth + 1, [&] { forward(early), forward(late); });
    repeat(inner, [&] { input_gradient(late), oldest_weight_gradient(), forward(late); });
    for (int round = 0; round < steady; ++round) {
      forward(early);
      backward(late, round > 0 || inner > 0);
      forward(late);
      backward(early, true);
    }
    repeat(inner, [&] { backward(late, false), forward(late), backward(early, true); });
    for (int pass = 0; pass < 2 * (depth + 1); ++pass) {
      const int slot = pass % 2 == 0 ? late : early;
      pass <= depth ? backward(slot, false) : input_gradient(slot);
    }
    repeat(inner, [&] { oldest_weight_gradient(), input_gradient(early); });
    repeat(depth + 1, [&] { oldest_weight_gradient(); });
  }

  std::vector<Task> tasks;

 private:
  static void repeat(int times, auto round) {
    for (int time = 0; time < times; ++time) round();
  }

  Task next(Pass pass, int slot) { return {pass, slot, next_microbatch_[slot][index_of(pass)]++}; }

  void add(const Task& task, bool with_previous = false) {
    const bool exists = task.microbatch < microbatches_;
    if (exists && with_previous && previous_exists_) tasks.back().paired = true;
    if (exists) tasks.push_back(task);
    previous_exists_ = exists;
  }

  void forward(int slot) { add(next(Pass::forward, slot)); }

  // With its weight gradient.
  void backward(int slot, bool with_previous) {
    const Task task = next(Pass::backward, slot);
    add(task, with_previous);
    add({Pass::weight_gradient, slot, task.microbatch}, true);
  }

  void input_gradient(int slot) {
    const Task task = next(Pass::backward, slot);
    add(task);
    deferred_.push_back({Pass::weight_gradient, slot, task.microbatch});
  }

  void oldest_weight_gradient() {
    add(deferred_.front());
    deferred_.pop_front();
  }

  int microbatches_;
  std::array<PerPass<int>, 2> next_microbatch_{};
  std::deque<Task> deferred_;
  bool previous_exists_ = false;
};

int depth_in_half(const PipelineShape& shape, int stage) { return std::min(stage, shape.pp - 1 - stage); }

std::vector<Task> dualpipe_tasks(const PipelineShape& shape, int stage) {
  return DualOrder(shape.pp / 2, depth_in_half(shape, stage), 2 * stage < shape.pp ? 0 : 1, shape.microbatches).tasks;
}

std::vector<Task> dualpipe_v_tasks(const PipelineShape& shape, int stage) {
  return DualOrder(shape.pp, stage, 0, shape.microbatches).tasks;
}

// The forward passes before the stage's first backward pass.
double forwards_at_first(int stages, int depth, int microbatches) {
  return std::min(microbatches, 2 * stages - 1 - depth) + std::min(microbatches, depth + 1);
}

double dualpipe_chunks_in_flight(const PipelineShape& shape, int stage) {
  return forwards_at_first(shape.pp / 2, depth_in_half(shape, stage), shape.microbatches);
}

double dualpipe_v_chunks_in_flight(const PipelineShape& shape, int stage) {
  return forwards_at_first(shape.pp, stage, shape.microbatches);
}

}  // namespace

constinit const Method kDualPipe{
    .stage_of = stage_on_v,
    .tasks = dualpipe_tasks,
    .defers_weight_gradients = true,
    .pairs_passes = true,
    .copies = 2,
    .only_vpp = 2,
    .vpp_rule = &kDualPipeHasTwoChunks,
    .lower_bound = LowerBound{.chunks_in_flight = dualpipe_chunks_in_flight},
};

constinit const Method kDualPipeV{
    .stage_of = stage_on_v,
    .tasks = dualpipe_v_tasks,
    .defers_weight_gradients = true,
    .pairs_passes = true,
    .only_vpp = 2,
    .vpp_rule = &kDualPipeHasTwoChunks,
    .lower_bound = LowerBound{.chunks_in_flight = dualpipe_v_chunks_in_flight},
};

}  // namespace ranksweep::schedules
