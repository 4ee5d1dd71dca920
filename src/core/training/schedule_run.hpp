// Runs a pipeline schedule task by task, with one clock for each stage.
#pragma once

#include <array>
#include <vector>

#include "core/base/enum_names.hpp"
#include "core/parallel/schedule.hpp"

namespace ranksweep::training {

struct ChunkSeconds {
  std::array<double, kCountOf<parallel::Pass>> pass{};  // with the time for which its send holds the stage
  std::array<double, kCountOf<parallel::Pass>> transit{};
};

class ScheduleRun {
 public:
  // `chunks` is in model order. `clocks` has the time at which each stage may start, and gets that at which it ends.
  void run(const std::vector<std::vector<parallel::Task>>& tasks, const std::vector<ChunkSeconds>& chunks,
           int microbatches, std::vector<double>& clocks);

  // When the last run's first stage ended a microbatch's backward pass.
  double finished(int microbatch) const { return arrivals_[slot(parallel::Pass::backward, -1, microbatch)]; }

 private:
  // Chunks -1 and `chunks_` stand for what is beyond the model's ends.
  std::size_t slot(parallel::Pass pass, int chunk, int microbatch) const {
    return (index_of(pass) * (chunks_ + 2) + (chunk + 1)) * microbatches_ + microbatch;
  }

  int chunks_ = 0;
  int microbatches_ = 0;
  std::vector<double> arrivals_;
  std::vector<std::size_t> done_;
};

}  // namespace ranksweep::training
