#include "jobs/sweep/sweep_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/parallel/training_keys.hpp"
#include "core/search/columns.hpp"
#include "io/spec/table_of_points.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/record.hpp"

namespace ranksweep::sweep {
namespace {

format::Table illegal_by_rule(const search::Census& census) {
  format::Table table{{{"points", "illegal", format::Style::commas}, {"rule"}, {"reason"}}, {}};
  for (const auto& [rule, points] : census.illegal) table.rows.push_back({points, rule->name, rule->text});
  return table;
}

// The usual columns, and whichever other keys tell these points apart.
format::Table for_people(const format::Table& all) {
  const auto column_of = [&](std::string_view key) {
    return std::find_if(all.columns.begin(), all.columns.end(), [&](const auto& each) { return each.key == key; }) -
           all.columns.begin();
  };
  std::vector<format::TableColumn> shown{{"model"}, {"cluster"}, {"tp"}, {"pp"}, {"dp"}};
  const auto show_if_varied = [&](std::string_view key) {
    const auto differs = [&](const auto& row) {
      return format::display(row[column_of(key)]) != format::display(all.rows.front()[column_of(key)]);
    };
    const bool is_shown = std::any_of(shown.begin(), shown.end(), [&](const auto& each) { return each.key == key; });
    if (!is_shown && key != "etp" && std::any_of(all.rows.begin(), all.rows.end(), differs)) {
      shown.push_back({std::string(key)});
    }
  };
  for (const char* key : {"seq_len", "global_batch", "dtype"}) show_if_varied(key);
  for (const Key& key : parallel::layout_keys()) show_if_varied(key.name);
  // A model's name tells its own keys.
  for (const search::LaterColumn& later : search::later_columns()) {
    if (find_key(parallel::training_keys(), later.column.name) != nullptr) show_if_varied(later.column.name);
  }
  shown.insert(shown.end(), {{"step_time_s", "step", format::Style::seconds},
                             {"tokens_per_s", "tokens/s", format::Style::count},
                             {"mfu", "MFU", format::Style::percent},
                             {"peak_memory_gib", "GiB", format::Style::one_decimal},
                             {"bottleneck"}});
  format::Table table{shown, {}};
  for (const std::vector<format::Value>& row : all.rows) {
    std::vector<format::Value>& cells = table.rows.emplace_back();
    for (const format::TableColumn& column : shown) cells.push_back(row[column_of(column.key)]);
  }
  return table;
}

std::string bottleneck_line(const Highlights& highlights, std::int64_t rows) {
  std::vector<std::string> shares;
  for (std::size_t index = 0; index < highlights.by_bottleneck.size(); ++index) {
    if (highlights.by_bottleneck[index] == 0) continue;
    shares.push_back(fmt::format(
        "{} {}", name_of(static_cast<training::Bottleneck>(index)),
        format::display(static_cast<double>(highlights.by_bottleneck[index]) / rows, format::Style::percent)));
  }
  return shares.empty() ? "" : fmt::format("Bottlenecks: {}.\n", text::joined(shares));
}

}  // namespace

std::string describe_dry_run(const search::Space& space, const SweepSize& size, format::Format format) {
  const search::Census& census = space.census();
  const format::Table illegal = illegal_by_rule(census);
  if (format == format::Format::json || format == format::Format::csv) {
    format::Value::Object record{{"legal_points", space.size()},
                                 {"illegal_points", census.illegal_points()},
                                 {"duplicate_points", census.duplicates},
                                 {"settings", space.sweep().setting_count()},
                                 {"rows", size.most_rows},
                                 {"blocks", size.blocks},
                                 {"estimated_bytes", static_cast<std::int64_t>(size.bytes)}};
    for (const auto& row : illegal.rows) record.emplace_back("illegal_" + format::display(row[1]), row[0]);
    return runner::render_record(record, format);
  }
  std::string text =
      fmt::format("{} in {} of model, cluster and training.\n", text::counted(space.size(), "legal point"),
                  text::counted(space.sweep().setting_count(), "setting"));
  text += fmt::format("The file would hold {}{} in about {}, and needs twice that on disk until it is merged.\n",
                      space.sweep().keep_best > 0 ? "up to " : "", text::counted(size.most_rows, "row"),
                      text::human_bytes(size.bytes));
  if (census.duplicates > 0) {
    text += fmt::format("Left out as repeats of another layout: {}.\n", text::counted(census.duplicates, "point"));
  }
  if (illegal.rows.empty()) return text;
  return fmt::format("{}Left out as illegal: {}.\n\n{}", text, text::counted(census.illegal_points(), "point"),
                     format::render(illegal, format));
}

std::string summarise_sweep(const search::Space& space, const Highlights& highlights, const std::string& path,
                            format::Format format) {
  std::vector<std::int64_t> numbers;
  for (const search::RankedPoint& leader : highlights.leaders) {
    if (leader.tokens_per_s > 0) numbers.push_back(leader.number);
  }
  const bool none_fits = numbers.empty();
  if (none_fits) {
    text::warn(
        fmt::format("no point fits in memory: the nearest needs {:.2f} times what a GPU can use. Try more GPUs, or "
                    "allow more tp, pp, recompute or zero",
                    highlights.nearest_miss_share));
  }
  if (format == format::Format::json || format == format::Format::csv)
    return format::render(spec::table_of_points(space, numbers), format);

  const auto& counts = highlights.by_bottleneck;
  const std::int64_t rows = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  std::string text = text::counted(space.size(), "legal point");
  if (space.sweep().keep_best > 0) {
    text += fmt::format(", of which {} kept: the best {} of each setting.\n", text::with_commas(rows),
                        space.sweep().keep_best);
  } else {
    text +=
        fmt::format(", of which {} fit.\n", text::with_commas(rows - counts[index_of(training::Bottleneck::memory)]));
  }
  if (highlights.settings_without_fit > 0) {
    text += fmt::format("No legal point fits in {} of {}.\n", text::with_commas(highlights.settings_without_fit),
                        text::counted(space.sweep().setting_count(), "setting"));
  }
  if (none_fits) numbers.push_back(highlights.nearest_miss);
  text += fmt::format("{}\n{}\n\n{}", bottleneck_line(highlights, rows),
                      none_fits ? "The nearest to fitting:" : "The best by tokens a second:",
                      format::render(for_people(spec::table_of_points(space, numbers)), format));
  if (!none_fits) runner::announce(fmt::format("For more, try 'ranksweep-report best {}'", text::shell_word(path)));
  return text;
}

}  // namespace ranksweep::sweep
