// The main thread's loop while blocks are computed. Rank 0 is the coordinator, which owns the work queue; every rank,
// rank 0 included, requests blocks from it for its own thread pool.
#pragma once

#include "jobs/runner/log_writer.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/work_queue.hpp"

namespace ranksweep::runner {

// Runs on rank 0 until every rank has ended. With a null `world` it works alone.
void run_coordinator(const Job& job, LogWriter& log, int threads, WorkQueue& queue, Progress& progress,
                     const World* world);

// Runs on every other rank. True when a signal or a failure on another rank halted the job.
bool run_worker_rank(const Job& job, LogWriter& log, int threads, const World& world);

}  // namespace ranksweep::runner
