// /results as CSV, spelt as `--format csv` spells it.
#include <algorithm>
#include <cmath>

#include "analysis/export/writers.hpp"
#include "io/format/table.hpp"

namespace ranksweep::exports {
namespace {

class CsvColumn {
 public:
  explicit CsvColumn(store::ColumnReader reader) : reader_(std::move(reader)) {
    for (const std::string& category : reader_.info().categories) words_.push_back(format::csv_field(category));
    if (reader_.info().type == ColumnType::boolean) words_ = {format::csv_field(false), format::csv_field(true)};
  }

  void load(std::int64_t first, std::size_t rows) {
    if (is_real(reader_.info().type)) {
      reals_.resize(rows);
      reader_.read(first, reals_);
    } else {
      integers_.resize(rows);
      reader_.read(first, integers_);
    }
  }

  void write(std::size_t row, TextOut& out) const {
    if (!words_.empty()) {
      out.write(words_[integers_[row]]);
    } else if (reals_.empty()) {
      out.write(integers_[row]);
    } else if (std::isfinite(reals_[row])) {
      out.write(reals_[row]);
    }
  }

 private:
  store::ColumnReader reader_;
  std::vector<std::string> words_;
  std::vector<double> reals_;
  std::vector<std::int64_t> integers_;
};

}  // namespace

std::int64_t write_results_csv(const store::ResultFile& file, const std::string& where, const NumberList& rows,
                               TextOut& out) {
  const store::StoredTable table = file.table("/results");
  std::vector<CsvColumn> columns;
  for (const Column& column : table.columns()) {
    out.write(columns.empty() ? "" : ",", format::csv_field(column.name));
    columns.emplace_back(table.column(column.name));
  }
  out.write("\n");
  std::int64_t records = 0;
  scan_results(file, where, [&](std::int64_t first, std::span<const std::uint8_t> kept) {
    if (std::ranges::count(kept, 1) == 0) return;
    for (CsvColumn& column : columns) column.load(first, kept.size());
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (kept[row] == 0 || !rows.has(first + static_cast<std::int64_t>(row))) continue;
      for (const CsvColumn& column : columns) {
        column.write(row, out);
        out.write(&column == &columns.back() ? "\n" : ",");
      }
      ++records;
    }
  });
  return records;
}

}  // namespace ranksweep::exports
