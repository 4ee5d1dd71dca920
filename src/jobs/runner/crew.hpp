// One rank's threads. They take blocks from a queue, compute them and append them to the rank's log.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <thread>
#include <vector>

#include "jobs/runner/block_dealer.hpp"
#include "jobs/runner/log_writer.hpp"

namespace ranksweep::runner {

class Crew {
 public:
  Crew(const Job& job, LogWriter& log, int threads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  void add(const BlockBatch& batch);
  // Blocks that have begun are still finished.
  void drop_queue();
  CrewLoad load();
  // Returns early when a block ends.
  void wait(std::chrono::microseconds longest);
  bool is_idle();
  // Ends the threads, and throws what one of them threw.
  void finish();

 private:
  void work();
  std::optional<std::int64_t> take_block();
  void join();

  const Job& job_;
  LogWriter& log_;
  std::mutex mutex_;
  std::condition_variable has_blocks_;
  std::condition_variable has_news_;
  std::deque<std::int64_t> queue_;
  CrewLoad load_;
  bool news_ = false;
  bool ending_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace ranksweep::runner
