// The traces, ranks, steps and result rows that an export covers.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/export/export.hpp"
#include "io/store/stored_trace.hpp"

namespace ranksweep::exports {

// A list such as "0-7,12" or "4-". An empty one has every number.
class NumberList {
 public:
  // Throws InputError, naming `flag`, when the text is not such a list.
  NumberList(std::string flag, std::string text);

  bool has(std::int64_t number) const;
  // The `available` numbers, which ascend, that the list has. Throws InputError when there are none, and warns of a
  // part of the list that selects nothing. `holder` is "trace 0 holds the ranks".
  std::vector<int> choose(const std::vector<int>& available, const std::string& holder) const;

 private:
  std::string flag_;
  std::string text_;
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;  // both ends included
};

// One trace, and what is wanted of it.
struct TraceChoice {
  store::StoredTrace& trace;
  std::vector<int> ranks;  // ascending, and all written
  std::vector<int> steps;
  bool flows = false;
  bool waits = false;
  Ends by = Ends::rank;
  double link_rate = 0;  // inside a link domain, in bytes a nanosecond
  int rails = 1;         // leaves that a node is cabled to
};

// Goes through /results in order. For each batch of rows from `first` on, `kept` is 1 where `where` holds.
void scan_results(const store::ResultFile& file, const std::string& where,
                  const std::function<void(std::int64_t first, std::span<const std::uint8_t> kept)>& visit);

}  // namespace ranksweep::exports
