#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <ranksweep/ranksweep.hpp>

#include "core/search/result_rows.hpp"
#include "io/spec/spec.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep {
namespace {

using Columns = std::vector<Column>;

template <typename Load>
search::Space space_of(Load load) {
  try {
    search::Space space(load().sweep);
    if (space.size() == 0) throw text::InputError(space.why_empty());
    return space;
  } catch (const text::InputError& error) {
    throw Error(error.what());
  }
}

std::vector<std::string> names_in(const Columns& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::size_t position_in(const Columns& columns, const std::string& name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end())
    throw Error(fmt::format("no column '{}'; {}", name, text::suggestion(name, names_in(columns))));
  return static_cast<std::size_t>(found - columns.begin());
}

bool holds_names(const Column& column) { return !column.categories.empty(); }

}  // namespace

struct PointResult::Row {
  std::shared_ptr<const Columns> columns;
  std::vector<double> values;
};

struct Study::Points {
  explicit Points(search::Space legal)
      : space(std::move(legal)), columns(std::make_shared<Columns>(search::result_columns(space.sweep()))) {}

  // An evaluator caches what points share, and serves one thread at a time.
  std::unique_ptr<search::ResultRows> borrow() const {
    const std::lock_guard lock(mutex);
    if (idle.empty()) return std::make_unique<search::ResultRows>(space.sweep());
    std::unique_ptr<search::ResultRows> evaluator = std::move(idle.back());
    idle.pop_back();
    return evaluator;
  }
  void give_back(std::unique_ptr<search::ResultRows> evaluator) const {
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(evaluator));
  }

  search::Space space;
  std::shared_ptr<const Columns> columns;
  mutable std::mutex mutex;
  mutable std::vector<std::unique_ptr<search::ResultRows>> idle;
};

PointResult::PointResult(std::shared_ptr<const Row> row) : row_(std::move(row)) {}

std::vector<std::string> PointResult::columns() const { return names_in(*row_->columns); }

double PointResult::number(const std::string& column) const {
  const std::size_t position = position_in(*row_->columns, column);
  if (holds_names((*row_->columns)[position])) throw Error(fmt::format("'{}' holds names; use text()", column));
  return row_->values[position];
}

std::string PointResult::text(const std::string& column) const {
  const std::size_t position = position_in(*row_->columns, column);
  const Column& declared = (*row_->columns)[position];
  const double value = row_->values[position];
  if (holds_names(declared)) return declared.categories[static_cast<std::size_t>(value)];
  if (declared.type == ColumnType::boolean) return value != 0 ? "true" : "false";
  return std::isnan(value) ? "" : fmt::format("{}", value);
}

Study::Study(std::shared_ptr<const Points> points) : points_(std::move(points)) {}

Study Study::load(const std::string& path, const std::vector<std::string>& settings) {
  return Study(
      std::make_shared<Points>(space_of([&] { return spec::load_spec({.path = path, .settings = settings}); })));
}

Study Study::parse(const std::string& yaml, const std::vector<std::string>& settings) {
  return Study(std::make_shared<Points>(
      space_of([&] { return spec::for_estimates(spec::load_spec_text(yaml, "spec", {.settings = settings})); })));
}

std::int64_t Study::size() const { return points_->space.size(); }

PointResult Study::estimate(std::int64_t point) const {
  if (point < 0 || point >= size()) throw Error(fmt::format("no point {}; use 0 to {}", point, size() - 1));
  auto row = std::make_shared<PointResult::Row>();
  row->columns = points_->columns;
  std::unique_ptr<search::ResultRows> evaluator = points_->borrow();
  const auto values = evaluator->evaluate(points_->space, point, 1);
  for (std::size_t column = 0; column < values.size(); ++column) {
    row->values.push_back(values[column].number((*row->columns)[column].type, 0));
  }
  points_->give_back(std::move(evaluator));
  return PointResult(std::move(row));
}

}  // namespace ranksweep
