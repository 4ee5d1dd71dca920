#include "analysis/reports/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/column_profile.hpp"
#include "analysis/reports/result_summary.hpp"
#include "analysis/reports/wording.hpp"
#include "core/base/enum_names.hpp"
#include "io/datasets/read_datasets.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

void add_files(const std::vector<datasets::InputFile>& files, const datasets::InputOptions& options, Report& report,
               datasets::Notes& notes) {
  format::Table listing{
      {{"name", "name"}, {"kind", "kind"}, {"rows", "rows", format::Style::commas}, {"columns", "columns"}, {"path"}}};
  format::Value::Array objects;
  for (const datasets::InputFile& file : files) {
    try {
      datasets::SourceOptions opening = datasets::source_options(options);
      if (opening.table.empty()) opening.table = "results";
      const std::unique_ptr<datasets::Source> source = datasets::open_source(file.path, opening);
      const SourceProfile profile = profile_source(*source, "");
      notes.insert(notes.end(), source->notes.begin(), source->notes.end());
      std::vector<std::string> names;
      names.reserve(profile.columns.size());
      for (const ColumnProfile& column : profile.columns) names.push_back(column.field.name);
      const std::string_view kind =
          datasets::is_result_file(file.path) ? name_of(store::ResultFile(file.path).kind()) : name_of(source->kind);
      listing.rows.push_back({file.name, kind, profile.rows, name_list(names), file.path});
      objects.emplace_back(format::Value::Object{{"name", file.name},
                                                 {"path", file.path},
                                                 {"kind", kind},
                                                 {"rows", profile.rows},
                                                 {"columns", columns_json(profile)}});
      format::Table columns = columns_table(profile);
      if (files.size() == 1) {
        report.verdict.push_back(fmt::format("{}: {}, with {} and {}.", file.path, kind,
                                             text::counted(profile.rows, "row"),
                                             text::counted(names.size(), "column")));
        report.sections.push_back({"Columns", headed_columns(columns)});
      }
      columns.columns.insert(columns.columns.begin(), {"file"});
      report.csv.columns = columns.columns;
      for (std::vector<format::Value>& row : columns.rows) {
        row.insert(row.begin(), file.name);
        report.csv.rows.push_back(std::move(row));
      }
    } catch (const datasets::NothingToRead& error) {
      if (!file.found) throw;
      notes.push_back(fmt::format("skipped {}", error.what()));
    }
  }
  if (objects.empty()) throw text::InputError("none of the files holds a table: " + notes.back());
  if (files.size() > 1) report.sections.push_back({"Files", headed_columns(listing)});
  report.json.emplace_back("files", objects);
}

void add_datasets(const std::vector<datasets::Dataset>& datasets, RowLimit top, Report& report) {
  const bool has_models =
      std::ranges::any_of(datasets, [](const datasets::Dataset& dataset) { return !dataset.model.empty(); });
  format::Table table{{{"name", name_heading(datasets)},
                       {"column", "column"},
                       {"count", "values", format::Style::commas},
                       {"missing", "missing", format::Style::commas},
                       {"model", has_models ? "model" : ""}}};
  std::vector<double> sizes;
  for (const datasets::Dataset& dataset : datasets) {
    table.rows.push_back({dataset.name, dataset.column, dataset.values.size(), dataset.missing,
                          dataset.model.empty() ? format::Value() : format::Value(dataset.model)});
    sizes.push_back(static_cast<double>(dataset.values.size()));
  }
  report.sections.push_back(worst_rows("Datasets", headed_columns(table), sizes, top, "that are largest"));
  report.json.emplace_back("datasets", datasets_json(table, datasets));
}

}  // namespace

Report summary_report(const std::vector<std::string>& inputs, const datasets::InputOptions& options, RowLimit top,
                      datasets::Notes& notes) {
  const std::vector<datasets::InputFile> files = datasets::find_input_files(inputs, options, notes);
  const bool names_datasets = !options.column.empty() || !options.group_by.empty() || !options.datasets.empty();
  if (files.size() == 1 && datasets::is_result_file(files[0].path) && !names_datasets && options.table.empty()) {
    return result_file_summary(store::ResultFile(files[0].path), options, top);
  }
  Report report{"Summary"};
  add_files(files, options, report, notes);
  datasets::Notes more;
  try {
    add_datasets(datasets::load_datasets(files, options, more), top, report);
  } catch (const text::InputError& error) {
    // The columns are worth listing most when none of them is the obvious one.
    if (names_datasets || !options.where.empty()) throw;
    more.emplace_back(error.what());
    report.json.emplace_back("datasets", format::Value::Array());
  }
  for (const std::string& note : more) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  }
  return report;
}

}  // namespace ranksweep::reports
