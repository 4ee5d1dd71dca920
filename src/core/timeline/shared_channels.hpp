// A job's operations on a fabric, from when their first member comes to them until the last has seen them end.
#pragma once

#include "core/timeline/queue.hpp"
#include "core/timeline/shared_run.hpp"
#include "core/timeline/traffic.hpp"

namespace ranksweep::timeline {

// The ranks that run in step on a fabric: a tensor-parallel group, or single ranks where such a group needs the
// network.
int cohort_size(const Wiring& wiring);

// A channel's operations are numbered over all steps. The pipeline sends of a cohort cross the fabric as one transfer,
// since its receivers wait for one another.
class SharedChannels {
 public:
  // The cohorts that a finished operation lets go on are appended to `runnable`. Transfers are tagged job << 32 |
  // channel.
  SharedChannels(const SharingJob& job, int number, fabric::Network& network, OperationLog& log,
                 std::vector<int>& runnable);

  // `message` is null for the receiver of a send. `load` is the rank's tokens over the mean.
  void join(int channel, std::int64_t number, double ready, const Instruction* message, double load);
  // Its end. While that is not known it returns a negative time, and the cohort becomes runnable later.
  double await(int channel, std::int64_t number, int cohort);
  // Each rank that has joined it does this once.
  void leave(int channel, std::int64_t number);
  // All of that at once, for a collective of one cohort inside its link domain.
  double run_local(int channel, double ready, const Instruction& message, double load);

  void deliver(int channel, double end);
  // Logs the operations that never ended, and returns the latest time that any has reached.
  double abandon();

 private:
  struct Pending {
    double ready = 0;
    double load = 0;
    double start = 0;
    double nanos = 0;
    double end = -1;
    const Instruction* message = nullptr;
    int missing = 0;
    int staying = 0;
    int first_waiting = -1;  // a cohort
  };

  struct Route {
    int number = 0;
    ChannelTraffic traffic;
  };

  struct State {
    Queue<Pending> pending;
    std::int64_t first = 0;  // the number of pending[0]
    std::int64_t ended = 0;
    double free_at = 0;
    bool is_moving = false;
    int members = 0;
    std::int64_t keyed_step = -1;
    std::uint32_t key = 0;
    std::size_t next_queued = 0;
    // Of the channels that cross the fabric together. The first keeps the count, and when their transfer is due.
    int first_sibling = 0;
    int siblings = 1;
    int started_siblings = 0;
    double due = 0;
    const Team* team = nullptr;
    std::array<int, kTrafficPatterns> routes{-1, -1, -1};  // indexes into `routes_`
  };

  void start_ready(int channel);
  double nanos_of(int channel, const Instruction& message, double load);
  int sibling(int first, int index) const;
  Pending& first_unended(int channel);
  void transfer(int first);
  void end_first(int channel, double end);
  static void drop_finished(State& state);

  const SharingJob& job_;
  int number_;
  fabric::Network& network_;
  OperationLog& log_;
  std::vector<int>& runnable_;
  std::vector<State> states_;
  std::vector<double> slowdowns_;
  std::vector<int> next_waiting_;  // by cohort
  std::vector<Route> routes_;
};

}  // namespace ranksweep::timeline
