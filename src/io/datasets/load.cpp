#include "io/datasets/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/datasets/dataset_names.hpp"
#include "io/datasets/grouping.hpp"
#include "io/datasets/read_datasets.hpp"
#include "io/datasets/time_unit.hpp"
#include "io/store/shard_names.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

void note_mixed_columns(const std::vector<Dataset>& datasets, Notes& notes) {
  const Dataset& first = datasets.front();
  for (const Dataset& dataset : datasets) {
    if (tables::same_column(dataset.column, first.column) ||
        (tables::seconds_in(first.unit) && dataset.unit == first.unit))
      continue;
    notes.push_back(fmt::format("{} gives {} but {} gives {}, which may not compare; --column chooses one for all",
                                first.path, first.column, dataset.path, dataset.column));
    return;
  }
}

}  // namespace

SourceOptions source_options(const InputOptions& options) {
  const tables::DecimalMark chosen =
      options.decimal == "comma" ? tables::DecimalMark::comma : tables::DecimalMark::point;
  return {options.decimal == "auto" ? tables::DecimalMark::unknown : chosen, options.column,
          comma_separated(options.group_by), options.table, options.trace};
}

std::vector<Dataset> load_datasets(const std::vector<InputFile>& files, const InputOptions& options, Notes& notes) {
  std::vector<Dataset> datasets;
  std::set<std::string> taken;
  std::string time_unit;
  std::string first_refusal;
  bool picks_apply = options.table == "results" && !options.trace;
  for (const InputFile& file : files) {
    try {
      if (file.found && is_result_file(file.path) && store::ResultFile(file.path).attribute(store::kShardAttribute))
        throw NothingToRead(file.path + ": it is a shard, which counts through the file that names it");
      const std::unique_ptr<Source> source = open_source(file.path, source_options(options));
      settle_time_unit(*source, options);
      for (Dataset& dataset : read_datasets(*source, file, options, time_unit)) {
        const bool by_group = files.size() == 1 && !file.named;
        const std::string grouped = by_group ? dataset.name : file.name + "/" + dataset.name;
        dataset.name = claim_name(dataset.group.empty() ? file.name : grouped, taken);
        if (time_unit.empty() && tables::seconds_in(dataset.unit)) time_unit = dataset.unit;
        datasets.push_back(std::move(dataset));
      }
      picks_apply = picks_apply || source->kind == SourceKind::trace;
      notes.insert(notes.end(), source->notes.begin(), source->notes.end());
    } catch (const NothingToRead& error) {
      if (!file.found) throw;
      if (first_refusal.empty()) first_refusal = error.what();
      notes.push_back(fmt::format("skipped {}", error.what()));
    }
  }
  if (datasets.empty()) throw text::InputError(first_refusal);
  if ((options.trace || !options.table.empty()) && !picks_apply)
    notes.emplace_back("--trace and --table apply only to a trace's events, and no input has any");
  keep_named(datasets, options.datasets);
  note_mixed_columns(datasets, notes);
  return datasets;
}

std::vector<Dataset> load_datasets(const std::vector<std::string>& inputs, const InputOptions& options, Notes& notes) {
  return load_datasets(find_input_files(inputs, options, notes), options, notes);
}

}  // namespace ranksweep::datasets
