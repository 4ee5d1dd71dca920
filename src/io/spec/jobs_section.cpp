#include "io/spec/jobs_section.hpp"

#include <fmt/core.h>

#include <map>

#include "core/training/legality.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/entry_names.hpp"
#include "io/spec/fabric_section.hpp"
#include "io/spec/job_placement.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/sections.hpp"
#include "io/spec/training_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::size_t kMostJobs = 4096;

// The job's own keys over the root's.
Node job_section(const Node& root, const Node& entry, std::string_view name) {
  const Node* own = entry.find(name);
  const Node* usual = root.find(name);
  if (own == nullptr || own->is_null()) return section_of(usual != nullptr ? root : entry, name);
  if (usual == nullptr || !own->is_map() || !usual->is_map() || name == "model") return *own;
  Node merged = *own;
  for (const Node& key : usual->items) {
    if (own->find(key.key) == nullptr) merged.items.push_back(key);
  }
  return merged;
}

template <typename Entry>
Entry only_one(std::vector<Entry> entries, const Node& section) {
  if (entries.size() > 1)
    section.fail(fmt::format("a job is one point, but this gives {}; give each key one value", entries.size()));
  return std::move(entries.front());
}

// Its place in `entries`, to which it is added unless one has the same text.
template <typename Entry>
std::size_t place_by_text(std::vector<Entry>& entries, std::map<std::string, std::size_t>& places,
                          const std::string& text, const Entry& entry) {
  const auto [place, is_new] = places.try_emplace(text, entries.size());
  if (is_new) entries.push_back(entry);
  return place->second;
}

hardware::Cluster part_of(const hardware::Cluster& machine, const Node& entry, int pool, int gpus, bool names_machine) {
  if (machine.is_mixed() && entry.find("pool") == nullptr)
    entry.fail(fmt::format("the cluster has several pools; say which one the job runs in, with 'pool' from 0 to {}",
                           machine.pools.size() - 1));
  if (pool >= std::ssize(machine.pools))
    entry.find("pool")->fail(fmt::format("the cluster has no pool {}; give 0 to {}", pool, machine.pools.size() - 1));
  hardware::Cluster part{.pools = {machine.pools[pool]}};
  hardware::Pool& own = part.pools.front();
  if (gpus > own.gpus) {
    entry.find("gpus")->fail(fmt::format("a job of {} does not fit {} of {}; give it fewer, or a larger cluster",
                                         text::counted(gpus, "GPU"), machine.is_mixed() ? "its pool" : "the cluster",
                                         text::with_commas(own.gpus)));
  }
  own.gpus = gpus;
  own.link_domain = hardware::gpus_taken_of_rack(own.link_domain, gpus, own.gpus_per_node);
  part.name = name_of_pools(part) + (names_machine ? " of " + machine.name : "");
  return part;
}

std::string job_name(const Node& entry, const std::vector<JobSpec>& earlier) {
  const Node* given = entry.find("name");
  std::string name = given != nullptr ? given->label() : fmt::format("job-{}", earlier.size());
  if (std::ranges::count(earlier, name, &JobSpec::name) > 0)
    entry.fail(fmt::format("two jobs are called '{}'; give each its own name", name));
  return name;
}

}  // namespace

const Key& job_gpus_key() {
  static const Key key{"gpus", Measure::whole, 1, hardware::kMostGpus, "GPUs that the job runs on"};
  return key;
}

const Key& job_pool_key() {
  static const Key key{"pool", Measure::whole, 0, hardware::kMostPools - 1,
                       "The cluster's pool that the job runs in, from 0"};
  return key;
}

