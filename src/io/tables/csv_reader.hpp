// Streams the rows of a CSV file of any size, as people and spreadsheets save them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tables/csv_layout.hpp"
#include "io/tables/csv_record.hpp"
#include "io/tables/text_source.hpp"

namespace ranksweep::tables {

class CsvReader {
 public:
  explicit CsvReader(TextSource source, DecimalMark mark = DecimalMark::unknown);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  const std::string& name() const { return source_.name(); }
  const CsvLayout& layout() const { return layout_; }

  // Moves to the next row of data. Throws InputError for a row with too many cells, or a quote that never closes.
  bool next();
  // One for each column. The views last until `next`.
  const std::vector<std::string_view>& cells() const { return record_.cells; }
  std::size_t line() const { return line_; }

  // What was left out or repaired so far, for the user.
  std::vector<std::string> notes() const;

 private:
  // How often something happened, and where first.
  struct Tally {
    std::size_t count = 0, first_line = 0;
    void add(std::size_t line) { first_line = count++ == 0 ? line : first_line; }
  };
  bool take_record();
  void look_at_block();
  bool keeps_odd_record();

  TextSource source_;
  CsvLayout layout_;
  CsvRecord record_;
  std::string_view rest_;
  bool has_quotes_ = false;
  std::size_t line_ = 0, next_line_ = 1;
  Tally short_rows_, repeated_headers_, torn_, totals_;
};

// A number, alone or before the unit that its column's key ends in.
std::optional<double> number_in_column(std::string_view cell, const CsvColumn& column);

}  // namespace ranksweep::tables
