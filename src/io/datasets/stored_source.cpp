// Sweep and trace files. A trace's events also have their rank's columns and their trace's.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/datasets/source.hpp"
#include "io/store/reader.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

// Where a field's cells come from.
enum class Origin : std::uint8_t { own, sender, wait, rank_table, dp_group, trace_number, results };

class StoredSource final : public Source {
 public:
  StoredSource(const store::ResultFile& file, std::string table, std::optional<std::int64_t> only_trace)
      : Source(file.path(),
               file.kind() == store::FileKind::trace && table != "results" ? SourceKind::trace : SourceKind::sweep),
        file_(file),
        table_(std::move(table)) {
    const store::StoredTable results = file.table("/results");
    if (kind == SourceKind::sweep) {
      add_columns(results, Origin::own);
      if (results.find("step_time_s") != nullptr) usual_column = "step_time_s";
      return;
    }
    first_trace_ = only_trace.value_or(0);
    traces = only_trace ? 1 : results.rows();
    if (first_trace_ >= results.rows()) {
      throw text::InputError(fmt::format("{}: there is no trace {}; the file holds {}, numbered from 0", name,
                                         first_trace_, results.rows()));
    }
    const store::StoredTable events = file.table(path_of(first_trace_, table_));
    add_columns(events, Origin::own);
    if (events.find("src_rank") != nullptr) add({"rank"}, Origin::sender);
    if (events.find("ready_ns") != nullptr) add({"wait_ns", tables::CellKind::number, "ns"}, Origin::wait);
    own_fields_ = fields.size();
    if (tables::find_field(fields, "rank") && file.has_table(path_of(first_trace_, "ranks"))) {
      add_columns(file.table(path_of(first_trace_, "ranks")), Origin::rank_table);
      if (tables::find_field(fields, "pp")) add({"pipeline_stage"}, Origin::rank_table, "pp");
      if (file.has_table(path_of(first_trace_, "groups"))) add({"dp_group"}, Origin::dp_group);
    }
    first_trace_field = fields.size();
    add({"trace"}, Origin::trace_number);
    add_columns(results, Origin::results);
    if (events.find("duration_ns") != nullptr) usual_column = "duration_ns";
    hint = fmt::format(" (this is the table '{}'; --table chooses another)", table_);
  }

  bool owns(const std::string& column) const {
    return tables::find_field(fields, column).value_or(own_fields_) < own_fields_;
  }

