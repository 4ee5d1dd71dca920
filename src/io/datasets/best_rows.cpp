#include "io/datasets/best_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/datasets/grouping.hpp"
#include "io/datasets/source.hpp"
#include "io/tables/where.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

// Less is better in every score.
struct ScoredRow {
  std::vector<double> scores;
  std::int64_t row = 0;

  bool operator<(const ScoredRow& other) const { return std::tie(scores, row) < std::tie(other.scores, other.row); }
};

// The rows of one group that are still in the running. Rows must be offered in ascending order.
class Contenders {
 public:
  void offer_for_top(const ScoredRow& offered, std::size_t top) {
    if (full_ && !(offered < rows_[top - 1])) return;
    rows_.push_back(offered);
    if (rows_.size() < 2 * top) return;
    finish(top);
    full_ = true;
  }

  void offer_for_front(const ScoredRow& offered) {
    const auto covers = [](const ScoredRow& one, const ScoredRow& other) {
      return std::ranges::equal(one.scores, other.scores, std::less_equal());
    };
    const auto better = std::ranges::find_if(rows_, [&](const ScoredRow& held) { return covers(held, offered); });
    if (better != rows_.end()) {
      std::iter_swap(better, rows_.begin());  // It will probably beat the next row too.
      return;
    }
    std::erase_if(rows_, [&](const ScoredRow& held) { return covers(offered, held); });
    rows_.push_back(offered);
  }

  void finish(std::size_t top) {
    std::sort(rows_.begin(), rows_.end());
    if (rows_.size() > top) rows_.resize(top);
  }

  const std::vector<ScoredRow>& rows() const { return rows_; }

 private:
  std::vector<ScoredRow> rows_;
  bool full_ = false;
};

bool is_best_when_least(const Column& column) {
  const auto among = [](const std::string& text, Aliases list) { return std::ranges::find(list, text) != list.end(); };
  return among(column.unit, {"s", "d", "h", "GiB", "B", "MWh", "currency", "1/h", "Gb/s"}) ||
         among(column.name, {"gpus", "memory_utilization", "network_utilization", "point", "cost", "step_time_s"});
}

class BestScan {
 public:
  BestScan(const store::ResultFile& file, const BestQuery& query)
      : query_(query),
        objectives_(objectives_of(file.table("/results"), query)),
        source_(open_stored_source(file, {.table = "results"})),
        where_(query.where, source_->fields),
        grouping_(fields_named(comma_separated(query.group_by))),
        top_(query.top > 0 && query.top <= kMostBestRows ? query.top : kMostBestRows + 1) {
    std::vector<Use> uses(source_->fields.size());
    for (const Objective& objective : objectives_) scored_.push_back(*find_field(source_->fields, objective.column));
    if (!query.include_unfit) fits_ = find_field(source_->fields, "fits");
    if (fits_) uses[*fits_] = Use::any;
    if (query.headroom > 0) fullness_ = find_field(source_->fields, "memory_utilization");
    if (fullness_) uses[*fullness_] = Use::any;
    for (const auto& fields : {where_.fields(), grouping_.fields(), scored_}) {
      for (const std::size_t field : fields) uses[field] = Use::any;
    }
    source_->scan(uses, [&](const tables::Batch& batch) { take(batch); });
  }

  std::vector<std::int64_t> rows(Notes* notes) {
    if (groups_.empty()) throw text::InputError(fmt::format("{}: {}", source_->name, why_none()));
    if (unscored_ > 0 && notes != nullptr) {
      notes->push_back(fmt::format("left out for lack of a figure to compare: {}", text::counted(unscored_, "point")));
    }
    for (Contenders& group : groups_) group.finish(top_);
    std::ranges::sort(groups_,
                      [](const Contenders& left, const Contenders& right) { return left.rows()[0] < right.rows()[0]; });
    std::vector<std::int64_t> rows;
    for (const Contenders& group : groups_) {
      for (const ScoredRow& scored : group.rows()) rows.push_back(scored.row);
    }
    if (std::ssize(rows) > kMostBestRows) {
      throw text::InputError(
          fmt::format("more than the limit of {} points would be listed; lower --top, or use 'export'",
                      text::with_commas(kMostBestRows)));
    }
    return rows;
  }

 private:
  std::vector<std::size_t> fields_named(const std::vector<std::string>& names) const {
    std::vector<std::size_t> fields;
    for (const std::string& name : names) {
      const auto field = find_field(source_->fields, name);
      if (!field) throw text::InputError("--group-by: " + tables::no_such_field(source_->fields, name));
      fields.push_back(*field);
    }
    return fields;
  }

