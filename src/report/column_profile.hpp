// What each column of a file holds, from one pass over it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/source.hpp"
#include "output/table.hpp"

namespace ranksweep {

inline constexpr std::size_t kMostCountedValues = 64;

struct ColumnProfile {
  Field field;
  std::int64_t missing = 0;
  double min = kUnknown, max = kUnknown;
  // Each value with its count of rows, in order; empty when there are more than kMostCountedValues.
  std::vector<std::pair<Value, std::int64_t>> values;

  // "2, 4, 8", or "0.5 to 12" when there are many.
  std::string values_text() const;
};

struct SourceProfile {
  std::int64_t rows = 0;  // that pass `where`
  std::vector<ColumnProfile> columns;

  const ColumnProfile* find(std::string_view name) const;
};

SourceProfile profile_source(Source& source, const std::string& where);

// name, kind, unit, missing, min, max and values.
Table columns_table(const SourceProfile& profile);
Value::Array columns_json(const SourceProfile& profile);

}  // namespace ranksweep
