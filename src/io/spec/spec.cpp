#include "io/spec/spec.hpp"

#include <fmt/core.h>

#include "io/spec/cluster_section.hpp"
#include "io/spec/fabric_section.hpp"
#include "io/spec/import/megatron_reader.hpp"
#include "io/spec/jobs_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/overrides.hpp"
#include "io/spec/profile_file.hpp"
#include "io/spec/record_section.hpp"
#include "io/spec/sections.hpp"
#include "io/spec/trace_section.hpp"
#include "io/spec/training_section.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::int64_t kMostSettings = 10'000'000;

void check_sections(const Node& root) {
  if (!root.is_map() && !root.is_null()) root.fail("a spec has the sections 'model', 'cluster' and 'training'");
  if (root.find("model_type") != nullptr) root.fail("this is a Hugging Face config, not a spec; pass it with --model");
  static const std::vector<std::string> sections{"model", "cluster", "training", "layout",  "keep",
                                                 "trace", "fabric",  "jobs",     "devices", "profile"};
  const auto is_section = [](const Node& item) { return std::ranges::count(sections, item.key) > 0; };
  if (std::ranges::all_of(root.items, is_section)) return root.check_keys(sections);
  for (const auto& [section, keys] : {std::pair("layout", key_names(parallel::layout_keys())),
                                      {"training", training_key_names()},
                                      {"trace", trace_key_names()},
                                      {"cluster", pool_key_names()},
                                      {"model", model_key_names()}}) {
    for (const std::string& key : keys) {
      const Node* misplaced = root.find(key);
      if (misplaced == nullptr) continue;
      misplaced->fail(fmt::format("this key belongs under '{}', as {}.{}", section, section, key));
    }
  }
  root.check_keys(sections);
}

const Node& required_section(const Node& root, std::string_view name, std::string_view example) {
  const Node* section = root.find(name);
  if (section != nullptr && !section->is_null()) return *section;
  root.fail(
      fmt::format("there is no {}; give one under '{}' in the spec, or as in --{} {}", name, name, name, example));
}

std::vector<hardware::Cluster> clusters_of(const Node& root, const ProfileLayers& profiles) {
  return read_clusters(required_section(root, "cluster", "'64 x h100-sxm'"), DeviceLibrary(root.find("devices")),
                       profiles);
}

int read_keep(const Node* keep) {
  if (keep == nullptr || keep->is_word("all")) return 0;
  if (!keep->is_map()) keep->fail(fmt::format("expected 'all' or {{best: 10}}, but found '{}'", keep->text));
  keep->check_keys({"best"});
  return static_cast<int>(read_value(keep->require("best", "10"), keep_best_key()));
}

void warn_of_short_positions(const search::Sweep& sweep) {
  const int longest = std::ranges::max(sweep.trainings, {}, &parallel::Training::seq_len).seq_len;
  for (const model::Model& model : sweep.models) {
    if (model.positions != model::Positions::learned || model.position_count(longest) >= longest) continue;
    text::warn(
        fmt::format("{} has {} learned positions, too few to train on sequences of {}; raise model.max_positions",
                    model.name, model.max_positions, longest));
    return;
  }
}

void read_shared_cluster(const Node& root, const ProfileLayers& profiles, Spec& spec) {
  if (read_keep(root.find("keep")) > 0)
    root.find("keep")->fail("each job is one point, so there is nothing to choose among; leave it out");
  if (root.find("fabric") == nullptr)
    text::warn("without a 'fabric', the jobs share one that holds nothing up; try fabric: {oversubscription: 4}");
  std::vector<hardware::Cluster> machines = clusters_of(root, profiles);
  spec.fabric = read_fabric(section_of(root, "fabric"), machines);
  spec.fabric.machines = std::move(machines);
  read_jobs(root, profiles, spec);
  for (const JobSpec& job : spec.fabric.jobs)
    warn_of_short_positions(search::sweep_of(spec.sweep.point(job.points.front().setting, job.layout)));
}

