// The top points of a result file, or its Pareto front. Both stream the file.
#pragma once

#include "io/datasets/dataset.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::datasets {

struct BestQuery {
  std::int64_t top = 10;  // 0: no limit
  // A column, or several with commas to break ties. Times, memory and cost are least first and rates greatest first;
  // COLUMN:min and COLUMN:max say which.
  std::string by = "tokens_per_s";
  std::string where;
  std::vector<std::string> group_by;  // the best of each group
  // Two or more columns, spelt as in `by`. When set, the result is the points that no other beats in all of them, in
  // the order of the first.
  std::string pareto;
  bool include_unfit = false;
  double headroom = 0;  // the share of usable memory that a point must leave free
};

struct Objective {
  std::string column;
  bool greatest = true;
};

// Those of `pareto`, or else of `by`.
std::vector<Objective> objectives_of(const store::StoredTable& results, const BestQuery& query);

inline constexpr std::int64_t kMostBestRows = 100'000;

// Rows of /results, best first, with ties going to the lower row. Throws InputError, with the cause, when none is left.
std::vector<std::int64_t> best_rows(const store::ResultFile& file, const BestQuery& query, Notes* notes = nullptr);

// N of `keep: {best: N}`; 0 for a file that holds every point.
std::int64_t kept_best(const store::ResultFile& file);

// The columns for `pareto` when the user names none: time against cost where there are prices, else against GPUs where
// those vary, else against memory.
std::string default_pareto(const store::ResultFile& file);

}  // namespace ranksweep::datasets
