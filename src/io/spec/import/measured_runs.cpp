#include "io/spec/import/measured_runs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/spec/cluster_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/sections.hpp"
#include "io/spec/training_section.hpp"
#include "io/tables/cell_text.hpp"
#include "io/tables/text_table.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// Where a column's cells go in a spec. The section is empty for labels and measurements.
struct RunColumn {
  std::string section;
  std::string key;
};

std::vector<RunColumn> known_run_columns() {
  std::vector<RunColumn> columns;
  const auto add = [&](const char* section, const std::vector<std::string>& keys) {
    for (const std::string& key : keys) columns.push_back({section, key});
  };
  add("", {"id", "source", "model", "cluster", "network_gbit_per_gpu", "step_time_s", "step_time_ms", "peak_memory_gib",
           "memory_kind", "oom", "weight", "assumed", "notes"});
  add("model", key_names(layers::model_keys(), key_names(model_lead_keys())));
  add("cluster", pool_key_names());
  add("cluster", {"pool_link"});
  add("training", training_key_names());
  add("layout", key_names(parallel::layout_keys()));
  return columns;
}

// Its headings stand in a comment, so a table's reader would take the first timings for them.
void refuse_nccl_tests_output(const tables::TextSource& source) {
  for (std::string_view rest = source.block(); !rest.empty();) {
    const std::string_view line = tables::take_line(rest);
    if (!line.starts_with('#') || line.find("algbw") == line.npos || line.find("busbw") == line.npos) continue;
    throw text::InputError(
        fmt::format("{}: this is nccl-tests output, not a table of runs; give it{} to 'ranksweep calibrate'",
                    source.name(), source.name().ends_with(".gz") ? ", unpacked," : ""));
  }
}

void check_run_columns(const tables::TextTable& table, const std::vector<RunColumn>& known) {
  if (!table.has_header) {
    throw text::InputError(
        fmt::format("{}: the table has no header; name its columns after the spec's keys", table.name));
  }
  std::vector<std::string> names(known.size());
  std::ranges::transform(known, names.begin(), &RunColumn::key);
  for (const tables::CsvColumn& column : table.columns) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return tables::same_column(name, column.key); }))
      continue;
    text::warn(fmt::format("{}: the column {} is not used; the nearest that is known is '{}'", table.name,
                           tables::quoted_excerpt(column.heading), text::nearest(column.key, names)));
  }
  for (const auto& [column, other] : {std::pair("device", "cluster"),
                                      {"gpus", "cluster"},
                                      {"model", "layers"},
                                      {"seq_len", "seq_len"},
                                      {"global_batch", "global_batch"}}) {
    if (table.find(column) || table.find(other)) continue;
    throw text::InputError(
        fmt::format("{}: there is no column '{}'; a run needs a model or its shape, device, gpus, seq_len "
                    "and global_batch",
                    table.name, column));
  }
  if (table.rows.empty()) throw text::InputError(fmt::format("{}: the table has no runs", table.name));
}

// The row's labels and measurements go into `others`.
Node spec_of_row(const tables::TextTable& table, const tables::TextTableRow& row, const std::vector<RunColumn>& known,
                 const std::vector<std::optional<std::size_t>>& positions, const Origin& origin, Node& others) {
  Node root{.origin = origin};
  for (std::size_t index = 0; index < known.size(); ++index) {
    if (!positions[index]) continue;
    const auto& [section, key] = known[index];
    const std::string& cell = row.cells[*positions[index]];
    const bool is_label = key == "id" || key == "source" || key == "model";
    const bool is_word = is_label || same_word(cell, "none");  // as in `recompute`
    std::string text = is_word ? cell : table.plain_text(row, *positions[index]);
    if (text.empty() || (same_word(text, "none") && !is_label && key != "recompute" && key != "positions")) continue;
    (section.empty() ? others : root.member(section)).set(key, std::move(text));
  }
  return root;
}

void add_labels(const Node& others, Node& root) {
  if (const Node* label = others.find("model")) {
    Node& model = root.member("model");
    const bool has_shape = model.find("layers") != nullptr && model.find("hidden") != nullptr;
    model.set(has_shape || model.find("parameters") != nullptr ? "name" : "base", *label);
  }
  if (const Node* rate = others.find("network_gbit_per_gpu")) {
    root.member("cluster").set("network", rate->text + " Gb/s");
  }
  if (const Node* pools = others.find("cluster")) {
    Node& cluster = root.member("cluster");
    cluster.set(cluster.find("device") != nullptr ? "name" : "pools", *pools);
  }
}

void read_measurements(const Node& others, MeasuredRun& run) {
  const auto positive = [&](std::string_view column) {
    const Node* cell = others.find(column);
    return cell == nullptr ? kUnknown : read_value(*cell, {column, Measure::real, 1e-6, 1e9});
  };
  if (const Node* oom = others.find("oom")) run.oom = read_value(*oom, key_of_type<bool>({"oom"})) != 0;
  if (const Node* kind = others.find("memory_kind")) run.memory_kind = text::lower_case(kind->text);
  run.step_time = others.find("step_time_s") != nullptr ? positive("step_time_s") : positive("step_time_ms") / 1000;
  if (const Node* weight = others.find("weight")) run.weight = read_value(*weight, {"weight", Measure::real, 0, 1});
  run.peak_memory = positive("peak_memory_gib") * kGiB;
}

}  // namespace

std::vector<MeasuredRun> read_measured_runs(const std::string& path, const hardware::Profile& own) {
  tables::TextSource source(path);
  refuse_nccl_tests_output(source);
  const tables::TextTable table = tables::read_text_table(std::move(source));
  for (const std::string& note : table.notes) text::warn(note);
  const std::vector<RunColumn> known = known_run_columns();
  check_run_columns(table, known);
  std::vector<std::optional<std::size_t>> positions(known.size());
  std::ranges::transform(known, positions.begin(), [&](const RunColumn& column) { return table.find(column.key); });
  ProfileLayers profiles;
  profiles.add(own);

  Origin origin = origin_of_file(path);
  std::vector<MeasuredRun> runs;
  for (const tables::TextTableRow& row : table.rows) {
    MeasuredRun& run = runs.emplace_back(MeasuredRun{.line = row.line, .id = fmt::format("line {}", row.line)});
    origin.line = static_cast<int>(row.line);
    Node others{.origin = origin};
    try {
      Node root = spec_of_row(table, row, known, positions, origin, others);
      read_measurements(others, run);
      add_labels(others, root);
      run.point = read_settings(root, profiles).point(0, read_one_layout(section_of(root, "layout")));
      parallel::Training& training = run.point->training;
      run.is_date_assumed = hardware::has_generations(training.stack) && training.software_date == Month{} &&
                            section_of(root, "training").find("software_date") == nullptr;
      if (run.is_date_assumed) training.software_date = Month::unknown();
    } catch (const text::InputError& error) {
      run.problem = error.what();
    }
    if (const Node* id = others.find("id")) run.id = id->text;
    if (const Node* label = others.find("source")) run.source = label->text;
  }
  if (const auto undated = std::ranges::count_if(runs, &MeasuredRun::is_date_assumed); undated > 0) {
    text::warn(
        fmt::format("{}: no software_date is given for {}, so the kernels of early 2024 are assumed; a column "
                    "software_date with a month such as 2026-04, or 'newest', says otherwise",
                    path, text::counted(undated, "run")));
  }
  return runs;
}

}  // namespace ranksweep::spec
