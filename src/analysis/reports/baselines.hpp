// Each tenant's solo run.
#pragma once

#include <string>
#include <vector>

#include "io/datasets/load.hpp"

namespace ranksweep::reports {

struct BaselineOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> matches;  // TENANT=BASELINE, where TENANT may hold wildcards
};

// The means of a baseline's dataset, whose values are let go so that two large traces are never in memory together.
struct Baseline {
  datasets::Dataset about;  // with empty series
  double mean = kUnknown;
  double mean_throughput = kUnknown;
  std::shared_ptr<const datasets::Series> throughput;  // a trace has none
};

struct SharedRun {
  std::vector<datasets::Dataset> tenants;
  std::vector<Baseline> solo;  // one for each tenant, in its unit; empty when no baselines were given
};

// Loads the tenants with their timing, and matches each by --match, then by name, then by recorded model.
// The jobs of a simulated fabric bring their own baselines. Throws InputError when a tenant has no baseline, or more
// than one.
SharedRun load_shared_run(const std::vector<std::string>& inputs, const datasets::InputOptions& options,
                          const BaselineOptions& baselines, datasets::Notes& notes);

// The same in two steps, for datasets that are already in memory.
Baseline baseline_from(datasets::Dataset alone);
std::vector<Baseline> baselines_of(std::vector<datasets::Dataset> alone);
SharedRun matched_run(std::vector<datasets::Dataset> tenants, const std::vector<Baseline>& solo,
                      const std::vector<std::string>& matches, datasets::Notes& notes);

// Warns when the tenants' files lie as those of several experiments do, which never shared anything.
void note_pooled_experiments(const SharedRun& run, datasets::Notes& notes);

// Warns of a tenant that beats its own solo run.
void note_doubtful_baselines(const SharedRun& run, datasets::Notes& notes);

// Shared over solo, less one, for a time; one less shared over solo for a rate.
double slowdown_of(const datasets::Dataset& tenant, double shared_mean, const Baseline& solo);

}  // namespace ranksweep::reports
