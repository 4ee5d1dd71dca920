#include "jobs/trace/from_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/datasets/best_rows.hpp"
#include "io/datasets/stored_sweep.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/trace/trace_job.hpp"

namespace ranksweep::trace {
namespace {

// The sections that decide which points there are.
std::string_view axes_text(const spec::Spec& spec) {
  return std::string_view(spec.resolved_text).substr(0, spec.resolved_text.find("\nkeep:"));
}

}  // namespace

std::unique_ptr<runner::Job> load_trace_job(const spec::SpecOptions& spec, const FromOptions& from,
                                            std::int64_t shards) {
  if (from.path.empty()) {
    if (from.top || !from.by.empty() || !from.where.empty() || !from.group_by.empty()) {
      throw text::InputError(
          "--top, --by, --where and --group-by choose among a sweep's results, so they need --from; "
          "to trace a spec's best points, set `keep: {best: N}`");
    }
    return make_trace_job(spec::load_trace_spec(spec), {}, shards);
  }
  const store::ResultFile file(from.path);
  const std::optional<std::string> text = file.text("spec");
  if (!text) throw text::InputError(from.path + " holds no spec, so its points cannot be rebuilt");
  const spec::Spec stored = spec::load_spec_text(*text, from.path);
  if (!stored.fabric.jobs.empty())
    throw text::InputError(from.path +
                           " holds jobs that shared a fabric, and no sweep to choose from; trace their spec instead");
  const spec::Spec wanted =
      spec.path.empty() && !spec.text ? spec::load_spec_text(*text, from.path, spec) : spec::load_trace_spec(spec);
  if (axes_text(wanted) != axes_text(stored)) {
    throw text::InputError(
        fmt::format("--from takes the models, clusters, training and layouts from {}, but the spec or the "
                    "flags give others; keep only the `trace` keys, as in --set trace.jitter=2%",
                    from.path));
  }
  datasets::BestQuery query{.where = from.where, .group_by = from.group_by};
  query.top = from.top.value_or(query.top);
  if (!from.by.empty()) query.by = from.by;
  std::vector<search::ChosenPoint> points;
  for (search::ChosenPoint& point : datasets::stored_points(file, stored.sweep, datasets::best_rows(file, query))) {
    // A trace file lists a point once for each of its traces.
    const auto is_the_same = [&](const search::ChosenPoint& other) {
      return other.setting == point.setting && other.layout == point.layout;
    };
    if (file.kind() == store::FileKind::sweep || std::ranges::none_of(points, is_the_same))
      points.push_back(std::move(point));
  }
  return make_trace_job(wanted, points, shards);
}

}  // namespace ranksweep::trace
