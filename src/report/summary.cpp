#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/enum_names.hpp"
#include "data/read_datasets.hpp"
#include "report/column_profile.hpp"
#include "report/result_summary.hpp"
#include "report/wording.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

void add_files(const std::vector<InputFile>& files, const InputOptions& options, Report& report, Notes& notes) {
  Table listing{
      {{"name", "name"}, {"kind", "kind"}, {"rows", "rows", Style::commas}, {"columns", "columns"}, {"path"}}};
  Value::Array objects;
  for (const InputFile& file : files) {
    try {
      SourceOptions opening = source_options(options);
      if (opening.table.empty()) opening.table = "results";
      const std::unique_ptr<Source> source = open_source(file.path, opening);
      const SourceProfile profile = profile_source(*source, "");
      notes.insert(notes.end(), source->notes.begin(), source->notes.end());
      std::vector<std::string> names;
      names.reserve(profile.columns.size());
      for (const ColumnProfile& column : profile.columns) names.push_back(column.field.name);
      const std::string_view kind =
          is_result_file(file.path) ? name_of(ResultFile(file.path).kind()) : name_of(source->kind);
      listing.rows.push_back({file.name, kind, profile.rows, name_list(names), file.path});
      objects.emplace_back(Value::Object{{"name", file.name},
                                         {"path", file.path},
                                         {"kind", kind},
                                         {"rows", profile.rows},
                                         {"columns", columns_json(profile)}});
      Table columns = columns_table(profile);
      if (files.size() == 1) {
        report.verdict.push_back(fmt::format("{}: {}, with {} and {}.", file.path, kind, count_of(profile.rows, "row"),
                                             count_of(names.size(), "column")));
        report.sections.push_back({"Columns", headed_columns(columns)});
      }
      columns.columns.insert(columns.columns.begin(), {"file"});
      report.csv.columns = columns.columns;
      for (std::vector<Value>& row : columns.rows) {
        row.insert(row.begin(), file.name);
        report.csv.rows.push_back(std::move(row));
      }
    } catch (const NothingToRead& error) {
      if (!file.found) throw;
      notes.push_back(fmt::format("skipped {}", error.what()));
    }
  }
  if (objects.empty()) throw InputError("none of the files holds a table: " + notes.back());
  if (files.size() > 1) report.sections.push_back({"Files", headed_columns(listing)});
  report.json.emplace_back("files", objects);
}

void add_datasets(const std::vector<Dataset>& datasets, RowLimit top, Report& report) {
  const bool has_models = std::ranges::any_of(datasets, [](const Dataset& dataset) { return !dataset.model.empty(); });
  Table table{{{"name", name_heading(datasets)},
               {"column", "column"},
               {"count", "values", Style::commas},
               {"missing", "missing", Style::commas},
               {"model", has_models ? "model" : ""}}};
  std::vector<double> sizes;
  for (const Dataset& dataset : datasets) {
    table.rows.push_back({dataset.name, dataset.column, dataset.values.size(), dataset.missing,
                          dataset.model.empty() ? Value() : Value(dataset.model)});
    sizes.push_back(static_cast<double>(dataset.values.size()));
  }
  report.sections.push_back(worst_rows("Datasets", headed_columns(table), sizes, top, "that are largest"));
  report.json.emplace_back("datasets", datasets_json(table, datasets));
}

}  // namespace

Report summary_report(const std::vector<std::string>& inputs, const InputOptions& options, RowLimit top, Notes& notes) {
  const std::vector<InputFile> files = find_input_files(inputs, options, notes);
  const bool names_datasets = !options.column.empty() || !options.group_by.empty() || !options.datasets.empty();
  if (files.size() == 1 && is_result_file(files[0].path) && !names_datasets && options.table.empty()) {
    return result_file_summary(ResultFile(files[0].path), options, top);
  }
  Report report{"Summary"};
  add_files(files, options, report, notes);
  Notes more;
  try {
    add_datasets(load_datasets(files, options, more), top, report);
  } catch (const InputError& error) {
    // The columns are worth listing most when none of them is the obvious one.
    if (names_datasets || !options.where.empty()) throw;
    more.emplace_back(error.what());
    report.json.emplace_back("datasets", Value::Array());
  }
  for (const std::string& note : more) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  }
  return report;
}

}  // namespace ranksweep
