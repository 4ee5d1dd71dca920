#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/datasets/source.hpp"
#include "io/tables/csv_reader.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

class CsvSource final : public Source {
 public:
  CsvSource(tables::TextSource text, const SourceOptions& options)
      : Source(text.name(), SourceKind::csv),
        reader_(std::move(text), options.mark),
        columns_(reader_.layout().columns) {
    has_header = reader_.layout().has_header;
    if (!has_header) name_by_position(options.column);
    if (columns_.size() == 1 && columns_[0].numbers == 0 && columns_[0].texts > 0) {
      hint = ". Each line is one cell, since no commas, semicolons, tabs or bars divide them";
    }
    for (const tables::CsvColumn& column : columns_) {
      const bool numeric = column.numbers > 0 && column.numbers >= column.texts;
      fields.push_back(
          {column.key, numeric ? tables::CellKind::number : tables::CellKind::text, tables::unit_of_key(column.key)});
    }
  }

  void scan(const std::vector<Use>& uses, const Visit& visit) override {
    std::vector<std::size_t> used;
    tables::Batch batch{0, std::vector<std::vector<tables::Cell>>(fields.size())};
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (uses[field] == Use::none) continue;
      used.push_back(field);
      batch.columns[field].resize(kBatchRows);
    }
    while (reader_.next()) {
      for (const std::size_t field : used) batch.columns[field][batch.rows] = cell_in(field, uses[field]);
      if (++batch.rows < kBatchRows) continue;
      visit(batch);
      batch.rows = 0;
    }
    visit(batch);
    for (std::string& note : reader_.notes()) notes.push_back(std::move(note));
  }

 private:
  // Latency files are often one bare column. Among several, the only one with fractions is the measurement.
  void name_by_position(const std::string& asked) {
    if (columns_.size() == 1) {
      const std::string stem = tables::column_key(name.substr(name.rfind('/') + 1)) + "_";
      std::string unit;
      for (const char* candidate : {"s", "ns", "us", "ms"}) {
        if (stem.find(fmt::format("_{}_", candidate)) != std::string::npos) unit = candidate;
      }
      const bool renamed = !asked.empty() && asked != "throughput" && asked != "tokens_per_s";
      columns_[0].key = renamed ? tables::column_key(asked) : "latency_" + (unit.empty() ? "ms" : unit);
      if (unit.empty() && !renamed) {
        notes.push_back(name + ": there is no header, so the values are read as latency_ms; --column names them");
      }
      return;
    }
    const auto has_fractions = [](const tables::CsvColumn& column) { return column.fractions > 0; };
    if (std::ranges::count_if(columns_, has_fractions) == 1) {
      usual_column = std::ranges::find_if(columns_, has_fractions)->key;
    }
    notes.push_back(
        fmt::format("{}: there is no header, so the columns are column_1 to column_{}", name, columns_.size()));
    hint = ". The file has no header";
    if (columns_.size() == 2 && reader_.layout().separator == ',') {
      hint += "; if it is one column with decimal commas, pass --decimal comma";
    }
  }

  tables::Cell cell_in(std::size_t field, Use use) {
    constexpr std::size_t kExactDigits = 15;
    const std::string_view text = reader_.cells()[field];
    if (text.empty()) return kUnknown;
    if (use == Use::label && text.size() > kExactDigits && text.find_first_not_of("0123456789") == text.npos) {
      return words.cell(text);
    }
    if (columns_[field].mark != tables::DecimalMark::comma) {
      double number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error == std::errc() && end == text.data() + text.size()) return std::isfinite(number) ? number : kUnknown;
    }
    if (use != Use::number) {
      if (const auto known = words.find(text)) return *known;
    }
    if (const auto number = tables::number_in_column(text, columns_[field])) return *number;
    return cell_of_text(*this, field, use, text, reader_.line());
  }

  tables::CsvReader reader_;
  std::vector<tables::CsvColumn> columns_;
};

}  // namespace

std::unique_ptr<Source> open_csv_source(tables::TextSource text, const SourceOptions& options) {
  return std::make_unique<CsvSource>(std::move(text), options);
}

}  // namespace ranksweep::datasets
