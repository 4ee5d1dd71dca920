// The range that four real runs in five fall in, from the model's errors on runs that its fit did not see.
#pragma once

#include <span>

#include "core/accuracy/likeness.hpp"

namespace ranksweep::accuracy {

struct NearRun {
  const hardware::KnownRun* run = nullptr;
  double distance = 0;
};

struct Range {
  // Over the predicted step time.
  double low = kUnknown;
  double high = kUnknown;
  std::vector<NearRun> nearest;         // nearest first; they point into the records
  double own_share = 0;                 // of the range, that comes from the runs of one's own cluster
  std::vector<std::string> unmeasured;  // what the job has and no run does, such as "fp32"
};

// `published` must have widths. If `own` has them too, it takes its place.
Range range_of(const hardware::KnownRun& job, const hardware::TrackRecord& published,
               const hardware::TrackRecord& own = {});

// One of each group of near repeats.
std::vector<hardware::KnownRun> thinned(std::span<const hardware::KnownRun> runs);

// From runs whose `held_out_error` is by a fit without their source, with each source weighing the same. Empty unless
// there are several sources.
std::optional<hardware::RangeWidths> fit_widths(std::span<const hardware::KnownRun> runs);

}  // namespace ranksweep::accuracy
