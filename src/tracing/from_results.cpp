#include "tracing/from_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/best.hpp"
#include "space/space.hpp"
#include "spec/stored_point.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tracing/trace_job.hpp"

namespace ranksweep {
namespace {

// The sections that decide which points there are.
std::string_view axes_text(const Spec& spec) {
  return std::string_view(spec.resolved_text).substr(0, spec.resolved_text.find("\nkeep:"));
}

// The row's own point number is only a hint, since another release may number a setting's points differently.
std::int64_t number_of_row(const Space& space, const Table& rows, const std::vector<Value>& row,
                           const std::string& path) {
  const CellText cell = [&](std::string_view column) {
    const auto found = std::ranges::find(rows.columns, column, &TableColumn::key);
    if (found == rows.columns.end()) throw InputError(fmt::format("{}: the results lack the column {}", path, column));
    const Value& value = row[found - rows.columns.begin()];
    const auto* text = std::get_if<std::string>(&value.data);
    return text != nullptr ? *text : csv_field(value);
  };
  const Layout layout = stored_point(space.sweep(), cell).layout;
  const std::int64_t setting = std::stoll(cell("setting"));
  const auto matches = [&](std::int64_t number) {
    return number >= space.first_point(setting) && number < space.first_point(setting + 1) &&
           space.point(number).layout == layout;
  };
  if (const std::int64_t hint = std::stoll(cell("point")); matches(hint)) return hint;
  for (std::int64_t number = space.first_point(setting); number < space.first_point(setting + 1); ++number) {
    if (matches(number)) return number;
  }
  throw InputError(
      fmt::format("{}: point {} is not a legal point of the file's spec; run the sweep again", path, cell("point")));
}

}  // namespace

void add_from_options(Command& command, FromOptions& options) {
  command.option("--from", options.path,
                 "Trace the best points of this sweep file, as `ranksweep-report best` lists them");
  command.option("--top", options.top, "With --from: how many points; 10 by default, and 0 for all that fit");
  command.option("--by", options.by, "With --from: the column to rank by; tokens_per_s by default");
  command.option("--where", options.where, "With --from: only the points that pass this filter");
  command.repeated("--group-by", options.group_by, "With --from: the best points for each value of this column");
}

std::unique_ptr<Job> load_trace_job(const SpecOptions& spec, const FromOptions& from) {
  if (from.path.empty()) {
    if (from.top || !from.by.empty() || !from.where.empty() || !from.group_by.empty()) {
      throw InputError(
          "--top, --by, --where and --group-by choose among a sweep's results, so they need --from; "
          "to trace a spec's best points, set `keep: {best: N}`");
    }
    return make_trace_job(load_spec(spec));
  }
  const ResultFile file(from.path);
  const std::optional<std::string> text = file.text("spec");
  if (!text) throw InputError(from.path + " holds no spec, so its points cannot be rebuilt");
  const Spec stored = load_spec_text(*text, from.path);
  const Spec wanted = spec.path.empty() ? load_spec_text(*text, from.path, spec) : load_spec(spec);
  if (axes_text(wanted) != axes_text(stored)) {
    throw InputError(
        fmt::format("--from takes the models, clusters, training and layouts from {}, but the spec or the "
                    "flags give others; keep only the `trace` keys, as in --set trace.jitter=2%",
                    from.path));
  }
  BestQuery query{.where = from.where, .group_by = from.group_by};
  query.top = from.top.value_or(query.top);
  if (!from.by.empty()) query.by = from.by;
  const Table rows = stored_rows(file.table("/results"), best_rows(file, query));
  const Space space(wanted.sweep);
  std::vector<std::int64_t> points;
  for (const std::vector<Value>& row : rows.rows) {
    // A trace file lists a point once for each of its traces.
    const std::int64_t number = number_of_row(space, rows, row, from.path);
    if (file.kind() == FileKind::sweep || std::ranges::count(points, number) == 0) points.push_back(number);
  }
  return make_trace_job(wanted, points);
}

}  // namespace ranksweep
