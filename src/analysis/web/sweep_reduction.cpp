#include "analysis/web/sweep_reduction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/reports/best.hpp"
#include "analysis/web/cell_winners.hpp"
#include "analysis/web/page_values.hpp"
#include "io/datasets/stored_columns.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

using RowNumbers = std::vector<std::int64_t>;

// Takes groups of rows in order of importance, and keeps an account of them.
class RowBudget {
 public:
  explicit RowBudget(std::size_t most) : most_(most) {}

  std::size_t left() const { return most_ - rows_.size(); }
  RowNumbers rows() const { return {rows_.begin(), rows_.end()}; }
  std::string account() const { return text::joined(taken_, "; "); }

  // Returns whether there was room for all.
  bool take(RowNumbers rows, const std::string& what) {
    std::erase_if(rows, [&](std::int64_t row) { return rows_.contains(row); });
    const std::size_t room = left();
    if (room == 0 && !rows.empty()) return false;
    for (const std::size_t index : evenly_spaced(rows.size(), room)) rows_.insert(rows[index]);
    taken_.push_back(rows.size() <= room ? what : "as far as there was room, " + what);
    return rows.size() <= room;
  }

  // Steps of the golden ratio cover the rows evenly, and do not fall in step with the axes' periods.
  void take_sample(const std::vector<bool>& wanted, std::int64_t wanted_count) {
    const std::size_t count = left();
    if (count == 0) return;
    const double growth = (std::sqrt(5.0) - 1) / 2;
    double phase = 0;
    RowNumbers sample;
    const double share = static_cast<double>(count) / static_cast<double>(wanted_count - rows_.size());
    for (std::size_t row = 0; row < wanted.size(); ++row) {
      if (!wanted[row] || rows_.contains(static_cast<std::int64_t>(row))) continue;
      phase += growth;
      if (phase >= 1) phase -= 1;
      if (phase < share) sample.push_back(static_cast<std::int64_t>(row));
    }
    for (const std::size_t index : evenly_spaced(sample.size(), count)) rows_.insert(sample[index]);
    taken_.emplace_back("and an even sample of the rest");
  }

 private:
  std::size_t most_;
  std::set<std::int64_t> rows_;
  std::vector<std::string> taken_;
};

constexpr std::int64_t kRowsAtOnce = 1 << 18;

std::vector<bool> matching_rows(const store::ResultFile& file, std::int64_t rows, const std::string& where) {
  std::vector<bool> wanted(rows, where.empty());
  if (where.empty()) return wanted;
  datasets::best_rows(file, {.top = 1, .where = where, .include_unfit = true});  // It says why, if no row matches.
  datasets::StoredColumns chooser(file.table("/results"), std::vector<std::string>(), where);
  for (std::int64_t first = 0; first < rows; first += kRowsAtOnce) {
    chooser.select(first, std::min(rows, first + kRowsAtOnce));
    for (const std::int64_t row : chooser.passed()) wanted[row] = true;
  }
  return wanted;
}

// Also returns whether any point that fits has a cost.
bool count_points(const store::StoredTable& results, const std::vector<bool>& wanted, KeptPoints& kept) {
  store::ColumnReader fits = results.column("fits"), setting = results.column("setting");
  store::ColumnReader cost = results.column("cost_per_billion_tokens");
  std::vector<double> flags, settings, costs;
  double last_setting = -1;
  bool priced = false;
  for (std::int64_t first = 0; first < results.rows(); first += fits.chunk_rows()) {
    for (auto* each : {&flags, &settings, &costs}) each->resize(std::min(fits.chunk_rows(), results.rows() - first));
    fits.read(first, flags);
    setting.read(first, settings);
    cost.read(first, costs);
    for (std::size_t row = 0; row < flags.size(); ++row) {
      if (!wanted[first + row]) continue;
      ++kept.points;
      kept.fitting += flags[row] != 0 ? 1 : 0;
      kept.settings += settings[row] != last_setting ? 1 : 0;
      last_setting = settings[row];
      priced = priced || (flags[row] != 0 && !std::isnan(costs[row]));
    }
  }
  return priced;
}

// Finds the fastest other point of a leader's setting, with other degrees if there is one.
class RunnersUp {
 public:
  RunnersUp(const store::StoredTable& results, const std::vector<bool>& wanted) : wanted_(wanted) {
    for (const char* name : {"setting", "fits", "tokens_per_s", "tp", "pp", "cp", "ep"})
      readers_.push_back(results.column(name));
  }

