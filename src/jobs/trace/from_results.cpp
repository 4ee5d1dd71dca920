#include "jobs/trace/from_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/search/space.hpp"
#include "io/datasets/best_rows.hpp"
#include "io/spec/stored_point.hpp"
#include "io/store/stored_rows.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/trace/trace_job.hpp"

namespace ranksweep::trace {
namespace {

// The sections that decide which points there are.
std::string_view axes_text(const spec::Spec& spec) {
  return std::string_view(spec.resolved_text).substr(0, spec.resolved_text.find("\nkeep:"));
}

// The row's own point number is only a hint, since another release may number a setting's points differently.
std::int64_t number_of_row(const search::Space& space, const format::Table& rows, const std::vector<format::Value>& row,
                           const std::string& path) {
  const spec::CellText cell = [&](std::string_view column) {
    const auto found = std::ranges::find(rows.columns, column, &format::TableColumn::key);
    if (found == rows.columns.end())
      throw text::InputError(fmt::format("{}: the results lack the column {}", path, column));
    const format::Value& value = row[found - rows.columns.begin()];
    const auto* text = std::get_if<std::string>(&value.data);
    return text != nullptr ? *text : format::csv_field(value);
  };
  const parallel::Layout layout = spec::stored_point(space.sweep(), cell).layout;
  const std::int64_t setting = std::stoll(cell("setting"));
  const auto matches = [&](std::int64_t number) {
    return number >= space.first_point(setting) && number < space.first_point(setting + 1) &&
           space.point(number).layout == layout;
  };
  if (const std::int64_t hint = std::stoll(cell("point")); matches(hint)) return hint;
  for (std::int64_t number = space.first_point(setting); number < space.first_point(setting + 1); ++number) {
    if (matches(number)) return number;
  }
  throw text::InputError(
      fmt::format("{}: point {} is not a legal point of the file's spec; run the sweep again", path, cell("point")));
}

}  // namespace

std::unique_ptr<runner::Job> load_trace_job(const spec::SpecOptions& spec, const FromOptions& from) {
  if (from.path.empty()) {
    if (from.top || !from.by.empty() || !from.where.empty() || !from.group_by.empty()) {
      throw text::InputError(
          "--top, --by, --where and --group-by choose among a sweep's results, so they need --from; "
          "to trace a spec's best points, set `keep: {best: N}`");
    }
    return make_trace_job(spec::load_spec(spec));
  }
  const store::ResultFile file(from.path);
  const std::optional<std::string> text = file.text("spec");
  if (!text) throw text::InputError(from.path + " holds no spec, so its points cannot be rebuilt");
  const spec::Spec stored = spec::load_spec_text(*text, from.path);
  const spec::Spec wanted = spec.path.empty() ? spec::load_spec_text(*text, from.path, spec) : spec::load_spec(spec);
  if (axes_text(wanted) != axes_text(stored)) {
    throw text::InputError(
        fmt::format("--from takes the models, clusters, training and layouts from {}, but the spec or the "
                    "flags give others; keep only the `trace` keys, as in --set trace.jitter=2%",
                    from.path));
  }
  datasets::BestQuery query{.where = from.where, .group_by = from.group_by};
  query.top = from.top.value_or(query.top);
  if (!from.by.empty()) query.by = from.by;
  const format::Table rows = store::stored_rows(file.table("/results"), datasets::best_rows(file, query));
  const search::Space space(wanted.sweep);
  std::vector<std::int64_t> points;
  for (const std::vector<format::Value>& row : rows.rows) {
    // A trace file lists a point once for each of its traces.
    const std::int64_t number = number_of_row(space, rows, row, from.path);
    if (file.kind() == store::FileKind::sweep || std::ranges::count(points, number) == 0) points.push_back(number);
  }
  return make_trace_job(wanted, points);
}

}  // namespace ranksweep::trace
