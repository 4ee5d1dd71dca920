#include "jobs/runner/coordinator.hpp"

#include "jobs/runner/thread_pool.hpp"

namespace ranksweep::runner {
namespace {

// How often the coordinator looks for requests from other ranks.
constexpr std::chrono::milliseconds kRequestPollInterval(1);
// A signal handler cannot wake a thread, so a sleeping one looks for a stop this often.
constexpr std::chrono::milliseconds kSignalPollInterval(50);

using SendRequest = std::function<BlockBatch(const WorkRequest&)>;

// Keeps one rank's thread pool supplied with blocks from the work queue.
class WorkRequester {
 public:
  WorkRequester(ThreadPool& pool, int ranks, SendRequest send) : pool_(pool), ranks_(ranks), send_(std::move(send)) {}

  // Requests blocks until the pool has enough. False once this rank has told the coordinator that it has ended.
  bool refill() {
    while (!ended_) {
      const PoolLoad load = pool_.load();
      const std::int64_t wanted = exhausted_ ? 0 : blocks_to_request(load, stopwatch_.seconds(), ranks_);
      if (load.halted || (exhausted_ && pool_.is_idle())) {
        ended_ = true;
        pool_.clear_queue();
        send_(next_request(pool_.load(), 0));
      } else if (wanted == 0) {
        break;
      } else {
        const BlockBatch batch = send_(next_request(load, wanted));
        pool_.add(batch);
        exhausted_ = batch.count == 0;
        if (batch.halted != 0) pool_.clear_queue();
      }
    }
    return !ended_;
  }

 private:
  // A request also reports the progress since the one before.
  WorkRequest next_request(const PoolLoad& load, std::int64_t wanted) {
    const PoolLoad before = std::exchange(reported_, load);
    return {.wanted = wanted,
            .blocks_done = load.blocks_done - before.blocks_done,
            .items_done = load.items_done - before.items_done,
            .halted = load.halted ? 1 : 0};
  }

  ThreadPool& pool_;
  int ranks_;
  SendRequest send_;
  Stopwatch stopwatch_;
  PoolLoad reported_;
  bool exhausted_ = false;  // the work queue has no more blocks
  bool ended_ = false;
};

}  // namespace

void run_coordinator(const Job& job, LogWriter& log, int threads, WorkQueue& queue, Progress& progress,
                     const World* world) {
  const int ranks = world != nullptr ? world->size() : 1;
  const SendRequest answer = [&](const WorkRequest& request) {
    progress.advance(job.plan().items > 0 ? request.items_done : request.blocks_done);
    return queue.answer(request);
  };
  ThreadPool pool(job, log, threads);
  WorkRequester requester(pool, ranks, answer);
  while (true) {
    requester.refill();
    progress.advance(0);  // Blocks may be long.
    // Serving at most one request for each other rank keeps this rank's own threads supplied.
    int served = 0;
    while (served < ranks - 1 && world->serve_request(answer)) ++served;
    if (queue.all_ranks_ended()) break;
    if (queue.is_halted()) pool.clear_queue();
    if (served == 0) pool.wait(ranks > 1 ? kRequestPollInterval : kSignalPollInterval);
  }
  pool.finish();
}

bool run_worker_rank(const Job& job, LogWriter& log, int threads, const World& world) {
  ThreadPool pool(job, log, threads);
  bool halted = false;
  WorkRequester requester(pool, world.size(), [&](const WorkRequest& request) {
    const BlockBatch batch = world.request_work(request);
    halted = halted || batch.halted != 0;
    return batch;
  });
  while (requester.refill()) pool.wait(kSignalPollInterval);
  pool.finish();
  return halted;
}

}  // namespace ranksweep::runner
