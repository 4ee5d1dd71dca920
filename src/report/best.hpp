// The `best` command: the top points of a sweep file, or its Pareto front. Both stream the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "output/table.hpp"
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

// Rows of /results, best first, with ties going to the lower row. Throws InputError, with the cause, when none is left.
std::vector<std::int64_t> best_rows(const ResultFile& file, const BestQuery& query);

// The columns for `pareto` when the user names none: time against cost where there are prices, else against GPUs where
// those vary, else against memory.
std::string default_pareto(const ResultFile& file);

// Every column of those rows, or only `columns`.
Table stored_rows(const StoredTable& table, const std::vector<std::int64_t>& rows,
                  const std::vector<std::string>& columns = {});

// The same rows for people: the figures that matter, those that `query` names, and the axes in which the rows differ.
Table best_table(const Table& points, const BestQuery& query);

}  // namespace ranksweep
