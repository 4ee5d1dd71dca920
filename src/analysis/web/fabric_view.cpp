#include <map>

#include "analysis/reports/fabric_summary.hpp"
#include "analysis/web/page_values.hpp"
#include "analysis/web/views.hpp"

namespace ranksweep::web {
namespace {

// The busiest links, each with its load in the intervals in which it had one: runs of start, length and load.
format::Value loads_value(const store::ResultFile& file, const store::StoredScenario& scenario) {
  constexpr std::size_t kMostCharted = 16;
  const std::vector<std::size_t> busiest = reports::busiest_links(scenario.links, kMostCharted);
  std::map<std::size_t, format::Value::Array> runs;
  for (const std::size_t link : busiest) runs[link] = {};
  const timeline::LoadRows loads = scenario.read_loads(file);
  for (std::size_t row = 0; row < loads.size(); ++row) {
    const auto own = runs.find(loads.link[row]);
    if (own == runs.end()) continue;
    const double seconds = static_cast<double>(loads.duration_ns[row]) / 1e9;
    own->second.insert(
        own->second.end(),
        {rounded_value(static_cast<double>(loads.start_ns[row]) / 1e9), rounded_value(seconds),
         rounded_value(static_cast<double>(loads.bytes[row]) / seconds / scenario.links.rate[own->first], 3)});
  }
  format::Value::Array links;
  for (const std::size_t link : busiest)
    links.emplace_back(
        format::Value::Object{{"name", reports::link_name(scenario.links, link)}, {"loads", runs[link]}});
  return links;
}

}  // namespace

format::Value::Object fabric_view(const store::ResultFile& file, const HtmlOptions& options) {
  const store::StoredScenario scenario(file, options.input.trace.value_or(0));
  format::Value::Array jobs;
  double end = 0;
  for (const store::StoredJob& job : scenario.jobs) {
    jobs.emplace_back(format::Value::Object{
        {"name", job.name}, {"shared", job.step_time}, {"solo", job.solo_step_time}, {"slowdown", job.slowdown}});
    end = std::max(end, job.end);
  }
  return {{"view", "fabric"},
          {"scenario", scenario.number},
          {"scenarios", scenario.scenarios},
          {"duration_s", end},
          {"report", report_value(reports::fabric_report(scenario))},
          {"jobs", jobs},
          {"links", loads_value(file, scenario)}};
}

}  // namespace ranksweep::web