void apply_flags(Node& root, const SpecOptions& options) {
  const auto shorthand = [&](const char* flag, const char* path, const std::string& value) {
    if (!value.empty()) override_key(root, path, value, origin_of_flag(flag));
  };
  shorthand("--model", "model", options.model);
  shorthand("--cluster", "cluster", options.cluster);
  shorthand("--seq-len", "training.seq_len", options.seq_len);
  shorthand("--global-batch", "training.global_batch", options.global_batch);
  for (const std::string& setting : options.settings) {
    const bool is_for_script = setting.starts_with(kVariablePrefix) && !options.megatron_args.empty();
    if (!is_for_script) apply_setting(root, setting, origin_of_flag("--set " + setting));
  }
}

// What the command line says of the job, and of a launch script's variables.
Node given_to_script(const SpecOptions& options) {
  Node given{.origin = origin_of_flag("the command line")};
  SpecOptions sizes = options;
  std::erase_if(sizes.settings, [](const std::string& setting) {
    return !setting.starts_with("model") && !setting.starts_with("training.") && !setting.starts_with("layout.");
  });
  apply_flags(given, sizes);
  for (const std::string& setting : options.settings) {
    if (!setting.starts_with(kVariablePrefix)) continue;
    const std::size_t equals = setting.find('=');
    const Node value = scalar_node(setting.substr(equals + 1), origin_of_flag("--set " + setting));
    const std::string name = setting.substr(kVariablePrefix.size(), equals - kVariablePrefix.size());
    const bool is_far_argument = name.size() > 2 && name.find_first_not_of("0123456789") == std::string::npos;
    if (equals == std::string::npos || name.empty() || is_far_argument)
      value.fail("expected a script's variable or one of its first 99 arguments, as in env.TP=4 or env.1=7b");
    Node& variables = given.member("env");
    variables.kind = Node::Kind::map;
    variables.origin = value.origin;
    variables.items.emplace_back(value).key = name;
  }
  return given;
}

}  // namespace

void write_texts(Spec& spec) {
  const search::Sweep& sweep = spec.sweep;
  std::vector<std::string> models(sweep.models.size());
  const bool has_jobs = !spec.fabric.jobs.empty();
  const std::vector<hardware::Cluster>& machines = has_jobs ? spec.fabric.machines : sweep.clusters;
  std::vector<std::string> clusters(machines.size());
  std::ranges::transform(sweep.models, models.begin(), model_text);
  std::ranges::transform(machines, clusters.begin(), cluster_text);
  const std::vector<const hardware::Device*> devices = devices_of(machines);
  StackProfiles stacks;
  for (const parallel::Training& training : sweep.trainings) stacks[training.stack] = training.profile;

  spec.figures_text =
      block_map("devices", devices_texts(devices)) + profile_block_text(devices, stacks, sweep.own_record);
  spec.resolved_text = has_jobs ? block_list("cluster", clusters) + block_list("jobs", jobs_texts(spec))
                                : block_list("model", models) + block_list("cluster", clusters) +
                                      block_map("training", training_axes(sweep.trainings)) +
                                      block_map("layout", layout_axes_texts(sweep.layout));
  spec.resolved_text += sweep.keep_best > 0 ? fmt::format("keep: {{best: {}}}\n", sweep.keep_best) : "keep: all\n";
  if (spec.fabric.is_given()) spec.resolved_text += block_map("fabric", fabric_texts(spec.fabric));
  spec.resolved_text += block_map("trace", trace_texts(spec.trace)) + spec.figures_text;
}

const Key& keep_best_key() {
  static const Key key{"best", Measure::whole, 1, 1e6, "Points kept for each model, cluster and training setting"};
  return key;
}

Node section_of(const Node& root, std::string_view name) {
  const Node* section = root.find(name);
  return section != nullptr ? *section : Node{.key = std::string(name), .origin = root.origin};
}

