// One rank's part in computing blocks. Its threads compute, and its main thread, which mostly sleeps, keeps them fed.
#pragma once

#include "jobs/runner/block_dealer.hpp"
#include "jobs/runner/log_writer.hpp"
#include "jobs/runner/progress.hpp"

namespace ranksweep::runner {

// For rank 0, which also answers the other ranks of `world`, if that is given, until all have ended.
void lead_shift(const Job& job, LogWriter& log, int threads, BlockDealer& dealer, Progress& progress,
                const World* world);

// For the other ranks. True when a signal or a failure on another rank cut the shift short.
bool follow_shift(const Job& job, LogWriter& log, int threads, const World& world);

}  // namespace ranksweep::runner
