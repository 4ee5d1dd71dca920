// Each tenant's solo run.
#pragma once

#include <string>
#include <vector>

#include "data/load.hpp"

namespace ranksweep {

struct BaselineOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> matches;  // TENANT=BASELINE, where TENANT may hold wildcards
};

// The means of a baseline's dataset, whose values are let go so that two large traces are never in memory together.
struct Baseline {
  Dataset about;  // with empty series
  double mean = kUnknown;
  double mean_throughput = kUnknown;
};

struct SharedRun {
  std::vector<Dataset> tenants;
  std::vector<Baseline> solo;  // one for each tenant, in its unit; empty when no baselines were given
};

// Loads the tenants with their timing, and matches each by --match, then by name, then by recorded model.
// Throws InputError when a tenant has no baseline, or more than one.
SharedRun load_shared_run(const std::vector<std::string>& inputs, const InputOptions& options,
                          const BaselineOptions& baselines, Notes& notes);

// Shared over solo, less one, for a time; one less shared over solo for a rate.
double slowdown_of(const Dataset& tenant, double shared_mean, const Baseline& solo);

}  // namespace ranksweep
