// Splits one record of delimited text into its cells.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ranksweep::tables {

// A record keeps at most one cell more than this, which shows that it is too wide.
inline constexpr std::size_t kMostColumns = 10'000;

struct CsvRecord {
  std::vector<std::string_view> cells;  // without quotes or outer blanks; views of the text or of `unquoted`
  std::size_t lines = 1;                // more when a quoted cell holds line ends
  bool ended = true;                    // by a line end, not by the end of the text
  std::string unquoted;

  // Takes the first record off `text`. Returns false, and leaves `text` as it is, when a quote is still open at its
  // end. A separator of '\n' makes each line one cell.
  bool take(std::string_view& text, char separator);
  // The same, faster, for part of a TextSource's block that holds no quote.
  void take_unquoted(std::string_view& text, char separator);
};

}  // namespace ranksweep::tables
