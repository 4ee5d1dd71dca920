// Copies a job's blocks, in order, from its logs into the output.
#pragma once

#include "run/block_log.hpp"

namespace ranksweep {

// The caller holds the lock, and the index has every block. Returns how many blocks were damaged: those are struck
// from the logs, and the output appears only when there are none. `reducer` may be null.
std::int64_t merge_blocks(Parts& parts, const JobPlan& plan, BlockIndex& index, Reducer* reducer, bool force);

// Removes the parts if their run died after its output had appeared, and says so.
bool tidy_after_published(Parts& parts);

// The whole of the `merge` command.
void merge_parts(const std::string& output, bool force);

// Throws RunError when the output's disk has less than `bytes` free.
void require_free_space(const std::string& output, double bytes, const std::string& need);

}  // namespace ranksweep