search::Sweep read_settings(const Node& root, const ProfileLayers& profiles) {
  search::Sweep sweep;
  sweep.models = read_models(required_section(root, "model", "llama-3-8b"));
  sweep.clusters = clusters_of(root, profiles);
  sweep.trainings = read_trainings(section_of(root, "training"), profiles);
  if (sweep.setting_count() > kMostSettings) {
    root.fail(fmt::format("the models, clusters and training settings make {} combinations; use at most {}",
                          text::with_commas(sweep.setting_count()), text::with_commas(kMostSettings)));
  }
  return sweep;
}

Spec read_spec(Node root, const SpecOptions& options, const Launcher& launcher) {
  check_sections(root);
  apply_flags(root, options);
  check_sections(root);
  apply_launcher(launcher, root);
  if (const Node* training = root.find("training");
      !options.default_stack.empty() && training != nullptr && training->is_map() && training->find("stack") == nullptr)
    root.member("training").set("stack", options.default_stack);

  std::vector<hardware::Profile> own;
  if (const Node* profile = root.find("profile")) {
    own.push_back(profile->is_scalar() ? read_profile(profile->path()) : read_profile_map(*profile));
  }
  if (!options.profile.empty()) own.push_back(read_profile(options.profile));
  ProfileLayers profiles;
  for (const hardware::Profile& profile : own) profiles.add(profile);

  Spec spec;
  if (launcher.replica_batch > 0) apply_cluster(launcher, clusters_of(root, profiles).front(), root);
  if (root.find("jobs") != nullptr) {
    read_shared_cluster(root, profiles, spec);
  } else {
    spec.sweep = read_settings(root, profiles);
    spec.sweep.layout = read_layout_axes(section_of(root, "layout"), options.layout_defaults_to_auto);
    spec.sweep.keep_best = read_keep(root.find("keep"));
    if (const Node* fabric = root.find("fabric")) spec.fabric = read_fabric(*fabric, spec.sweep.clusters);
    warn_of_short_positions(spec.sweep);
    warn_of_idle_training_keys(section_of(root, "training"), spec.sweep.trainings);
  }
  for (const hardware::Profile& profile : own) add_record(profile.record, spec.sweep.own_record);
  spec.trace = read_trace(section_of(root, "trace"));
  for (const hardware::Profile& profile : own)
    warn_of_unknown_devices(profile, devices_of(spec.fabric.jobs.empty() ? spec.sweep.clusters : spec.fabric.machines));
  if (options.with_texts) write_texts(spec);
  return spec;
}

Spec load_spec_text(std::string_view text, const std::string& name, const SpecOptions& options) {
  Node root = parse_yaml(text::decoded_text(text, name), origin_of_file(name));
  root.origin.line = 0;
  Launcher launcher;
  if (!options.megatron_args.empty()) {
    check_sections(root);
    const Node own_layout = section_of(root, "layout");
    const std::string arguments = options.megatron_text.empty()
                                      ? text::read_text_file(options.megatron_args, kMostSpecBytes)
                                      : options.megatron_text;
    launcher =
        read_megatron_arguments(arguments, origin_of_file(options.megatron_args), root, given_to_script(options));
    if (options.layout_defaults_to_auto) {
      root.set("layout", own_layout);
      launcher.shard_replicas = 1;
    }
  }
  return read_spec(std::move(root), options, launcher);
}

Spec for_estimates(Spec spec) {
  if (!spec.fabric.jobs.empty())
    throw text::InputError(
        "a spec with 'jobs' is for 'ranksweep trace'; to estimate or plan a job, give it a spec of its own");
  if (spec.fabric.is_given())
    text::warn(
        "'fabric' has no effect on estimates, which go by the pool's oversubscription; 'ranksweep trace' simulates it");
  return spec;
}

Spec load_trace_spec(const SpecOptions& options) {
  if (options.text) return load_spec_text(*options.text, "the spec", options);
  if (!options.path.empty())
    return load_spec_text(text::read_text_file(options.path, kMostSpecBytes), options.path, options);
  return load_spec_text("", "the command line", options);
}

}  // namespace ranksweep::spec
