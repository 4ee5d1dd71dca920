#include "io/datasets/read_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/datasets/grouping.hpp"

namespace ranksweep::datasets {

bool is_rate_column(std::string_view name) {
  const std::string key = "_" + tables::column_key(name) + "_";
  return std::ranges::any_of(Aliases{"throughput", "_per_s_", "_per_sec", "_mfu_", "tflop", "goodput", "_qps_"},
                             [&](std::string_view part) { return key.find(part) != std::string::npos; });
}

void ReadPlan::use(Position field, Use how) {
  uses.resize(fields.size());
  if (field) uses[*field] = std::max(uses[*field], how);
}

// The file's own column, or else a constant one: from the file's facts, from its name, or as the user gave it.
ReadPlan::Position ReadPlan::find_or_add(Source& source, const InputFile& file, Aliases names, tables::CellKind kind,
                                         std::optional<std::int64_t> given) {
  const Position own = first_field(source.fields, names);
  if (own && (kind == tables::CellKind::text || fields[*own].kind == kind)) return own;
  tables::Cell cell = kUnknown;
  if (kind == tables::CellKind::text) {
    const std::string text = source.facts.text(names).empty() ? file.facts.text(names) : source.facts.text(names);
    if (text.empty()) return std::nullopt;
    cell = source.words.cell(text);
  } else {
    cell = source.facts.number(names) > 0 ? source.facts.number(names) : file.facts.number(names);
    if (given && cell > 0 && cell != static_cast<double>(*given)) {
      source.notes.push_back(
          fmt::format("{}: its own {} of {} is used, not the {} given", source.name, *names.begin(), cell, *given));
    }
    if (!(cell > 0)) cell = static_cast<double>(given.value_or(0));
    if (cell == 0) return std::nullopt;
  }
  const std::size_t first = fields.size();
  for (const std::string_view name : names) {
    constants_.emplace_back(fields.size(), cell);
    fields.push_back({std::string(name), kind});
  }
  return first;
}

void ReadPlan::plan_throughput(const Source& source, const InputOptions& options) {
  time = time_field(source);
  const Position chosen =
      tables::find_field(source.fields, options.column.empty() ? source.usual_column : options.column);
  if (!time && chosen && tables::seconds_in(fields[*chosen].unit)) time = chosen;
  if (time) seconds_per_unit = tables::seconds_in(fields[*time].unit).value_or(kUnknown);
  throughput = first_field(fields, {"tokens_per_s", "throughput_tokens_per_s"});
  derives_throughput_ = !throughput && seconds_per_unit > 0 && batch_size && seq_len;
  clock_ = time;
  if (!derives_throughput_) return;
  throughput = fields.size();
  fields.push_back({"tokens_per_s", tables::CellKind::number, "tokens/s"});
}

void ReadPlan::plan_groups(const Source& source, const InputOptions& options) {
  for (const std::string& name : comma_separated(options.group_by)) {
    const Position field = tables::find_field(fields, name);
    if (!field)
      throw text::InputError(
          fmt::format("{}: --group-by: {}{}", source.name, tables::no_such_field(fields, name), source.hint));
    groups.push_back(*field);
  }
  grouped_by_trace =
      source.traces > 1 && std::ranges::none_of(groups, [&](std::size_t at) { return at >= source.first_trace_field; });
  if (grouped_by_trace) groups.insert(groups.begin(), source.first_trace_field);
  if (options.split_devices && groups.empty() && device && *device < source.fields.size()) groups.push_back(*device);
  if (options.split_devices && groups.empty() && !source.usual_group.empty())
    groups.push_back(tables::find_field(fields, source.usual_group).value());
  for (const std::size_t field : groups) use(field, Use::label);
}

ReadPlan::ReadPlan(Source& source, const InputFile& file, const InputOptions& options) : fields(source.fields) {
  // An event is no step, so the batch of its trace gives it no throughput.
  if (source.kind != SourceKind::trace) {
    model = find_or_add(source, file, kModelNames, tables::CellKind::text);
    device = find_or_add(source, file, kDeviceNames, tables::CellKind::text);
    batch_size = find_or_add(source, file, kBatchNames, tables::CellKind::number, options.batch);
    seq_len = find_or_add(source, file, kSequenceNames, tables::CellKind::number, options.seq_len);
    gpus = find_or_add(source, file, kGpuCountNames, tables::CellKind::number);
    plan_throughput(source, options);
    if (options.with_timing) {
      iteration = first_field(fields, kIterationNames);
      timestamp = first_field(fields, kTimestampNames);
    }
  }

  Position chosen = options.column.empty() ? obvious_field(source, comma_separated(options.group_by))
                                           : tables::find_field(fields, options.column);
  const bool wants_throughput =
      tables::same_column(options.column, "throughput") || tables::same_column(options.column, "tokens_per_s");
  if (!chosen && wants_throughput) chosen = throughput;
  if (!chosen) {
    throw NothingToRead(source.name + ": " +
                        (wants_throughput ? "throughput needs a column of times with a unit, such as latency_ms, and a "
                                            "batch and a sequence length, which --batch and --seq-len can give"
                                          : tables::no_such_field(fields, options.column) + source.hint));
  }
  value = *chosen;
  use(value, Use::number);
  plan_groups(source, options);
  if (!options.where.empty()) {
    try {
      where.emplace(options.where, fields);
    } catch (const text::InputError& error) {
      throw text::InputError(fmt::format("{}: {}{}", source.name, error.what(), source.hint));
    }
    for (const std::size_t field : where->fields()) use(field, Use::any);
  }
  // Statistics of the loss, say, have no use for the throughput.
  const bool about_speed = time == value || throughput == value;
  if (about_speed || (throughput && uses[*throughput] != Use::none)) {
    for (const Position field : {time, throughput, batch_size, seq_len}) use(field, Use::any);
  } else {
    derives_throughput_ = false;
    batch_size = seq_len = std::nullopt;
  }
  if (!about_speed) time = throughput = std::nullopt;
  for (const Position field : {iteration, timestamp, model, device, gpus}) use(field, Use::any);
}

void ReadPlan::derive(tables::Batch& batch) const {
  batch.columns.resize(std::max(batch.columns.size(), fields.size()));
  for (const auto& [field, cell] : constants_) {
    if (uses[field] != Use::none) batch.columns[field].assign(batch.rows, cell);
  }
  if (!derives_throughput_) return;
  std::vector<tables::Cell>& rates = batch.columns[fields.size() - 1];
  rates.resize(batch.rows);
  const tables::Cell* const times = batch.columns[*clock_].data();
  const tables::Cell* const sizes = batch.columns[*batch_size].data();
  const tables::Cell* const lengths = batch.columns[*seq_len].data();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double rate = sizes[row] * lengths[row] / (times[row] * seconds_per_unit);
    rates[row] = rate > 0 && std::isfinite(rate) ? rate : kUnknown;
  }
}

}  // namespace ranksweep::datasets
