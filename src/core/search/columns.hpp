// The result columns, which files, JSON, CSV and tables all share. They are declared once, in column_list.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/search/space.hpp"

namespace ranksweep::search {

enum class ResultType : std::uint8_t {
  flag,      // one byte, 0 or 1
  category,  // one byte, an index into `names`
  text,      // int32, an index into `names`, which are users' own words
  int32,
  int64,
  real,  // double; NaN where the figure is unknown
};

constexpr std::size_t bytes_of(ResultType type) {
  if (type == ResultType::flag || type == ResultType::category) return 1;
  return type == ResultType::text || type == ResultType::int32 ? 4 : 8;
}

struct ResultColumn {
  std::string name;
  ResultType type = ResultType::real;
  std::string unit;  // empty for counts and names
  std::string meaning;
  std::vector<std::string> names;
};

std::vector<ResultColumn> result_columns(const Sweep& sweep);

struct ResultValues {
  const std::byte* data = nullptr;
  bool constant = false;  // every row has the same value, and `data` holds only that one

  // The value, or its index into the column's names.
  double number(ResultType type, std::size_t row) const;
};

// Evaluates points into columns. Each thread needs its own, and should keep it: it caches what points share.
class RowEvaluator {
 public:
  explicit RowEvaluator(const Space& space, double headroom = 0);
  RowEvaluator(const RowEvaluator&) = delete;
  RowEvaluator& operator=(const RowEvaluator&) = delete;
  ~RowEvaluator();

  // Each returns one entry for each of `result_columns`, valid until the next call.
  std::span<const ResultValues> evaluate(std::int64_t first, std::size_t count);
  std::span<const ResultValues> evaluate(std::span<const std::int64_t> numbers);

 private:
  class Rows;
  std::unique_ptr<Rows> rows_;
};

}  // namespace ranksweep::search
