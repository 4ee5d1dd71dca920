#include "analysis/diagnosis/run_log.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/datasets/device_match.hpp"
#include "io/datasets/time_unit.hpp"
#include "io/text/text.hpp"

namespace ranksweep::diagnosis {
namespace {

double batch_of(const RunLog& log) {
  return log.steps.back().batch > 0 ? log.steps.back().batch : log.facts.number({"global_batch", "global_batch_size"});
}

// torchtitan's head, as overrides.
std::vector<std::string> titan_settings(const datasets::RunFacts& facts) {
  if (facts.text({"framework"}) != "torchtitan") return {};
  std::vector<std::string> settings{"training.stack=torchtitan"};
  const auto copy = [&](std::string_view key, std::string_view fact) {
    if (!facts.text({fact}).empty()) settings.push_back(fmt::format("{}={}", key, facts.text({fact})));
  };
  const auto degree = [&](std::string_view fact) { return std::fmax(1, facts.number({fact})); };
  for (const char* axis : {"tp", "pp", "cp", "ep"}) copy(fmt::format("layout.{}", axis), fmt::format("mesh_{}", axis));
  copy("training.compile", "compile");
  if (degree("mesh_pp") == 1) copy("layout.micro_batch", "local_batch");
  const bool only_replicates = degree("mesh_dp_replicate") > 1 && degree("mesh_dp_shard") * degree("mesh_cp") == 1;
  settings.insert(settings.end(), {only_replicates ? "layout.zero=0" : "layout.zero=3", "layout.dp_overlap=true",
                                   "layout.sequence_parallel=true"});
  if (degree("mesh_dp_replicate") > 1 && !only_replicates) copy("layout.zero_group", "mesh_dp_shard");
  if (facts.text({"recompute"}) == "full") settings.emplace_back("layout.recompute=full");
  if (facts.text({"recompute"}) == "selective") settings.emplace_back("layout.recompute_modules=per_op");
  if (!facts.text({"fp8"}).empty())
    settings.insert(settings.end(), {"training.dtype=fp8", "training.precision_recipe=tensorwise"});
  return settings;
}

void complete_cluster(spec::SpecOptions& options, const RunLog& log) {
  if (options.cluster.empty()) {
    const datasets::DeviceMatch match = datasets::match_device(log.facts.text({"device_name"}));
    if (match.entry != nullptr) options.cluster = match.entry->pool.device.name;
    if (match.doubtful)
      text::warn(fmt::format("{}: its device is taken to be {}; --cluster names another", log.path, options.cluster));
  }
  const double gpus = log.facts.number(datasets::kGpuCountNames);
  const bool is_only_a_device = !options.cluster.empty() && options.cluster.find_first_of(" {+,") == std::string::npos;
  if (gpus >= 1 && is_only_a_device && std::isdigit(static_cast<unsigned char>(options.cluster[0])) == 0)
    options.cluster = fmt::format("{} x {}", gpus, options.cluster);
}

}  // namespace

RunLog read_run_log(const std::string& path, const std::string& column, const std::string& unit) {
  const std::unique_ptr<datasets::Source> source = datasets::open_source(path, {.column = column});
  datasets::settle_time_unit(*source, {.column = column, .needs_times = true, .unit = unit});
  const std::vector<tables::Field>& fields = source->fields;
  const std::optional<std::size_t> time =
      column.empty() ? datasets::obvious_field(*source) : tables::find_field(fields, column);
  if (!time) throw text::InputError(fmt::format("{}: {}", path, tables::no_such_field(fields, column)));
  const std::optional<double> scale = tables::seconds_in(fields[*time].unit);
  if (!scale)
    throw text::InputError(
        fmt::format("{}: '{}' has no unit of time; state one with --unit s", path, fields[*time].name));
  const std::array places{time,
                          datasets::first_field(fields, datasets::kIterationNames),
                          datasets::first_field(fields, {"clock", "wall_time"}),
                          datasets::first_field(fields, {"global_batch_size"}),
                          datasets::first_field(fields, {"run"}),
                          datasets::first_field(fields, {"saves"})};
  std::vector<datasets::Use> uses(fields.size());
  for (const auto& place : places) {
    if (place) uses[*place] = place == time ? datasets::Use::number : datasets::Use::any;
  }
  RunLog log{path};
  std::size_t rows = 0;
  source->scan(uses, [&](tables::Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row, ++rows) {
      const auto cell = [&](std::size_t which) {
        return places[which] ? batch.columns[*places[which]][row] : kUnknown;
      };
      if (!(cell(0) > 0)) continue;
      log.steps.push_back({.iteration = std::isnan(cell(1)) ? static_cast<double>(rows + 1) : cell(1),
                           .seconds = cell(0) * *scale,
                           .clock = cell(2),
                           .batch = cell(3),
                           .run = cell(4) > 1 && cell(4) < 1e9 ? static_cast<int>(cell(4)) - 1 : 0,
                           .saves = cell(5) > 0});
    }
  });
  log.facts = source->facts;
  for (const std::string& note : source->notes) {
    if (note.find("--group-by") == std::string::npos) text::warn(note);
  }
  if (log.steps.empty()) throw text::InputError(fmt::format("{}: it has no step with a time", path));
  const auto leave_out = [&](auto is_other, std::string_view why) {
    if (const auto count = std::erase_if(log.steps, is_other); count > 0)
      text::warn(
          fmt::format("{}: left out {}: {}", path, why, text::counted(static_cast<std::int64_t>(count), "line")));
  };
  if (rows > log.steps.size())
    text::warn(fmt::format("{}: rows without a step time are left out: {}", path, rows - log.steps.size()));
  if (!source->usual_group.empty())
    leave_out([first = log.steps[0].run](const LoggedStep& step) { return step.run != first; },
              "as later runs of another size");
  leave_out([last = log.steps.back().batch](const LoggedStep& step) { return std::islessgreater(step.batch, last); },
            "since their batch is not the last one");
  return log;
}