  void scan(const std::vector<Use>& uses, const Visit& visit) override {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (uses[field] == Use::number && fields[field].kind == tables::CellKind::text) {
        throw text::InputError(fmt::format("{}: '{}' holds text; use it with --group-by", name, fields[field].name));
      }
    }
    if (kind == SourceKind::sweep) scan_table(file_.table("/results"), 0, uses, visit);
    for (std::int64_t trace = first_trace_; trace < first_trace_ + traces; ++trace) {
      scan_table(file_.table(path_of(trace, table_)), trace, uses, visit);
    }
  }

 private:
  struct Feed {
    std::size_t field = 0;
    std::optional<store::ColumnReader> column, subtracted;
    std::vector<tables::Cell> lookup;  // what the column's values stand for; with no column, the one value
  };

  static std::string path_of(std::int64_t trace, const std::string& table) {
    return fmt::format("/traces/{}/{}", trace, table);
  }

  void add(tables::Field field, Origin origin, const std::string& stored_name = {}) {
    if (std::ranges::find(fields, field.name, &tables::Field::name) != fields.end()) {
      // A rank's `pp` is its stage, and so the trace's count of stages needs another name.
      if (origin != Origin::results || field.name == "trace") return;
      field.name.insert(0, "trace_");
    }
    stored_names_.push_back(stored_name);
    fields.push_back(std::move(field));
    origins_.push_back(origin);
  }

  void add_columns(const store::StoredTable& table, Origin origin) {
    for (const Column& column : table.columns()) add(field_of(column), origin, column.name);
  }

  std::vector<tables::Cell> category_cells(const Column& column) {
    std::vector<tables::Cell> cells;
    cells.reserve(column.categories.size());
    for (const std::string& category : column.categories) cells.push_back(words.cell(category));
    return cells;
  }

  void look_up(std::span<tables::Cell> cells, const std::vector<tables::Cell>& lookup) const {
    for (tables::Cell& cell : cells) {
      if (!(cell >= 0 && cell < static_cast<double>(lookup.size()))) {
        throw text::InputError(fmt::format("{}: damaged: an event names rank {}, which the trace lacks", name, cell));
      }
      cell = lookup[static_cast<std::size_t>(cell)];
    }
  }

  std::vector<tables::Cell> cells_of(store::ColumnReader column, std::int64_t first, std::int64_t count) {
    std::vector<tables::Cell> cells(count);
    column.read(first, cells);
    if (!column.info().categories.empty()) look_up(cells, category_cells(column.info()));
    return cells;
  }

  // The group_id of each rank's data-parallel group.
  std::vector<tables::Cell> dp_groups(std::int64_t trace, std::int64_t ranks) {
    const store::StoredTable table = file_.table(path_of(trace, "groups"));
    const std::vector<tables::Cell> kinds = cells_of(table.column("group"), 0, table.rows());
    const std::vector<tables::Cell> numbers = cells_of(table.column("group_id"), 0, table.rows());
    const std::vector<std::int64_t> members = table.column("rank").all_integers();
    std::vector<tables::Cell> groups(ranks, kUnknown);
    for (std::size_t row = 0; row < members.size(); ++row) {
      if (words.spelling(kinds[row]) == "dp" && members[row] >= 0 && members[row] < ranks) {
        groups[members[row]] = numbers[row];
      }
    }
    return groups;
  }

  Feed feed_for(std::size_t field, const store::StoredTable& table, std::int64_t trace) {
    const std::string& column = stored_names_[field];
    Feed feed{field};
    switch (origins_[field]) {
      case Origin::own:
        feed.column = table.column(column);
        feed.lookup = category_cells(feed.column->info());
        break;
      case Origin::sender: feed.column = table.column("src_rank"); break;
      case Origin::wait:
        feed.column = table.column("start_ns");
        feed.subtracted = table.column("ready_ns");
        break;
      case Origin::dp_group:
      case Origin::rank_table: {
        const store::StoredTable ranks = file_.table(path_of(trace, "ranks"));
        feed.column = table.column(table.find("rank") != nullptr ? "rank" : "src_rank");
        feed.lookup = origins_[field] == Origin::dp_group ? dp_groups(trace, ranks.rows())
                                                          : cells_of(ranks.column(column), 0, ranks.rows());
        break;
      }
      case Origin::trace_number: feed.lookup = {static_cast<double>(trace)}; break;
      case Origin::results: feed.lookup = cells_of(file_.table("/results").column(column), trace, 1); break;
    }
    return feed;
  }

  void fill(Feed& feed, std::int64_t first, std::vector<tables::Cell>& cells) const {
    if (!feed.column) {
      std::ranges::fill(cells, feed.lookup[0]);
      return;
    }
    feed.column->read(first, cells);
    if (!feed.lookup.empty()) {
      look_up(cells, feed.lookup);
    } else if (is_real(feed.column->info().type)) {
      // A stored NaN may have any payload, and must not pass for a word.
      for (tables::Cell& cell : cells) cell = std::isfinite(cell) ? cell : kUnknown;
    }
    if (!feed.subtracted) return;
    std::vector<tables::Cell> subtracted(cells.size());
    feed.subtracted->read(first, subtracted);
    for (std::size_t row = 0; row < cells.size(); ++row) cells[row] -= subtracted[row];
  }

  void scan_table(const store::StoredTable& table, std::int64_t trace, const std::vector<Use>& uses,
                  const Visit& visit) {
    std::vector<Feed> feeds;
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (uses[field] != Use::none) feeds.push_back(feed_for(field, table, trace));
    }
    tables::Batch batch{0, std::vector<std::vector<tables::Cell>>(fields.size())};
    for (std::int64_t first = 0; first < table.rows(); first += kBatchRows) {
      batch.rows = std::min<std::size_t>(kBatchRows, table.rows() - first);
      for (Feed& feed : feeds) {
        batch.columns[feed.field].resize(batch.rows);
        fill(feed, first, batch.columns[feed.field]);
      }
      visit(batch);
    }
  }

  store::ResultFile file_;
  std::string table_;
  std::vector<Origin> origins_;
  std::vector<std::string> stored_names_;
  std::size_t own_fields_ = 0;
  std::int64_t first_trace_ = 0;
};

}  // namespace

tables::Field field_of(const Column& column) {
  const tables::CellKind plain = column.type == ColumnType::boolean ? tables::CellKind::flag : tables::CellKind::number;
  return {column.name, column.categories.empty() ? plain : tables::CellKind::text, column.unit, column.categories};
}

std::unique_ptr<Source> open_stored_source(const store::ResultFile& file, const SourceOptions& options) {
  const auto open = [&](const std::string& table) {
    return std::make_unique<StoredSource>(file, table, options.trace);
  };
  std::vector<std::string> tables;
  if (file.kind() == store::FileKind::trace && file.table("/results").rows() > 0) {
    for (const std::string& member : file.members("/traces/0")) {
      if (file.has_table("/traces/0/" + member))
        tables.insert(member == "compute" ? tables.begin() : tables.end(), member);
    }
  }
  tables.emplace_back("results");
  if (!options.table.empty()) {
    if (std::ranges::find(tables, options.table) != tables.end()) return open(options.table);
    throw text::InputError(fmt::format("{}: there is no table {}; {}", file.path(),
                                       tables::quoted_excerpt(options.table), text::suggestion(options.table, tables)));
  }
  for (const std::string& table : tables) {
    auto source = open(table);
    const auto has = [&](const std::string& column) { return tables::find_field(source->fields, column).has_value(); };
    const bool has_values = options.column.empty() ? !source->usual_column.empty()
                            : table == "results"   ? has(options.column)
                                                   : source->owns(options.column);
    if (has_values && std::ranges::all_of(options.group_by, has)) return source;
  }
  return open(tables[0]);
}

}  // namespace ranksweep::datasets
