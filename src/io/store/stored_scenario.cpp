#include "io/store/stored_scenario.hpp"

#include "io/store/rows_reader.hpp"
#include "io/store/stored_rows.hpp"
#include "io/store/stored_trace.hpp"
#include "io/store/trace_schema.hpp"
#include "io/text/text.hpp"

namespace ranksweep::store {
namespace {

std::string fabric_in_words(const StoredTable& results, std::int64_t trace) {
  const auto cell = [&](std::string_view column) { return stored_text(results, trace, column); };
  std::string words =
      fmt::format("{}, {} to a leaf at {}:1", cell("topology") == "rail" ? "rail-optimised" : "Clos",
                  text::counted(static_cast<std::int64_t>(stored_number(results, trace, "nodes_per_leaf")), "node"),
                  cell("oversubscription"));
  if (cell("nodes_per_pod") != "0")
    words += fmt::format(", {} to a pod at {}:1", cell("nodes_per_pod"), cell("pod_oversubscription"));
  return fmt::format("{}, {} routing", words, cell("fabric_routing"));
}

}  // namespace

bool has_fabric(const ResultFile& file) {
  return file.kind() == FileKind::trace && file.attribute("scenarios").has_value();
}

const std::vector<std::string>& scenario_keys() {
  static const std::vector<std::string> keys{
      "topology",       "nodes_per_leaf", "oversubscription", "nodes_per_pod", "pod_oversubscription",
      "fabric_routing", "connections",    "spray_efficiency", "job_placement", "start_s"};
  return keys;
}

StoredScenario::StoredScenario(const ResultFile& file, std::int64_t trace) {
  const std::int64_t traces = count_traces(file);
  if (trace < 0 || trace >= traces)
    throw text::InputError(fmt::format("{} has no trace {}; its traces are 0 to {}", file.path(), trace, traces - 1));
  const AttributeValue attribute = file.attribute("jobs").value_or(0.0);
  const auto* count = std::get_if<std::int64_t>(&attribute);
  if (count == nullptr || *count < 1 || traces % *count != 0)
    throw text::InputError(fmt::format("{}: the file is damaged: its 'jobs' do not make whole scenarios", file.path()));
  number = trace / *count;
  scenarios = traces / *count;
  const StoredTable results = file.table("/results");
  fabric = fabric_in_words(results, trace);
  for (std::int64_t row = number * *count; std::ssize(jobs) < *count; ++row) {
    const auto word = [&](std::string_view column) { return stored_text(results, row, column); };
    const auto figure = [&](std::string_view column) { return stored_number(results, row, column); };
    jobs.push_back({row, word("job"), word("model"), word("device"), word("job_placement"), figure("gpus"),
                    figure("global_batch"), figure("seq_len"), figure("steps"), figure("steps_done"), figure("start_s"),
                    figure("duration_s"), figure("traced_step_time_s"), figure("solo_step_time_s"),
                    figure("sharing_slowdown")});
  }

  RowsReader<timeline::StepRows> step_rows(file, scenario_table_path<timeline::StepRows>(number));
  steps = step_rows.all();
  step_rows.require_within(steps.trace, jobs.front().trace, jobs.back().trace, "a trace is of another scenario");
  links = RowsReader<timeline::LinkRows>(file, scenario_table_path<timeline::LinkRows>(number)).all();
  RowsReader<timeline::LinkJobRows> job_rows(file, scenario_table_path<timeline::LinkJobRows>(number));
  link_jobs = job_rows.all();
  job_rows.require_within(link_jobs.trace, jobs.front().trace, jobs.back().trace, "a trace is of another scenario");
  job_rows.require(std::ranges::is_sorted(link_jobs.link), "its links are out of order");
  job_rows.require_within(link_jobs.link, 0, std::ssize(links.link) - 1, "a link is not in the links table");
}

timeline::LoadRows StoredScenario::read_loads(const ResultFile& file) const {
  RowsReader<timeline::LoadRows> reader(file, scenario_table_path<timeline::LoadRows>(number));
  timeline::LoadRows loads = reader.all();
  reader.require_within(loads.link, 0, std::ssize(links.link) - 1, "a link is not in the links table");
  return loads;
}

}  // namespace ranksweep::store
