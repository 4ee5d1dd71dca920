// One rank's threads. They take blocks from a queue, compute them and append them to the rank's log.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <thread>
#include <vector>

#include "jobs/runner/log_writer.hpp"
#include "jobs/runner/work_queue.hpp"

namespace ranksweep::runner {

class ThreadPool {
 public:
  ThreadPool(const Job& job, LogWriter& log, int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  void add(const BlockBatch& batch);
  // Drops the blocks that are waiting; those that have begun are still finished.
  void clear_queue();
  PoolLoad load();
  // Sleeps for `longest`, or until a block ends or a thread fails.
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
  std::condition_variable block_queued_;
  std::condition_variable block_ended_;
  std::deque<std::int64_t> queue_;
  PoolLoad load_;
  bool has_update_ = false;
  bool ending_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace ranksweep::runner
