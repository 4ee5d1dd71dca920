// The second of a trace's two passes: one rank's step, from its program and the times of its operations.
#pragma once

#include <map>
#include <vector>

#include "core/timeline/operations.hpp"
#include "core/timeline/queue.hpp"

namespace ranksweep::timeline {

// Each thread needs its own. It keeps the columns that a stage's ranks share from one call to the next.
class Replay {
 public:
  Replay(const Wiring& wiring, const Variation& variation) : wiring_(wiring), variation_(variation) {}

  // `rank` must be one of `log.ranks`. The result lasts until the next call.
  const StepEvents& step_of(const OperationLog& log, int rank, int step);

 private:
  void start_from_program(const StageRanks& stage);
  void run_clock(const OperationLog& log, int rank, int step);
  void cut_off(std::int64_t end);
  double noise_of(std::size_t row);
  double load_compute(std::size_t row);
  void load_message(std::size_t number, Instruction::Load load);
  const std::vector<double>& loads_at(int microbatch, int layer);
  void sort_messages();

  const Wiring& wiring_;
  const Variation& variation_;
  const StageRanks* stage_ = nullptr;
  int rank_ = -1;
  int step_ = -1;
  StepEvents events_;
  bool has_cut_ = false;  // columns of `events_` that the ranks share
  std::array<Queue<std::int64_t>, kStreamCount> issues_;
  NoisyPass noised_;  // what `noise_` is for
  double noise_ = 1;
  std::vector<double> compute_nanos_;      // of the program's compute rows
  std::vector<std::uint32_t> broadcasts_;  // of the program's messages
  // Of one expert replica, whose ranks follow one another.
  int loaded_replica_ = -1;
  std::map<RoutingCase, std::vector<double>> loads_;
  std::vector<std::uint32_t> rows_;   // of `events_`, for the program's messages
  std::vector<std::uint32_t> order_;  // the other way round
};

}  // namespace ranksweep::timeline
