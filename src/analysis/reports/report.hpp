// What an analysis has to say, apart from how it is printed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/datasets/dataset.hpp"
#include "io/format/table.hpp"

namespace ranksweep::reports {

// Every text is plain, and may hold users' words.
struct ReportSection {
  std::string title;  // may be empty
  format::Table table;
  std::string remark;  // a sentence below the table, or empty
};

struct Report {
  std::string title;
  std::vector<std::string> verdict;  // sentences in plain words, which come first
  std::vector<ReportSection> sections;
  datasets::Notes notes;  // warnings that the analysis itself raises
  format::Value::Object json;
  format::Table csv;
};

// How many rows a table for people lists: by default all of up to 40, and else the 20 worst. 0 lists all.
using RowLimit = std::optional<std::int64_t>;

std::string render_report(const Report& report, format::Format format);

// Prints `notes` and the report's own as warnings, then the report. In JSON they are also under "warnings".
void print_report(Report report, const datasets::Notes& notes, format::Format format);

}  // namespace ranksweep::reports
