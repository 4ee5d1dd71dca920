// The first of a trace's two passes, without a fabric. It runs every rank's clock, a stage at a time.
#pragma once

#include <functional>

#include "core/timeline/operation_log.hpp"
#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {

// `between_tasks` is called often, so that the caller can stop the work.
OperationLog time_operations(
    const Wiring& wiring, const Variation& variation, std::span<const int> ranks,
    const std::function<void()>& between_tasks = [] {});

// One that lasts longer because it shares a GPU's card with others.
struct QueuedOperation {
  std::int64_t number = 0;  // on its channel, over all steps
  double nanos = 0;
};
using QueuedOperations = std::vector<std::vector<QueuedOperation>>;  // by channel

QueuedOperations queued_operations(const Wiring& wiring, const Variation& variation,
                                   const std::function<void()>& between_tasks);

}  // namespace ranksweep::timeline
