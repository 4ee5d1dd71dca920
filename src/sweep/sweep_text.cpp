#include "sweep/sweep_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "explain/point_table.hpp"
#include "run/progress.hpp"
#include "run/record.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

Table illegal_by_rule(const Census& census) {
  std::vector<Rule> broken;
  for (std::size_t rule = 1; rule < kRuleCount; ++rule) {
    if (census.by_rule[rule] > 0) broken.push_back(static_cast<Rule>(rule));
  }
  const auto points = [&](Rule rule) { return census.by_rule[index_of(rule)]; };
  std::stable_sort(broken.begin(), broken.end(), [&](Rule one, Rule other) { return points(one) > points(other); });
  Table table{{{"points", "illegal", Style::commas}, {"rule"}, {"reason"}}, {}};
  for (const Rule rule : broken) table.rows.push_back({points(rule), rule_name(rule), rule_text(rule)});
  return table;
}

// The usual columns, and whichever other keys tell these points apart.
Table for_people(const Table& all) {
  const auto column_of = [&](std::string_view key) {
    return std::find_if(all.columns.begin(), all.columns.end(), [&](const auto& each) { return each.key == key; }) -
           all.columns.begin();
  };
  std::vector<TableColumn> shown{{"model"}, {"cluster"}, {"tp"}, {"pp"}, {"dp"}};
  const auto show_if_varied = [&](std::string_view key, std::string_view /*meaning*/ = {}) {
    const auto differs = [&](const auto& row) {
      return display(row[column_of(key)]) != display(all.rows.front()[column_of(key)]);
    };
    const bool is_shown = std::any_of(shown.begin(), shown.end(), [&](const auto& each) { return each.key == key; });
    if (!is_shown && key != "etp" && std::any_of(all.rows.begin(), all.rows.end(), differs)) {
      shown.push_back({std::string(key)});
    }
  };
  for (const char* key : {"seq_len", "global_batch", "dtype"}) show_if_varied(key);
  visit_layout_keys(show_if_varied);
  shown.insert(shown.end(), {{"step_time_s", "step", Style::seconds},
                             {"tokens_per_s", "tokens/s", Style::count},
                             {"mfu", "MFU", Style::percent},
                             {"peak_memory_gib", "GiB", Style::one_decimal},
                             {"bottleneck"}});
  Table table{shown, {}};
  for (const std::vector<Value>& row : all.rows) {
    std::vector<Value>& cells = table.rows.emplace_back();
    for (const TableColumn& column : shown) cells.push_back(row[column_of(column.key)]);
  }
  return table;
}

std::string bottleneck_line(const Highlights& highlights, std::int64_t rows) {
  std::vector<std::string> shares;
  for (std::size_t index = 0; index < highlights.by_bottleneck.size(); ++index) {
    if (highlights.by_bottleneck[index] == 0) continue;
    shares.push_back(fmt::format("{} {}", name_of(static_cast<Bottleneck>(index)),
                                 display(static_cast<double>(highlights.by_bottleneck[index]) / rows, Style::percent)));
  }
  return shares.empty() ? "" : fmt::format("Bottlenecks: {}.\n", joined(shares));
}

}  // namespace

std::int64_t illegal_points(const Census& census) {
  return std::accumulate(census.by_rule.begin() + 1, census.by_rule.end(), std::int64_t{0});
}

std::string describe_dry_run(const Space& space, const SweepSize& size, Format format) {
  const Census& census = space.census();
  const Table illegal = illegal_by_rule(census);
  if (format == Format::json || format == Format::csv) {
    Value::Object record{{"legal_points", space.size()},
                         {"illegal_points", illegal_points(census)},
                         {"duplicate_points", census.duplicates},
                         {"settings", space.sweep().setting_count()},
                         {"rows", size.most_rows},
                         {"blocks", size.blocks},
                         {"estimated_bytes", static_cast<std::int64_t>(size.bytes)}};
    for (const auto& row : illegal.rows) record.emplace_back("illegal_" + display(row[1]), row[0]);
    return render_record(record, format);
  }
  std::string text = fmt::format("{} in {} of model, cluster and training.\n", counted(space.size(), "legal point"),
                                 counted(space.sweep().setting_count(), "setting"));
  text +=
      fmt::format("The file would hold {}{} in about {}, and needs twice that on disk until it is merged.\n",
                  space.sweep().keep_best > 0 ? "up to " : "", counted(size.most_rows, "row"), human_bytes(size.bytes));
  if (census.duplicates > 0) {
    text += fmt::format("Left out as repeats of another layout: {}.\n", counted(census.duplicates, "point"));
  }
  if (illegal.rows.empty()) return text;
  return fmt::format("{}Left out as illegal: {}.\n\n{}", text, counted(illegal_points(census), "point"),
                     render(illegal, format));
}

std::string summarise_sweep(const Space& space, const Highlights& highlights, const std::string& path, Format format) {
  std::vector<std::int64_t> numbers;
  for (const RankedPoint& leader : highlights.leaders) {
    if (leader.tokens_per_s > 0) numbers.push_back(leader.number);
  }
  const bool none_fits = numbers.empty();
  if (none_fits) {
    warn(
        fmt::format("no point fits in memory: the nearest needs {:.2f} times what a GPU can use. Try more GPUs, or "
                    "allow more tp, pp, recompute or zero",
                    highlights.nearest_miss_share));
  }
  if (format == Format::json || format == Format::csv) return render(table_of_points(space, numbers), format);

  const auto& counts = highlights.by_bottleneck;
  const std::int64_t rows = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  std::string text = counted(space.size(), "legal point");
  if (space.sweep().keep_best > 0) {
    text +=
        fmt::format(", of which {} kept: the best {} of each setting.\n", with_commas(rows), space.sweep().keep_best);
  } else {
    text += fmt::format(", of which {} fit.\n", with_commas(rows - counts[index_of(Bottleneck::memory)]));
  }
  if (highlights.settings_without_fit > 0) {
    text += fmt::format("No legal point fits in {} of {}.\n", with_commas(highlights.settings_without_fit),
                        counted(space.sweep().setting_count(), "setting"));
  }
  if (none_fits) numbers.push_back(highlights.nearest_miss);
  text += fmt::format("{}\n{}\n\n{}", bottleneck_line(highlights, rows),
                      none_fits ? "The nearest to fitting:" : "The best by tokens a second:",
                      render(for_people(table_of_points(space, numbers)), format));
  if (!none_fits) announce(fmt::format("For more, try 'ranksweep-report best {}'", shell_word(path)));
  return text;
}

}  // namespace ranksweep
