#include "io/datasets/read_datasets.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "io/datasets/grouping.hpp"
#include "io/datasets/read_plan.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

std::string folded(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())),
      [](void* text) { std::free(text); });
  return result ? reinterpret_cast<const char*>(result.get()) : name;
}

// A dataset while its rows arrive.
struct GrowingDataset {
  Dataset dataset;
  std::int64_t rows = 0;
  double last_value = -INFINITY;
  bool ascending = true;
  double busy_s = 0, tokens = 0;
};

class DatasetReader {
 public:
  DatasetReader(Source& source, const InputFile& file, const InputOptions& options, const std::string& time_unit)
      : source_(source), file_(file), options_(options), plan_(source, file, options), grouping_(plan_.groups) {
    column_ = plan_.fields[plan_.value];
    if (tables::seconds_in(column_.unit) && !time_unit.empty() && time_unit != column_.unit) {
      scale_ = *tables::seconds_in(column_.unit) / *tables::seconds_in(time_unit);
      source.notes.push_back(
          fmt::format("{}: {} is converted to {}, as in the first input", source.name, column_.name, time_unit));
      column_.unit = time_unit;
    }
  }

  std::vector<Dataset> read() {
    const auto own_fields = static_cast<std::ptrdiff_t>(source_.fields.size());
    source_.scan({plan_.uses.begin(), plan_.uses.begin() + own_fields}, [&](tables::Batch& batch) { take(batch); });
    const auto facts = std::make_shared<const RunFacts>(source_.facts);
    std::vector<Dataset> datasets;
    std::int64_t missing = 0;
    for (const std::size_t group : grouping_.in_order()) {
      missing += groups_[group].dataset.missing;
      if (groups_[group].dataset.values.empty()) continue;
      datasets.push_back(finished(group));
      datasets.back().facts = facts;
    }
    if (datasets.empty()) throw NothingToRead(fmt::format("{}: {}", source_.name, why_empty(missing)));
    name_by_group(datasets);
    note_losses(datasets, missing);
    return datasets;
  }

 private:
  const tables::Cell* cells(const tables::Batch& batch, ReadPlan::Position field) const {
    return field ? batch.columns[*field].data() : nullptr;
  }

  void take(tables::Batch& batch) {
    plan_.derive(batch);
    std::vector<std::uint8_t> kept;
    if (plan_.where) kept = plan_.where->select(batch, source_.words);
    rows_ += batch.rows;
    const tables::Cell* const values = cells(batch, plan_.value);
    const tables::Cell* const times = cells(batch, plan_.time);
    const bool has_more = plan_.throughput || plan_.timestamp || numbers_steps();
    GrowingDataset* growing = nullptr;
    for (std::size_t row = 0, current = SIZE_MAX; row < batch.rows; ++row) {
      if (!kept.empty() && kept[row] == 0) continue;
      if (const std::size_t group = grouping_.group_of(batch, row); group != current) {
        if (group == groups_.size()) start_group(batch, row);
        growing = &groups_[current = group];
      }
      Dataset& dataset = growing->dataset;
      const double value = values[row] * scale_;
      const double seconds = times != nullptr ? times[row] * plan_.seconds_per_unit : kUnknown;
      if (growing->rows++ < options_.warmup) continue;
      if (!std::isfinite(value)) {
        ++dataset.missing;
        if (dataset.values.empty()) ++dataset.missing_at_start;
      } else {
        dataset.values.push_back(value);
        growing->ascending &= value >= growing->last_value;
        growing->last_value = value;
        growing->busy_s += seconds;
        if (has_more) take_timing(batch, row, seconds, *growing);
      }
    }
  }

  bool numbers_steps() const { return plan_.iteration && source_.kind == SourceKind::log; }

  void take_timing(const tables::Batch& batch, std::size_t row, double seconds, GrowingDataset& growing) {
    Dataset& dataset = growing.dataset;
    if (plan_.timestamp && !std::isnan(batch.columns[*plan_.timestamp][row])) {
      dataset.timestamps.push_back(batch.columns[*plan_.timestamp][row]);
    }
    if (!plan_.throughput && numbers_steps()) dataset.iterations.push_back(batch.columns[*plan_.iteration][row]);
    if (!plan_.throughput) return;
    const double rate = batch.columns[*plan_.throughput][row];
    if (std::isnan(rate)) {
      ++without_throughput_;
      return;
    }
    dataset.throughput.push_back(rate);
    growing.tokens += rate * seconds;
    if (!options_.with_timing) return;
    const tables::Cell iteration = plan_.iteration ? batch.columns[*plan_.iteration][row] : kUnknown;
    dataset.iterations.push_back(std::isnan(iteration) ? static_cast<double>(growing.rows - 1) : iteration);
  }

  void start_group(const tables::Batch& batch, std::size_t row) {
    const auto cell = [&](ReadPlan::Position field) { return field ? batch.columns[*field][row] : kUnknown; };
    const auto text = [&](ReadPlan::Position field) {
      return tables::is_word(cell(field)) || !std::isnan(cell(field)) ? source_.words.spelling(cell(field)) : "";
    };
    Dataset& dataset = groups_.emplace_back().dataset;
    dataset.model = text(plan_.model);
    dataset.device = text(plan_.device);
    dataset.batch = cell(plan_.batch_size);
    dataset.seq_len = cell(plan_.seq_len);
    dataset.gpus = cell(plan_.gpus);
  }

