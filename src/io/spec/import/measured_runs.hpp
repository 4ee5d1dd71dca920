// Tables of measured training runs, for `validate` and `calibrate`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::spec {

struct MeasuredRun {
  std::size_t line = 0;
  std::string id;      // "line N" when the table gives none
  std::string source;  // may be empty

  std::optional<parallel::Point> point;  // with the profiles applied; its layout is neither normalised nor checked
  std::string problem;                   // why there is no point

  double step_time = kUnknown;    // seconds
  double peak_memory = kUnknown;  // bytes
  std::string memory_kind;        // in lower case, such as "allocated" or "reserved"; may be empty
  std::optional<bool> oom;
  bool is_date_assumed = false;
  double weight = 1;  // in a fit; the errors that are reported count every run alike
};

// One entry for every row. `own` is applied over the built-in profile. Unknown columns are named in a warning.
// A run is of the past, so one without a `software_date` takes the profile's, or else `unknown`.
// Throws InputError only when the table as a whole is unusable.
std::vector<MeasuredRun> read_measured_runs(const std::string& path, const hardware::Profile& own = {});

}  // namespace ranksweep::spec
