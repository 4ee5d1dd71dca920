// Rows and columns, written in any of the four output formats.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "io/format/value.hpp"

namespace ranksweep::format {

enum class Format { table, json, csv, markdown };
constexpr std::array<std::string_view, 4> names_of(Format /*tag*/) { return {"table", "json", "csv", "markdown"}; }

// How a number is rounded for people. JSON and CSV always carry it whole.
enum class Style { plain, percent, signed_percent, seconds, bytes, count, commas, one_decimal, two_decimals };

struct TableColumn {
  std::string key;      // in JSON and CSV
  std::string heading;  // for people; the key when empty
  Style style = Style::plain;
};

struct Table {
  std::vector<TableColumn> columns;
  std::vector<std::vector<Value>> rows;
};

// An array with one object a row.
Value to_value(const Table& table);
std::string render(const Table& table, Format format);

// One cell as a person reads it.
std::string display(const Value& value, Style style = Style::plain);
// One CSV field. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(const Value& value);
// Text that Markdown shows as it is, also inside a table.
std::string markdown_text(std::string_view text);
// A bar of up to `width` characters for a share between 0 and 1.
std::string bar(double share, int width);

// Writes to standard output, and throws when that fails.
void print(std::string_view text);

}  // namespace ranksweep::format
