// What each column of a file holds, from one pass over it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/datasets/source.hpp"
#include "io/format/table.hpp"

namespace ranksweep::reports {

inline constexpr std::size_t kMostCountedValues = 64;

struct ColumnProfile {
  tables::Field field;
  std::int64_t missing = 0;
  double min = kUnknown, max = kUnknown;
  // Each value with its count of rows, in order; empty when there are more than kMostCountedValues.
  std::vector<std::pair<format::Value, std::int64_t>> values;

  // "2, 4, 8", or "0.5 to 12" when there are many.
  std::string values_text() const;
};

struct SourceProfile {
  std::int64_t rows = 0;  // that pass `where`
  std::vector<ColumnProfile> columns;

  const ColumnProfile* find(std::string_view name) const;
};

SourceProfile profile_source(datasets::Source& source, const std::string& where);

// name, kind, unit, missing, min, max and values.
format::Table columns_table(const SourceProfile& profile);
format::Value::Array columns_json(const SourceProfile& profile);

}  // namespace ranksweep::reports
