// What the text of one cell or one column name means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranksweep::tables {

// Settles "1,234" and "1.234". Every other spelling of a number means one thing only.
enum class DecimalMark { unknown, point, comma };

// Lower case, with underscores between the words: "Latency (ms)" gives "latency_ms".
std::string column_key(std::string_view name);

// Whether two names differ only in letter case and in what stands between their words.
bool same_column(std::string_view left, std::string_view right);

// The unit that a column's key ends in, such as "ms" or "bytes"; empty when there is none.
std::string unit_of_key(std::string_view key);

// Seconds in one `unit`; empty when it is no unit of time.
std::optional<double> seconds_in(std::string_view unit);

// An empty cell, or a way to write one: NA, NaN, null, an infinity, a spreadsheet's #DIV/0!.
bool is_missing(std::string_view cell);

// true/false, yes/no or on/off, in any letter case.
std::optional<bool> parse_flag(std::string_view cell);

// A finite number, with or without separators of thousands. With an unknown mark, "1.234" has a decimal point and
// "1,234" is refused.
std::optional<double> parse_number(std::string_view cell, DecimalMark mark = DecimalMark::unknown);

// The same, or with a suffix: 40%, 8k, 70B.
std::optional<double> parse_count(std::string_view text);

// The mark that this cell proves its file to use, if it proves one.
DecimalMark mark_shown_by(std::string_view cell);

// Why `parse_number` refused the cell, as the end of a message.
std::string why_not_a_number(std::string_view cell);

// Users' text in quotes for a message, cut short when it is long.
std::string quoted_excerpt(std::string_view text);

}  // namespace ranksweep::tables