spec::SpecOptions completed_options(spec::SpecOptions options, const RunLog& log) {
  const datasets::RunFacts& facts = log.facts;
  if (!options.path.empty() || options.text) return options;
  complete_cluster(options, log);
  if (!options.megatron_args.empty()) return options;
  const bool has_shape = !facts.text({"num_layers"}).empty();
  if (!has_shape && options.model.empty()) {
    throw text::InputError(fmt::format(
        "{}: the log does not print its model; give the job with --megatron-args FILE, a spec, or --model", log.path));
  }
  const auto is_set = [](const std::string& setting) { return setting.starts_with("cluster"); };
  if (options.cluster.empty() && std::ranges::none_of(options.settings, is_set))
    throw text::InputError(
        fmt::format("{}: the log does not name its GPU; add it, as in --cluster h100-sxm", log.path));
  std::vector<std::string> defaults = titan_settings(facts);
  if (has_shape || !facts.text({"seq_length"}).empty()) {
    options.megatron_args = log.path;
    for (const auto& [key, value] : facts.all()) options.megatron_text += fmt::format("{} ... {}\n", key, value);
  } else if (defaults.empty() && options.settings.empty()) {
    text::warn(fmt::format("{}: the log does not print its layout, so the defaults stand for it; see --set layout.tp",
                           log.path));
  }
  if (options.global_batch.empty() && batch_of(log) > 0) options.global_batch = fmt::format("{}", batch_of(log));
  if (options.seq_len.empty()) options.seq_len = facts.text({"seq_length", "seq_len"});
  options.settings.insert(options.settings.begin(), defaults.begin(), defaults.end());
  return options;
}

void warn_of_mismatches(const parallel::Point& point, const RunLog& log) {
  const auto check = [&](std::string_view name, double logged, int given) {
    if (std::islessgreater(logged, given))
      text::warn(fmt::format("{}: the log has {} {}, but the job that it is set against has {}", log.path, name, logged,
                             given));
  };
  check("gpus", log.facts.number(datasets::kGpuCountNames), point.cluster.gpus());
  check("global_batch", batch_of(log), point.training.global_batch);
  check("seq_len", log.facts.number(datasets::kSequenceNames), point.training.seq_len);
  check("layers", log.facts.number({"num_layers"}), point.model.layers);
  check("tp", log.facts.number({"tensor_model_parallel_size", "mesh_tp"}), point.layout.tp);
  check("pp", log.facts.number({"pipeline_model_parallel_size", "mesh_pp"}), point.layout.pp);
  check("micro_batch", log.facts.number({"micro_batch_size"}), point.layout.micro_batch);
}

}  // namespace ranksweep::diagnosis
