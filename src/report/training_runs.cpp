#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "data/dataset_names.hpp"
#include "data/grouping.hpp"
#include "data/input_files.hpp"
#include "model/parameters.hpp"
#include "report/best.hpp"
#include "report/device_match.hpp"
#include "report/measured_training.hpp"
#include "report/run_settings.hpp"
#include "report/stored_sweep.hpp"
#include "report/wording.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tabular/cell_text.hpp"

namespace ranksweep {
namespace {

double flops_per_token(const std::string& model, double seq_len) {
  if (const CatalogueModel* known = find_model(model)) {
    return seq_len >= 1 && seq_len < 1e9 ? model_flops_per_token(known->model, static_cast<int>(seq_len)) : kUnknown;
  }
  const std::optional<double> parameters = parse_count(model);
  if (!(parameters > 0)) {
    throw InputError(fmt::format("--model: '{}' is neither a size such as 8B nor in the catalogue; {}", model,
                                 suggestion(model, model_names())));
  }
  return 6 * *parameters;  // without attention, whose share the size alone does not give
}

// Fills in what the catalogue and the command line know of a run's hardware.
class RunCompleter {
 public:
  RunCompleter(const PerCoreOptions& options, Notes& notes)
      : devices_("--device", options.devices),
        gpus_("--gpus", options.gpus),
        cores_("--cores", options.cores),
        prices_("--price", options.prices),
        models_("--model", options.models),
        dtypes_("--dtype", options.dtypes),
        notes_(notes) {}

  void complete_measured(TrainingRun& run, const RunFacts& facts) {
    const Device* const device = identify(run);
    run.gpus = gpus_.number_for(run, run.gpus);
    if (device != nullptr) {
      set_cores(run, device->cores, "catalogue");
      run.peak_flops = peak_of(*device, run);
    } else {
      run.dtype = dtypes_.text_for(run).value_or(run.dtype);
    }
    const double multiprocessors =
        facts.number({"multi_processor_count", "multiprocessor_count", "multiprocessors", "sm_count", "compute_units"});
    const double capability =
        std::fmax(facts.number({"compute_capability"}), facts.number({"major"}) + facts.number({"minor"}) / 10);
    const std::string description = run.device + " " + facts.text({"platform"}) + " " + facts.text({"software_stack"});
    set_cores(run, multiprocessors * cores_per_multiprocessor(description, capability), "multiprocessors");
    apply_overrides(run);
    if (std::isnan(run.cores)) {
      const std::string name = shell_word(run.name);
      notes_.push_back(
          run.device.empty()
              ? fmt::format("{}: it names no device, so it has no figures for each core; pass --device {}=DEVICE",
                            run.name, name)
              : fmt::format("{}: the cores of {} are not known; pass --cores {}=N", run.name,
                            quoted_excerpt(run.device), name));
    }
    const std::optional<std::string> model = models_.text_for(run);
    const double flops = model ? flops_per_token(*model, run.seq_len) * run.tokens_per_step / run.gpus
                               : facts.number({"flops_per_gpu_step"});
    run.share_of_peak = flops / run.step_time_s / run.peak_flops;
  }

  void apply_overrides(TrainingRun& run) {
    if (const double cores = cores_.number_for(run, 0); cores > 0) {
      run.cores = cores;
      run.cores_from = "--cores";
    }
    run.price = prices_.number_for(run, kUnknown);
  }

  void require_all_used(const std::vector<TrainingRun>& runs) const {
    for (const RunSettings* settings : {&devices_, &gpus_, &cores_, &prices_, &models_, &dtypes_}) {
      settings->require_all_used(runs);
    }
  }

  static void set_cores(TrainingRun& run, double cores, const char* origin) {
    if (!std::isnan(run.cores) || !(cores > 0)) return;
    run.cores = cores;
    run.cores_from = origin;
  }

 private:
  const Device* identify(TrainingRun& run) {
    run.device = devices_.text_for(run).value_or(run.device);
    // PyTorch's "cuda:0" names no hardware.
    if (run.device == "cuda" || run.device.starts_with("cuda:")) run.device.clear();
    const DeviceMatch match = match_device(run.device.empty() ? run.name : run.device);
    if (match.entry == nullptr) return nullptr;
    const Device& device = match.entry->pool.device;
    run.catalogue_device = device.name;
    if (run.device.empty() || match.doubtful) {
      notes_.push_back(fmt::format("{}: from {}, its device is taken to be {}; --device {}=DEVICE chooses another",
                                   run.name, run.device.empty() ? "its name" : quoted_excerpt(run.device), device.name,
                                   shell_word(run.name)));
    }
    if (run.device.empty()) run.device = device.name;
    if (device.name.starts_with("mi250") && run.gpus > 1) {
      notes_.push_back(
          fmt::format("{}: the cores are those of a whole {} package, which software counts as two devices; "
                      "if its {} GPUs are such halves, pass --gpus {}={}",
                      run.name, device.name, run.gpus, shell_word(run.name), run.gpus / 2));
    }
    return &device;
  }

