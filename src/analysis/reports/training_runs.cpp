#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/reports/best.hpp"
#include "analysis/reports/measured_training.hpp"
#include "analysis/reports/run_settings.hpp"
#include "analysis/reports/wording.hpp"
#include "core/layers/parameters.hpp"
#include "io/datasets/dataset_names.hpp"
#include "io/datasets/device_match.hpp"
#include "io/datasets/grouping.hpp"
#include "io/datasets/input_files.hpp"
#include "io/datasets/stored_sweep.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

double flops_per_token(const std::string& model, double seq_len) {
  if (const spec::CatalogueModel* known = spec::find_model(model)) {
    return seq_len >= 1 && seq_len < 1e9
               ? layers::model_flops_per_token(known->model, {.seq_len = static_cast<int>(seq_len)})
               : kUnknown;
  }
  const std::optional<double> parameters = tables::parse_count(model);
  if (!(parameters > 0)) {
    throw text::InputError(fmt::format("--model: '{}' is neither a size such as 8B nor in the catalogue; {}", model,
                                       text::suggestion(model, spec::model_names())));
  }
  return 6 * *parameters;  // without attention, whose share the size alone does not give
}

// Fills in what the catalogue and the command line know of a run's hardware.
class RunCompleter {
 public:
  RunCompleter(const PerCoreOptions& options, datasets::Notes& notes)
      : devices_("--device", options.devices),
        gpus_("--gpus", options.gpus),
        cores_("--cores", options.cores),
        prices_("--price", options.prices),
        models_("--model", options.models),
        dtypes_("--dtype", options.dtypes),
        notes_(notes) {}