  // The leader itself when it has none.
  std::int64_t of(std::int64_t leader) {
    const Cells lead = cells_at(leader);
    std::int64_t first = leader, found = leader;
    // The rows go by setting.
    while (first > 0 && cell_at(kSetting, first - 1) == lead[kSetting]) --first;
    std::pair<bool, double> best(false, 0);
    for (std::int64_t row = first; row < std::ssize(wanted_) && cell_at(kSetting, row) == lead[kSetting]; ++row) {
      if (!wanted_[row] || row == leader || cell_at(kFits, row) == 0) continue;
      const Cells own = cells_at(row);
      const std::pair merit(!std::equal(own.begin() + kDegrees, own.end(), lead.begin() + kDegrees), own[kRate]);
      if (merit > best) std::tie(best, found) = std::pair(merit, row);
    }
    return found;
  }

 private:
  static constexpr std::size_t kSetting = 0, kFits = 1, kRate = 2, kDegrees = 3;
  using Cells = std::array<double, 7>;

  double cell_at(std::size_t column, std::int64_t row) {
    double value = 0;
    readers_[column].read(row, {&value, 1});
    return value;
  }

  Cells cells_at(std::int64_t row) {
    Cells cells{};
    for (std::size_t column = 0; column < cells.size(); ++column) cells[column] = cell_at(column, row);
    return cells;
  }

  const std::vector<bool>& wanted_;
  std::vector<store::ColumnReader> readers_;
};

}  // namespace

KeptPoints reduce_sweep(const store::ResultFile& file, const std::string& where, const std::vector<std::string>& axes,
                        std::int64_t most) {
  const store::StoredTable results = file.table("/results");
  if (results.rows() == 0) throw text::InputError(fmt::format("{}: the sweep has no points to show", file.path()));
  const std::vector<bool> wanted = matching_rows(file, results.rows(), where);
  KeptPoints kept;
  const bool priced = count_points(results, wanted, kept);
  if (kept.points <= most) {
    for (std::int64_t row = 0; row < results.rows(); ++row) {
      if (wanted[row]) kept.rows.push_back(row);
    }
    return kept;
  }

  RowBudget budget(most);
  const auto fastest = [&](std::int64_t top, const std::vector<std::string>& groups) {
    return datasets::best_rows(file, {.top = top, .where = where, .group_by = groups});
  };
  const auto front = [&](const std::string& against, const std::vector<std::string>& groups) {
    return datasets::best_rows(file,
                               {.top = 0, .where = where, .group_by = groups, .pareto = "tokens_per_s," + against});
  };
  if (kept.fitting > 0) {
    budget.take(fastest(1, {}), "the fastest");
    const auto models = std::ssize(results.find("model")->categories);
    if (models <= std::min(most, datasets::kMostBestRows)) {
      RowNumbers leaders = fastest(1, {"model"});
      RunnersUp runners_up(results, wanted);
      for (std::size_t index = 0, count = leaders.size(); index < count; ++index) {
        if (const std::int64_t next = runners_up.of(leaders[index]); next != leaders[index]) leaders.push_back(next);
      }
      kept.has_each_model = budget.take(leaders, "each model's fastest and its runner-up");
      const std::int64_t top = std::min(most / 10, datasets::kMostBestRows) / models;
      if (top > 1 &&
          budget.take(fastest(top, {"model"}), fmt::format("each model's {} fastest", text::with_commas(top))))
        kept.top_of_model = top;
    }
    constexpr std::int64_t kRoomForFronts = 100, kMostFronts = 100;
    kept.has_fronts = models <= std::clamp<std::int64_t>(most / kRoomForFronts, 1, kMostFronts);
    const std::vector<std::string> groups(kept.has_fronts ? 1 : 0, "model");
    kept.has_fronts &= budget.take(front("peak_memory_gib", groups), "the fronts of throughput against memory");
    kept.has_fronts &= budget.take(front(priced ? "cost_per_billion_tokens" : "gpus", groups),
                                   priced ? "those against cost" : "those against GPUs");
    if (kept.settings <= datasets::kMostBestRows && budget.take(fastest(1, {"setting"}), "the fastest of each setting"))
      kept.top_of_setting = 1;
  }
  const CellWinners winners = cell_winners(results, axes, wanted);
  if (budget.take(winners.rows, "the best for each pair of values of any two axes")) kept.cell_axes = winners.axes;
  // Half of what is left goes to the runners-up.
  const std::int64_t each = std::min<std::int64_t>(budget.left() / 2, datasets::kMostBestRows) / kept.settings;
  if (kept.fitting > 0 && kept.settings > 1 && each > 1) {
    constexpr std::int64_t kUsualFront = 20;
    if (each >= kUsualFront) budget.take(front("peak_memory_gib", {"setting"}), "each setting's front against memory");
    if (budget.take(fastest(each, {"setting"}), fmt::format("each setting's {} fastest", text::with_commas(each))))
      kept.top_of_setting = each;
  }
  budget.take_sample(wanted, kept.points);

  kept.rows = budget.rows();
  kept.how = fmt::format("This page holds {} of the {} points: {}.", text::with_commas(std::ssize(kept.rows)),
                         text::with_commas(kept.points), budget.account());
  return kept;
}

}  // namespace ranksweep::web
