// How unlike two jobs are, for the model's errors on one to say something of the other.
#pragma once

#include "core/parallel/point.hpp"

namespace ranksweep::accuracy {

// Without an id, a source or errors. A mixed cluster goes by its largest pool.
hardware::KnownRun describe_run(const parallel::Point& point);

// 0 for like jobs. Another stack counts 1, and a doubling of a size 0.1.
double distance(const hardware::KnownRun& one, const hardware::KnownRun& other);

}  // namespace ranksweep::accuracy