  double peak_of(const Device& device, TrainingRun& run) {
    const std::optional<std::string> given = dtypes_.text_for(run);
    const std::optional<Dtype> named = enum_named<Dtype>(lower_case(given.value_or(run.dtype)));
    if (given && !named) {
      const auto names = names_of(Dtype{});
      throw InputError(
          fmt::format("--dtype: '{}' is not known; {}", *given, suggestion(*given, {names.begin(), names.end()})));
    }
    const Dtype dtype = named.value_or(device.peak_for(Dtype::bf16) > 0 ? Dtype::bf16 : Dtype::fp16);
    run.dtype = name_of(dtype);
    if (device.peak_for(dtype) > 0) return device.peak_for(dtype);
    notes_.push_back(fmt::format("{}: {} has no peak rate for {}", run.name, device.name, run.dtype));
    return kUnknown;
  }

  RunSettings devices_, gpus_, cores_, prices_, models_, dtypes_;
  Notes& notes_;
};

// For a cluster of several pools, the cores and the peak are the means over its GPUs.
void describe_cluster(const Setting& setting, TrainingRun& run) {
  double cores = 0;
  run.peak_flops = 0;
  for (const Pool& pool : setting.cluster->pools) {
    cores += pool.device.cores > 0 ? static_cast<double>(pool.device.cores) * pool.gpus : kUnknown;
    run.peak_flops += pool.device.peak_for(setting.training->dtype) * pool.gpus / run.gpus;
  }
  RunCompleter::set_cores(run, cores / run.gpus, "spec");
}

TrainingRun run_of_point(const Table& point, const std::optional<Sweep>& sweep) {
  const auto cell = [&](const std::string& key) {
    const Table column = select_columns(point, {key});
    return column.columns.empty() ? Value() : column.rows[0][0];
  };
  const auto text = [&](const std::string& key) { return cell(key).is_null() ? "" : display(cell(key)); };
  const auto number = [&](const std::string& key) { return parse_number(csv_field(cell(key))).value_or(kUnknown); };
  TrainingRun run{.device = text("device"), .dtype = text("dtype"), .model = text("model"), .gpus = number("gpus")};
  run.step_time_s = number("step_time_s");
  run.batch = number("global_batch");
  run.seq_len = number("seq_len");
  run.tokens_per_step = run.batch * run.seq_len;
  run.peak_memory_gib = number("peak_memory_gib");
  run.share_of_peak = number("mfu");
  for (const char* key : {"point", "cluster", "stack", "tp", "pp", "dp", "micro_batch"}) {
    if (!text(key).empty()) run.versions.emplace_back(key, text(key));
  }
  const CatalogueDevice* const known = find_device(run.device);
  if (known != nullptr) run.catalogue_device = known->pool.device.name;
  if (const double setting = number("setting");
      sweep && setting >= 0 && setting < static_cast<double>(sweep->setting_count())) {
    describe_cluster(sweep->setting(static_cast<std::int64_t>(setting)), run);
  } else if (known != nullptr) {
    RunCompleter::set_cores(run, known->pool.device.cores, "catalogue");
  }
  return run;
}

std::vector<TrainingRun> runs_of_sweep(const InputFile& input, const InputOptions& options, bool alone, Notes& notes) {
  const ResultFile file(input.path);
  std::vector<std::string> groups = comma_separated(options.group_by);
  if (std::ranges::find(groups, "device") == groups.end()) groups.insert(groups.begin(), "device");
  const Table points = stored_rows(file.table("/results"),
                                   best_rows(file, {.top = 1, .where = options.where, .group_by = groups}, &notes));
  std::optional<Sweep> sweep;
  try {
    sweep = stored_sweep(file);
  } catch (const InputError& error) {
    notes.push_back(
        fmt::format("cores come from the catalogue, since the stored spec cannot be read: {}", error.what()));
  }
  std::vector<TrainingRun> runs;
  for (const std::vector<Value>& row : points.rows) {
    const Table point{points.columns, {row}};
    TrainingRun& run = runs.emplace_back(run_of_point(point, sweep));
    run.path = input.path;
    run.name = alone && !input.named ? "" : input.name + "/";
    for (const Value& part : std::vector(select_columns(point, groups).rows[0])) run.name += display(part) + ",";
    run.name.pop_back();
  }
  return runs;
}

}  // namespace

std::vector<TrainingRun> load_training_runs(const std::vector<std::string>& inputs, const InputOptions& input,
                                            const PerCoreOptions& options, Notes& notes) {
  const std::vector<InputFile> files = find_input_files(inputs, input, notes);
  RunCompleter completer(options, notes);
  std::vector<InputFile> measured;
  std::vector<TrainingRun> predicted;
  for (const InputFile& file : files) {
    if (!is_result_file(file.path)) {
      measured.push_back(file);
      continue;
    }
    for (TrainingRun& run : runs_of_sweep(file, input, files.size() == 1, notes)) {
      completer.apply_overrides(run);
      predicted.push_back(std::move(run));
    }
  }

  std::vector<TrainingRun> runs;
  if (!measured.empty()) {
    InputOptions all_steps = input;
    all_steps.warmup = 0;
    all_steps.split_devices = true;
    all_steps.datasets.clear();
    for (const Dataset& dataset : load_datasets(measured, all_steps, notes)) {
      TrainingRun& run = runs.emplace_back(measured_training_run(dataset, input.warmup, notes));
      completer.complete_measured(run, *dataset.facts);
      check_stored_summary(run, *dataset.facts, input.warmup == 1 && input.where.empty(), notes);
    }
  }
  runs.insert(runs.end(), predicted.begin(), predicted.end());
  completer.require_all_used(runs);
  keep_named(runs, input.datasets);
  return runs;
}

}  // namespace ranksweep
