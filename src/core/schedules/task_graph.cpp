#include "core/schedules/task_graph.hpp"

#include <algorithm>
#include <limits>

#include "core/base/invariant.hpp"

namespace ranksweep::schedules {
namespace {

// Which step's output each task waits for.
class Inputs {
 public:
  Inputs(const ChunkMap& map, int microbatches)
      : map_(map), microbatches_(microbatches), outputs_(place_of(Pass::weight_gradient, -1, 0), kNotYet) {
    for (int first = 0; first < map.chunks(); first += map.model_chunks()) {
      std::fill_n(&outputs_[place_of(Pass::forward, first, 0)], microbatches, 0);
      std::fill_n(&outputs_[place_of(Pass::backward, first + map.model_chunks() - 1, 0)], microbatches, 0);
    }
  }

  // Above any output's number while it has not been sent.
  int of(const Task& task, int stage) const {
    if (task.pass == Pass::weight_gradient) return 0;
    return outputs_[place_of(task.pass, map_.chunk_at(stage, task.slot), task.microbatch)];
  }

  void send(const Task& task, int stage, int output) {
    if (task.pass == Pass::weight_gradient) return;
    const int chunk = map_.chunk_at(stage, task.slot);
    const int receiver = task.pass == Pass::forward ? chunk + 1 : chunk - 1;
    if (map_.copies() > 1 && std::max(chunk, receiver) == map_.model_chunks()) return;
    outputs_[place_of(task.pass, receiver, task.microbatch)] = output;
  }

  std::vector<int> beyond_the_first_chunk() const {
    const int* first = &outputs_[place_of(Pass::backward, -1, 0)];
    return {first, first + microbatches_};
  }

 private:
  static constexpr int kNotYet = std::numeric_limits<int>::max();

  // Chunks -1 and `chunks()` stand for what is beyond the model's ends.
  std::size_t place_of(Pass pass, int chunk, int microbatch) const {
    return (index_of(pass) * (map_.chunks() + 2) + (chunk + 1)) * microbatches_ + microbatch;
  }

  const ChunkMap& map_;
  int microbatches_;
  std::vector<int> outputs_;
};

}  // namespace

TaskGraph::TaskGraph(const ChunkMap& map, const TaskLists& tasks, int microbatches) {
  Inputs inputs(map, microbatches);
  std::vector<std::span<const Task>> left(tasks.begin(), tasks.end());
  std::size_t all = 0;
  for (const std::span<const Task> own : left) all += own.size();
  steps_.reserve(all);

  const auto add = [&](const Task& task, int stage, int input, Part part) {
    steps_.push_back({stage, input, cost_of(map.chunk_at(stage, task.slot), task.pass, part)});
    inputs.send(task, stage, static_cast<int>(steps_.size()));
  };
  // In waves of tasks that do not depend on each other, which a processor then times side by side.
  for (int earlier = -1; earlier < std::ssize(steps_);) {
    earlier = static_cast<int>(steps_.size());
    for (int stage = 0; stage < map.pp(); ++stage) {
      if (left[stage].empty()) continue;
      const std::span<const Task> together = first_together(left[stage]);
      if (std::ranges::any_of(together, [&](const Task& task) { return inputs.of(task, stage) > earlier; })) continue;
      left[stage] = left[stage].subspan(together.size());
      if (together.size() == 1) {
        add(together[0], stage, inputs.of(together[0], stage), Part::whole);
        continue;
      }
      for (const Task& task : together) steps_.push_back({stage, inputs.of(task, stage)});
      for (const Part part : {Part::whole, Part::send}) {
        for (const Task& task : together) add(task, stage, 0, part);
      }
    }
  }
  if (!std::ranges::all_of(left, &std::span<const Task>::empty))
    broken_invariant("the stages of a schedule wait for one another");
  last_outputs_ = inputs.beyond_the_first_chunk();
}

}  // namespace ranksweep::schedules