  Dataset finished(std::size_t group) {
    GrowingDataset& growing = groups_[group];
    Dataset dataset = std::move(growing.dataset);
    dataset.file_name = file_.plain_name;
    dataset.path = file_.path;
    dataset.column = column_.name;
    dataset.unit = column_.unit;
    dataset.is_rate = is_rate_column(column_.name);
    for (std::size_t level = 0; level < plan_.groups.size(); ++level) {
      const tables::Field& field = plan_.fields[plan_.groups[level]];
      const tables::Cell cell = grouping_.key(group)[level];
      const bool flag = field.kind == tables::CellKind::flag;
      dataset.group.emplace_back(field.name, flag ? (cell != 0 ? "true" : "false") : source_.words.spelling(cell));
    }
    // Eight values fall in order by chance once in 40,320 times.
    const bool sorted = growing.ascending && dataset.values[0] < growing.last_value &&
                        (source_.has_header ? dataset.values.size() >= 8 : dataset.values.size() >= 3) &&
                        source_.kind != SourceKind::trace && !first_field(source_.fields, kIterationNames);
    dataset.in_time_order = source_.kind != SourceKind::sweep && !sorted;
    if (dataset.timestamps.size() != dataset.values.size()) dataset.timestamps = {};
    dataset.busy_s = growing.busy_s;
    if (!dataset.throughput.empty()) dataset.tokens = growing.tokens;
    // The recorded time is that of all the rows.
    if (std::cmp_equal(dataset.values.size() + dataset.missing, rows_))
      dataset.wall_s = source_.facts.number({"wall_s"});
    return dataset;
  }

  void name_by_group(std::vector<Dataset>& datasets) const {
    const bool one_trace = plan_.grouped_by_trace && datasets.front().group[0] == datasets.back().group[0];
    for (Dataset& dataset : datasets) {
      if (one_trace) dataset.group.erase(dataset.group.begin());
      std::vector<std::string> parts;
      parts.reserve(dataset.group.size());
      for (const auto& [column, value] : dataset.group) {
        parts.push_back(dataset.group.size() == 1 ? value : fmt::format("{}={}", column, value));
      }
      dataset.name = text::joined(parts, ",");
    }
  }

  std::string why_empty(std::int64_t missing) const {
    if (rows_ == 0)
      return "there are no rows of data" + (source_.notes.empty() ? "" : " (" + source_.notes.back() + ")");
    if (groups_.empty()) return fmt::format("none of its {} rows passes --where", text::with_commas(rows_));
    if (missing == 0) return fmt::format("--warmup {} leaves no rows", options_.warmup);
    return fmt::format("all {} values of {} are missing", text::with_commas(missing), column_.name);
  }

  void note_losses(const std::vector<Dataset>& datasets, std::int64_t missing) {
    const auto note = [&](const std::string& text) { source_.notes.push_back(source_.name + ": " + text); };
    if (missing > 0) {
      note(fmt::format("{} missing {} of {} {} left out", text::with_commas(missing), missing == 1 ? "value" : "values",
                       column_.name, missing == 1 ? "is" : "are"));
    }
    if (datasets.size() < groups_.size()) {
      note(fmt::format("groups with no values are left out: {}", groups_.size() - datasets.size()));
    }
    if (without_throughput_ > 0) {
      note(fmt::format("rows whose time, batch or sequence length gives no throughput: {}", without_throughput_));
    }
    if (options_.warmup > 0 && !datasets[0].in_time_order) {
      note("its rows are not in order of time, so those that --warmup leaves out need not be the earliest");
    }
    std::map<std::string, const Dataset*> by_folded_name;
    for (const Dataset& dataset : datasets) {
      const auto [entry, is_new] = by_folded_name.try_emplace(folded(dataset.name), &dataset);
      if (is_new) continue;
      note(fmt::format("{} and {} are kept apart, though they differ only in letter case or in how accents are encoded",
                       tables::quoted_excerpt(entry->second->name), tables::quoted_excerpt(dataset.name)));
    }
  }

  Source& source_;
  const InputFile& file_;
  const InputOptions& options_;
  ReadPlan plan_;
  Grouping grouping_;
  tables::Field column_;
  double scale_ = 1;
  std::deque<GrowingDataset> groups_;
  std::int64_t rows_ = 0, without_throughput_ = 0;
};

}  // namespace

std::vector<Dataset> read_datasets(Source& source, const InputFile& file, const InputOptions& options,
                                   const std::string& time_unit) {
  std::optional<DatasetReader> reader;
  try {
    reader.emplace(source, file, options, time_unit);
  } catch (const text::InputError&) {
    if (!source.find_later_fields()) throw;
    reader.emplace(source, file, options, time_unit);
  }
  return reader->read();
}

}  // namespace ranksweep::datasets
