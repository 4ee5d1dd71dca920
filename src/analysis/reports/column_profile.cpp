#include "analysis/reports/column_profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/reports/wording.hpp"
#include "io/tables/where.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

struct ColumnTally {
  std::int64_t missing = 0;
  double least = INFINITY, most = -INFINITY;
  std::map<std::pair<bool, double>, std::int64_t> counts;  // by whether it is a word, and its number
  bool too_many = false;

  // A sweep's axes change seldom, so equal neighbours are counted together.
  void take(const tables::Cell* cells, std::size_t rows) {
    for (std::size_t first = 0, end = 0; first < rows; first = end) {
      const tables::Cell cell = cells[end++];
      while (!too_many && end < rows && std::bit_cast<std::uint64_t>(cells[end]) == std::bit_cast<std::uint64_t>(cell))
        ++end;
      least = cell < least ? cell : least;
      most = cell > most ? cell : most;
      if (std::isnan(cell) && !tables::is_word(cell)) {
        missing += static_cast<std::int64_t>(end - first);
      } else if (!too_many) {
        counts[{tables::is_word(cell), tables::is_word(cell) ? tables::word_number(cell) : cell}] +=
            static_cast<std::int64_t>(end - first);
        too_many = counts.size() > kMostCountedValues;
      }
    }
  }
};

ColumnProfile profile_of(const tables::Field& field, const ColumnTally& tally, const tables::Words& words) {
  ColumnProfile profile{field, tally.missing};
  if (tally.least <= tally.most && field.kind == tables::CellKind::number) {
    profile.min = tally.least;
    profile.max = tally.most;
  }
  if (tally.too_many) return profile;
  for (const auto& [key, count] : tally.counts) {
    const auto [word, number] = key;
    const format::Value plain =
        field.kind == tables::CellKind::flag ? format::Value(number != 0) : whole_or_real(number);
    profile.values.emplace_back(word ? words.text(tables::word_cell(static_cast<std::uint32_t>(number))) : plain,
                                count);
  }
  return profile;
}

const char* kind_name(tables::CellKind kind) {
  return kind == tables::CellKind::number ? "number" : (kind == tables::CellKind::flag ? "flag" : "text");
}

}  // namespace

std::string ColumnProfile::values_text() const {
  constexpr std::size_t kMostListed = 8;
  constexpr std::size_t kLongestText = 80;
  const auto spelt = [&](const format::Value& value) {
    return format::display(value, max >= 1e7 && min >= 0 ? format::Style::count : format::Style::plain);
  };
  const bool few = !values.empty() && values.size() <= kMostListed;
  if (!few && !std::isnan(min)) return spelt(whole_or_real(min)) + " to " + spelt(whole_or_real(max));
  if (values.empty()) return field.kind == tables::CellKind::text ? "many" : "none";
  std::string text = spelt(values[0].first);
  std::size_t listed = 1;
  for (; listed < std::min(values.size(), kMostListed) && text.size() < kLongestText; ++listed) {
    text += ", " + spelt(values[listed].first);
  }
  return listed == values.size() ? text : fmt::format("{} and {} more", text, values.size() - listed);
}

const ColumnProfile* SourceProfile::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(columns, [&](const ColumnProfile& column) { return column.field.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

SourceProfile profile_source(datasets::Source& source, const std::string& where) {
  source.find_later_fields();
  const std::vector<tables::Field> fields = source.fields;
  const tables::Where filter(where, fields);
  std::vector<ColumnTally> tallies(fields.size());
  SourceProfile profile;
  source.scan(std::vector(fields.size(), datasets::Use::any), [&](tables::Batch& batch) {
    const std::vector<std::uint8_t> kept = filter.select(batch, source.words);
    const std::size_t rows = std::ranges::count(kept, 1);
    profile.rows += static_cast<std::int64_t>(rows);
    for (std::size_t field = 0; field < fields.size(); ++field) {
      std::vector<tables::Cell>& cells = batch.columns[field];
      for (std::size_t row = 0, to = 0; rows < batch.rows && row < batch.rows; to += kept[row++])
        cells[to] = cells[row];
      tallies[field].take(cells.data(), rows);
    }
  });
  for (std::size_t field = 0; field < fields.size(); ++field) {
    profile.columns.push_back(profile_of(fields[field], tallies[field], source.words));
  }
  return profile;
}

format::Table columns_table(const SourceProfile& profile) {
  format::Table table{{{"name", "column"},
                       {"kind", "kind"},
                       {"unit", "unit"},
                       {"missing", "missing", format::Style::commas},
                       {"min"},
                       {"max"},
                       {"values", "values"}}};
  for (const ColumnProfile& column : profile.columns) {
    table.rows.push_back({column.field.name, kind_name(column.field.kind), column.field.unit, column.missing,
                          whole_or_real(column.min), whole_or_real(column.max), column.values_text()});
  }
  return table;
}

format::Value::Array columns_json(const SourceProfile& profile) {
  format::Value::Array objects = std::get<format::Value::Array>(format::to_value(columns_table(profile)).data);
  for (std::size_t index = 0; index < objects.size(); ++index) {
    format::Value::Array values;
    for (const auto& [value, count] : profile.columns[index].values) values.push_back(value);
    std::get<format::Value::Object>(objects[index].data).back().second =
        values.empty() ? format::Value() : format::Value(values);
  }
  return objects;
}

}  // namespace ranksweep::reports