  void take(const tables::Batch& batch) {
    const std::vector<std::uint8_t> kept = where_.select(batch, source_->words);
    ScoredRow offered{std::vector<double>(scored_.size())};
    for (std::size_t row = 0; row < batch.rows; ++row) {
      offered.row = rows_++;
      if (kept[row] == 0) continue;
      ++passing_;
      if (fits_ && batch.columns[*fits_][row] == 0) continue;
      if (fullness_ && batch.columns[*fullness_][row] > 1 - query_.headroom) continue;
      bool known = true;
      for (std::size_t index = 0; index < scored_.size(); ++index) {
        const tables::Cell cell = batch.columns[scored_[index]][row];
        offered.scores[index] = objectives_[index].greatest ? -cell : cell;
        known = known && !std::isnan(cell);
      }
      if (!known) {
        ++unscored_;
        continue;
      }
      const std::size_t group = grouping_.group_of(batch, row);
      if (group == groups_.size()) groups_.emplace_back();
      if (query_.pareto.empty()) {
        groups_[group].offer_for_top(offered, top_);
      } else {
        groups_[group].offer_for_front(offered);
      }
    }
  }

  std::string why_none() const {
    if (rows_ == 0) return "it holds no points";
    if (passing_ == 0) return fmt::format("none of its {} passes --where", text::counted(rows_, "point"));
    if (unscored_ == 0) {
      return fmt::format("none of the {}{} fits in memory{}; --include-unfit --by memory_utilization shows the nearest",
                         text::counted(passing_, "point"), passing_ < rows_ ? " that --where keeps" : "",
                         fullness_ ? " with that --headroom" : "");
    }
    return fmt::format(
        "no point has a figure for {}; a cost needs a price for every pool, and a whole run's figures need "
        "training.tokens",
        query_.pareto.empty() ? query_.by : query_.pareto);
  }

  const BestQuery& query_;
  std::vector<Objective> objectives_;
  std::unique_ptr<Source> source_;
  std::optional<std::size_t> fullness_;
  tables::Where where_;
  Grouping grouping_;
  std::size_t top_;
  std::vector<std::size_t> scored_;
  std::optional<std::size_t> fits_;
  std::vector<Contenders> groups_;
  std::int64_t rows_ = 0, passing_ = 0, unscored_ = 0;
};

}  // namespace

std::vector<Objective> objectives_of(const store::StoredTable& results, const BestQuery& query) {
  const char* const option = query.pareto.empty() ? "--by" : "--pareto";
  std::vector<tables::Field> fields;
  for (const Column& column : results.columns()) fields.push_back({column.name});
  std::vector<Objective> objectives;
  for (const std::string& entry : comma_separated({query.pareto.empty() ? query.by : query.pareto})) {
    const std::vector<std::string> parts = text::split(entry, ':');
    const auto field = find_field(fields, parts[0]);
    if (!field) throw text::InputError(fmt::format("{}: {}", option, tables::no_such_field(fields, parts[0])));
    const Column& column = results.columns()[*field];
    if (!column.categories.empty()) {
      throw text::InputError(fmt::format("{}: '{}' holds text, which has no order; --group-by gives the best of each",
                                         option, column.name));
    }
    if (parts.size() > 2 || (parts.size() == 2 && parts[1] != "min" && parts[1] != "max")) {
      throw text::InputError(
          fmt::format("{}: '{}' will not do; write {}:min or {}:max", option, entry, column.name, column.name));
    }
    objectives.push_back({column.name, parts.size() == 2 ? parts[1] == "max" : !is_best_when_least(column)});
  }
  if (objectives.size() < (query.pareto.empty() ? 1 : 2)) {
    throw text::InputError(query.pareto.empty() ? "--by needs a column"
                                                : "--pareto needs two or more columns, as in cost,train_days");
  }
  return objectives;
}

std::vector<std::int64_t> best_rows(const store::ResultFile& file, const BestQuery& query, Notes* notes) {
  return BestScan(file, query).rows(notes);
}

std::int64_t kept_best(const store::ResultFile& file) {
  const auto kept = file.attribute("keep_best");
  return kept && std::holds_alternative<std::int64_t>(*kept) ? std::get<std::int64_t>(*kept) : 0;
}

std::string default_pareto(const store::ResultFile& file) {
  const store::StoredTable results = file.table("/results");
  const auto any_cell = [&](std::string_view name, auto holds) {
    if (results.find(name) == nullptr) return false;
    store::ColumnReader column = results.column(name);
    std::vector<double> cells;
    for (std::int64_t first = 0; first < column.rows(); first += column.chunk_rows()) {
      cells.resize(std::min(column.chunk_rows(), column.rows() - first));
      column.read(first, cells);
      if (std::ranges::any_of(cells, holds)) return true;
    }
    return false;
  };
  const auto known = [](double cell) { return !std::isnan(cell); };
  if (any_cell("cost", known)) return "train_days,cost";
  if (any_cell("cost_per_billion_tokens", known)) return "tokens_per_s,cost_per_billion_tokens";
  double first_count = 0;
  const bool gpus_vary = any_cell("gpus", [&](double gpus) {
    if (first_count == 0) first_count = gpus;
    return gpus != first_count;
  });
  return gpus_vary ? "tokens_per_s,gpus" : "tokens_per_s,peak_memory_gib";
}

}  // namespace ranksweep::datasets
