// The `hogging` command: who is slowed less than the others by sharing, and who more.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "analysis/reports/baselines.hpp"
#include "analysis/reports/report.hpp"

namespace ranksweep::reports {

enum class Share { fair, hogging, starved };
constexpr std::array<std::string_view, 3> names_of(Share /*tag*/) { return {"fair", "hogging", "starved"}; }

struct TenantSlowdown {
  double shared_mean = kUnknown;
  double slowdown = kUnknown;
  double excess = kUnknown;           // over the tenants' mean slowdown
  double relative_excess = kUnknown;  // (1 + slowdown) over the tenants' mean of that, less one
  Share verdict = Share::fair, relative_verdict = Share::fair;

  double mean_slowdown() const { return slowdown - excess; }
};

struct Hogging {
  double threshold = 0.15;
  std::vector<TenantSlowdown> tenants;
  // The same while all the tenants were running. Empty when they ended together, or their times do not allow it.
  std::vector<TenantSlowdown> overlap;
  datasets::Notes notes;

  // Their `relative_verdict` is the soundest that the data allow, and so the final one.
  const std::vector<TenantSlowdown>& judged() const { return overlap.empty() ? tenants : overlap; }
};

// Throws InputError without baselines, for a baseline whose mean is not above zero, or for a negative threshold.
Hogging hogging_of(const SharedRun& run, double threshold = 0.15);
Report hogging_report(const SharedRun& run, const Hogging& hogging, RowLimit top = {});

}  // namespace ranksweep::reports
