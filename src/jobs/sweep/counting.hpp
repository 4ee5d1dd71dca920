// Counts a sweep's legal points, which must all have their numbers before the first is computed.
#pragma once

#include <string>
#include <vector>

#include "core/search/space.hpp"
#include "jobs/runner/runner.hpp"

namespace ranksweep::sweep {

// Shows progress where counting takes long, and heeds a signal.
search::Space counted_space(const search::Sweep& sweep);

// The same, shared between ranks and threads.
class SharedCount {
 public:
  // The sweep must outlive it.
  explicit SharedCount(const search::Sweep& sweep) : sweep_(sweep) {}

  // Counts one rank's settings, into bytes for the others.
  std::string count(const runner::Seat& seat);
  // From every rank's bytes, in order.
  search::Space join(const std::vector<std::string>& shares);

 private:
  const Rule* rule_named(std::string_view name, std::int64_t example);

  const search::Sweep& sweep_;
  search::Census met_;  // has the rules that this process has seen broken
};

}  // namespace ranksweep::sweep
