#include "analysis/reports/simulated_tenants.hpp"

#include <fmt/core.h>

#include <map>

#include "io/datasets/dataset_names.hpp"
#include "io/datasets/input_files.hpp"
#include "io/datasets/moments.hpp"
#include "io/store/stored_scenario.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

store::StoredScenario chosen_scenario(const store::ResultFile& file, const datasets::InputOptions& options,
                                      datasets::Notes& notes) {
  if (options.where.empty()) {
    store::StoredScenario scenario(file, options.trace.value_or(0));
    if (!options.trace && scenario.scenarios > 1)
      notes.push_back(fmt::format("{} holds {} scenarios, and this is the first; --where or --trace chooses another",
                                  file.path(), scenario.scenarios));
    return scenario;
  }
  if (options.trace) throw text::InputError("--where and --trace both choose a scenario; give one");
  const datasets::InputOptions query{.column = "trace", .where = options.where, .table = "results"};
  const datasets::Moments traces =
      datasets::moments_of(datasets::load_datasets({file.path()}, query, notes).front().values);
  store::StoredScenario scenario(file, static_cast<std::int64_t>(traces.min));
  if (traces.max > static_cast<double>(scenario.jobs.back().trace)) {
    throw text::InputError(
        fmt::format("--where '{}' leaves several scenarios, whose jobs never met; narrow it, as with 'scenario == {}'",
                    text::printable(options.where), scenario.number));
  }
  return scenario;
}

datasets::Dataset empty_dataset(const store::StoredJob& job, const std::string& path) {
  return {.name = job.name,
          .file_name = job.name,
          .path = path,
          .group = {{"job", job.name}},
          .column = "step_time_s",
          .unit = "s",
          .model = job.model,
          .device = job.device,
          .batch = job.batch,
          .seq_len = job.seq_len,
          .gpus = job.gpus,
          .tokens = 0,
          .busy_s = 0};
}

void add_step(datasets::Dataset& dataset, std::int64_t nanos) {
  const double seconds = static_cast<double>(nanos) / 1e9;
  dataset.values.push_back(seconds);
  dataset.throughput.push_back(dataset.batch * dataset.seq_len / seconds);
  dataset.tokens += dataset.batch * dataset.seq_len;
  dataset.busy_s += seconds;
}

}  // namespace

std::optional<SharedRun> load_simulated_tenants(const std::vector<std::string>& inputs,
                                                const datasets::InputOptions& options, datasets::Notes& notes) {
  if (inputs.size() != 1 || !options.column.empty() || !options.group_by.empty() || !options.table.empty())
    return std::nullopt;
  datasets::Notes unheard;
  const std::vector<datasets::InputFile> files = datasets::find_input_files(inputs, options, unheard);
  if (files.size() != 1 || !datasets::is_result_file(files.front().path)) return std::nullopt;
  const store::ResultFile file(files.front().path);
  if (!store::has_fabric(file)) return std::nullopt;
  const store::StoredScenario scenario = chosen_scenario(file, options, notes);
  const timeline::StepRows& steps = scenario.steps;

  SharedRun run;
  std::map<std::string, Baseline> baselines;
  std::size_t row = 0;
  for (const store::StoredJob& job : scenario.jobs) {
    datasets::Dataset shared = empty_dataset(job, file.path());
    datasets::Dataset solo = shared;
    for (; row < steps.size() && steps.trace[row] == job.trace; ++row) {
      if (steps.step[row] < options.warmup || steps.solo_duration_ns[row] < 0) continue;
      add_step(shared, steps.duration_ns[row]);
      add_step(solo, steps.solo_duration_ns[row]);
      const double start = static_cast<double>(steps.start_ns[row]) / 1e9;
      const double end = static_cast<double>(steps.start_ns[row] + steps.duration_ns[row]) / 1e9;
      shared.iterations.push_back(steps.step[row]);
      shared.timestamps.push_back((start + end) / 2);
      shared.began_s = std::fmin(shared.began_s, start);
      shared.ended_s = end;
    }
    if (job.is_cut_off()) {
      notes.push_back(fmt::format("a failure cut off {} after {} of {} steps, {}", job.name, job.steps_done, job.steps,
                                  shared.values.empty() ? "so it is left out" : "and only those are judged"));
    }
    if (shared.values.empty()) continue;
    solo.name += " alone";
    baselines[job.name] = baseline_from(std::move(solo));
    run.tenants.push_back(std::move(shared));
  }
  if (run.tenants.empty())
    throw text::InputError(fmt::format("{}: no job has a step to judge: {}", file.path(),
                                       options.warmup > 0 ? "--warmup leaves none" : "failures cut them all off"));
  datasets::keep_named(run.tenants, options.datasets);
  for (const datasets::Dataset& tenant : run.tenants) run.solo.push_back(std::move(baselines[tenant.name]));
  return run;
}

}  // namespace ranksweep::reports