  void complete_measured(TrainingRun& run, const datasets::RunFacts& facts) {
    const hardware::Device* const device = identify(run);
    run.gpus = gpus_.number_for(run, run.gpus);
    if (std::isnan(run.tokens_per_step)) run.tokens_per_step = run.tokens_per_gpu_step * run.gpus;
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
    set_cores(run, multiprocessors * datasets::cores_per_multiprocessor(description, capability), "multiprocessors");
    apply_overrides(run);
    if (std::isnan(run.cores)) {
      const std::string name = text::shell_word(run.name);
      notes_.push_back(
          run.device.empty()
              ? fmt::format("{}: it names no device, so it has no figures for each core; pass --device {}=DEVICE",
                            run.name, name)
              : fmt::format("{}: the cores of {} are not known; pass --cores {}=N", run.name,
                            tables::quoted_excerpt(run.device), name));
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
  const hardware::Device* identify(TrainingRun& run) {
    run.device = devices_.text_for(run).value_or(run.device);
    // PyTorch's "cuda:0" names no hardware.
    if (run.device == "cuda" || run.device.starts_with("cuda:")) run.device.clear();
    const datasets::DeviceMatch match = datasets::match_device(run.device.empty() ? run.name : run.device);
    if (match.entry == nullptr) return nullptr;
    const hardware::Device& device = match.entry->pool.device;
    run.catalogue_device = device.name;
    if (run.device.empty() || match.doubtful) {
      notes_.push_back(fmt::format("{}: from {}, its device is taken to be {}; --device {}=DEVICE chooses another",
                                   run.name, run.device.empty() ? "its name" : tables::quoted_excerpt(run.device),
                                   device.name, text::shell_word(run.name)));
    }
    if (run.device.empty()) run.device = device.name;
    if (device.name.starts_with("mi250") && run.gpus > 1) {
      notes_.push_back(
          fmt::format("{}: the cores are those of a whole {} package, which software counts as two devices; "
                      "if its {} GPUs are such halves, pass --gpus {}={}",
                      run.name, device.name, run.gpus, text::shell_word(run.name), run.gpus / 2));
    }
    return &device;
  }

  double peak_of(const hardware::Device& device, TrainingRun& run) {
    const std::optional<std::string> given = dtypes_.text_for(run);
    const std::optional<hardware::Dtype> named =
        enum_named<hardware::Dtype>(text::lower_case(given.value_or(run.dtype)));
    if (given && !named) {
      const auto names = names_of(hardware::Dtype{});
      throw text::InputError(fmt::format("--dtype: '{}' is not known; {}", *given,
                                         text::suggestion(*given, {names.begin(), names.end()})));
    }
    const hardware::Dtype dtype =
        named.value_or(device.peak_for(hardware::Dtype::bf16) > 0 ? hardware::Dtype::bf16 : hardware::Dtype::fp16);
    run.dtype = name_of(dtype);
    if (device.peak_for(dtype) > 0) return device.peak_for(dtype);
    notes_.push_back(fmt::format("{}: {} has no peak rate for {}", run.name, device.name, run.dtype));
    return kUnknown;
  }

  RunSettings devices_, gpus_, cores_, prices_, models_, dtypes_;
  datasets::Notes& notes_;
};

// For a cluster of several pools, the cores and the peak are the means over its GPUs.
void describe_cluster(const parallel::Setting& setting, TrainingRun& run) {
  double cores = 0;
  run.peak_flops = 0;
  for (const hardware::Pool& pool : setting.cluster->pools) {
    cores += pool.device.cores > 0 ? static_cast<double>(pool.device.cores) * pool.gpus : kUnknown;
    run.peak_flops += pool.device.peak_for(setting.training->dtype) * pool.gpus / run.gpus;
  }
  RunCompleter::set_cores(run, cores / run.gpus, "spec");
}

TrainingRun run_of_point(const format::Table& point, const std::optional<search::Sweep>& sweep) {
  const auto cell = [&](const std::string& key) {
    const format::Table column = select_columns(point, {key});
    return column.columns.empty() ? format::Value() : column.rows[0][0];
  };
  const auto text = [&](const std::string& key) { return cell(key).is_null() ? "" : format::display(cell(key)); };
  const auto number = [&](const std::string& key) {
    return tables::parse_number(format::csv_field(cell(key))).value_or(kUnknown);
  };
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
  const spec::CatalogueDevice* const known = spec::find_device(run.device);
  if (known != nullptr) run.catalogue_device = known->pool.device.name;
  if (const double setting = number("setting");
      sweep && setting >= 0 && setting < static_cast<double>(sweep->setting_count())) {
    describe_cluster(sweep->setting(static_cast<std::int64_t>(setting)), run);
  } else if (known != nullptr) {
    RunCompleter::set_cores(run, known->pool.device.cores, "catalogue");
  }
  return run;
}

std::vector<TrainingRun> runs_of_sweep(const datasets::InputFile& input, const datasets::InputOptions& options,
                                       bool alone, datasets::Notes& notes) {
  const store::ResultFile file(input.path);
  std::vector<std::string> groups = datasets::comma_separated(options.group_by);
  if (std::ranges::find(groups, "device") == groups.end()) groups.insert(groups.begin(), "device");
  const format::Table points =
      store::stored_rows(file.table("/results"),
                         datasets::best_rows(file, {.top = 1, .where = options.where, .group_by = groups}, &notes));
  std::optional<search::Sweep> sweep;
  try {
    sweep = datasets::stored_sweep(file);
  } catch (const text::InputError& error) {
    notes.push_back(
        fmt::format("cores come from the catalogue, since the stored spec cannot be read: {}", error.what()));
  }
  std::vector<TrainingRun> runs;
  for (const std::vector<format::Value>& row : points.rows) {
    const format::Table point{points.columns, {row}};
    TrainingRun& run = runs.emplace_back(run_of_point(point, sweep));
    run.path = input.path;
    run.name = alone && !input.named ? "" : input.name + "/";
    for (const format::Value& part : std::vector(select_columns(point, groups).rows[0]))
      run.name += format::display(part) + ",";
    run.name.pop_back();
  }
  return runs;
}

}  // namespace

std::vector<TrainingRun> load_training_runs(const std::vector<std::string>& inputs, const datasets::InputOptions& input,
                                            const PerCoreOptions& options, datasets::Notes& notes) {
  const std::vector<datasets::InputFile> files = datasets::find_input_files(inputs, input, notes);
  RunCompleter completer(options, notes);
  std::vector<datasets::InputFile> measured;
  std::vector<TrainingRun> predicted;
  for (const datasets::InputFile& file : files) {
    if (!datasets::is_result_file(file.path)) {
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
    datasets::InputOptions all_steps = input;
    all_steps.warmup = 0;
    all_steps.split_devices = all_steps.needs_times = true;
    all_steps.datasets.clear();
    for (const datasets::Dataset& dataset : datasets::load_datasets(measured, all_steps, notes)) {
      TrainingRun& run = runs.emplace_back(measured_training_run(dataset, input.warmup, notes));
      completer.complete_measured(run, *dataset.facts);
      check_stored_summary(run, *dataset.facts, input.warmup == 1 && input.where.empty(), notes);
    }
  }
  runs.insert(runs.end(), predicted.begin(), predicted.end());
  completer.require_all_used(runs);
  datasets::keep_named(runs, input.datasets);
  return runs;
}

}  // namespace ranksweep::reports