void read_jobs(const Node& root, const ProfileLayers& profiles, Spec& spec) {
  const std::vector<const Node*> entries = root.find("jobs")->entries();
  if (entries.size() > kMostJobs)
    root.find("jobs")->fail(fmt::format("give at most {} jobs", text::with_commas(kMostJobs)));
  const std::vector<hardware::Cluster>& machines = spec.fabric.machines;
  check_axis_size(*root.find("jobs"), entries.size() * machines.size());
  search::Sweep& sweep = spec.sweep;
  std::map<std::string, std::size_t> models, clusters, trainings;
  std::vector<std::array<std::size_t, 3>> places;  // of each point's model, cluster and training
  for (const Node* entry : entries) {
    if (!entry->is_map())
      entry->fail("a job is a map, as in {name: a, gpus: 32, model: llama-3-8b, training: {...}, layout: {...}}");
    entry->check_keys({"name", "gpus", "pool", "placement", "start", "model", "training", "layout"});
    JobSpec job{.name = job_name(*entry, spec.fabric.jobs)};
    if (const Node* pool = entry->find("pool")) job.pool = static_cast<int>(read_value(*pool, job_pool_key()));
    if (const Node* start = entry->find("start")) job.starts = read_axis(*start, fabric_section_keys().start);
    if (const Node* placement = entry->find("placement")) job.placements = read_placements(*placement);
    const auto gpus = static_cast<int>(read_value(entry->require("gpus", "32"), job_gpus_key()));
    const Node model_node = job_section(root, *entry, "model");
    if (model_node.is_null()) entry->require("model", "llama-3-8b");
    const model::Model model = only_one(read_models(model_node), model_node);
    const Node training_node = job_section(root, *entry, "training");
    const parallel::Training training = only_one(read_trainings(training_node, profiles), training_node);
    warn_of_idle_training_keys(training_node, {training});
    const parallel::Layout given = read_one_layout(job_section(root, *entry, "layout"));

    for (std::size_t machine = 0; machine < machines.size(); ++machine) {
      parallel::Point point{model, part_of(machines[machine], *entry, job.pool, gpus, machines.size() > 1), training,
                            given};
      if (const Rule* broken = training::check_layout(point.setting(), point.layout))
        entry->fail(fmt::format("job '{}' cannot run: {}", job.name,
                                training::explain_rule(*broken, point.setting(), point.layout)));
      places.push_back(
          {place_by_text(sweep.models, models, model_text(model), model),
           place_by_text(sweep.clusters, clusters, fmt::format("{} {} {}", machine, job.pool, gpus), point.cluster),
           place_by_text(sweep.trainings, trainings, flow_map(training_axes({training})), training)});
      job.points.push_back({.number = static_cast<std::int64_t>(machine * entries.size() + spec.fabric.jobs.size()),
                            .layout = point.layout});
      for (const parallel::LayoutKey& key : parallel::layout_keys()) {
        std::vector<KeyValue>& values = sweep.layout[key].values;
        if (std::ranges::count(values, key.get(point.layout)) == 0) values.push_back(key.get(point.layout));
      }
    }
    job.layout = given;
    spec.fabric.jobs.push_back(std::move(job));
  }
  name_entries(sweep.models, described_model);
  auto place = places.begin();
  for (JobSpec& job : spec.fabric.jobs) {
    for (search::ChosenPoint& point : job.points) {
      const auto [model, cluster, training] = *place++;
      point.setting = sweep.setting_number(model, cluster, training);
    }
  }
  check_placements(entries, spec);
}

std::vector<std::string> jobs_texts(const Spec& spec) {
  const parallel::Layout usual;
  std::vector<std::string> texts;
  for (const JobSpec& job : spec.fabric.jobs) {
    const parallel::Setting setting = spec.sweep.setting(job.points.front().setting);
    KeyTexts keys{{"name", yaml_word(job.name)},
                  {"gpus", std::to_string(setting.cluster->gpus())},
                  {"pool", std::to_string(job.pool)}};
    if (!job.placements.empty()) keys.emplace_back("placement", placements_text(job.placements));
    KeyTexts layout;
    write_keys(parallel::layout_keys(), job.layout, layout, &usual);
    keys.insert(keys.end(), {{"start", axis_text(job.starts, fabric_section_keys().start)},
                             {"model", model_text(*setting.model)},
                             {"training", flow_map(training_axes({*setting.training}))},
                             {"layout", flow_map(layout)}});
    texts.push_back(flow_map(keys));
  }
  return texts;
}

}  // namespace ranksweep::spec
