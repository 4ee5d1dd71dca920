// The `tenancy` command: what tenants get done together, and whether sharing pays.
#pragma once

#include "analysis/reports/baselines.hpp"
#include "analysis/reports/report.hpp"

namespace ranksweep::reports {

// Rates are in tokens a second. A figure that the files do not allow is NaN.
struct Tenancy {
  std::vector<double> shared;       // each tenant's mean throughput
  datasets::Series totals;          // the sum over the tenants, for each iteration
  datasets::Series iterations;      // of those
  std::size_t partial_totals = 0;   // those that some tenant has no row for
  std::size_t repeated_totals = 0;  // those with more rows than tenants
  double summed_rate = kUnknown;    // their mean
  double wall_s = kUnknown;
  double wall_rate = kUnknown;  // all tokens over the longest wall time
  double shortest_over_longest = kUnknown;
  double solo_rate = kUnknown;     // the mean over the tenants of their baselines' throughput
  double in_turn_rate = kUnknown;  // were the tenants to run alone, one after another
};

// Throws InputError when a tenant has no throughput.
Tenancy tenancy_of(const SharedRun& run);
Report tenancy_report(const SharedRun& run, const Tenancy& tenancy, RowLimit top = {});

}  // namespace ranksweep::reports
