// The `best` command: the top points of a sweep file, or its Pareto front. Both stream the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/report.hpp"
#include "store/reader.hpp"

namespace ranksweep {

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
};

struct Objective {
  std::string column;
  bool greatest = true;
};

// Those of `pareto`, or else of `by`.
std::vector<Objective> objectives_of(const StoredTable& results, const BestQuery& query);

inline constexpr std::int64_t kMostBestRows = 100'000;

// Rows of /results, best first, with ties going to the lower row. Throws InputError, with the cause, when none is left.
std::vector<std::int64_t> best_rows(const ResultFile& file, const BestQuery& query, Notes* notes = nullptr);

// The columns for `pareto` when the user names none: time against cost where there are prices, else against GPUs where
// those vary, else against memory.
std::string default_pareto(const ResultFile& file);

// Every column of those rows, or only `columns`.
Table stored_rows(const StoredTable& table, const std::vector<std::int64_t>& rows,
                  const std::vector<std::string>& columns = {});

// The same rows for people: the figures that matter, those that `query` names, and the axes in which the rows differ.
Table best_table(const Table& points, const BestQuery& query);

// A sentence with the main settings that `best_table` leaves out since the rows share them; empty when there are none.
std::string common_settings(const Table& points);

// Its `csv` has every column. The command prints that as JSON too, so that `json` is empty.
Report best_report(const ResultFile& file, const BestQuery& query);

// Each row's launch arguments, under a comment that says which point it is.
std::string best_megatron_arguments(const ResultFile& file, const std::vector<std::int64_t>& rows);

}  // namespace ranksweep
