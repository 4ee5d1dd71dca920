#include "analysis/diagnosis/changes.hpp"

#include <algorithm>

#include "io/spec/import/megatron_args.hpp"
#include "io/spec/import/torchtitan_args.hpp"
#include "io/text/text.hpp"

namespace ranksweep::diagnosis {
namespace {

constexpr std::size_t kMostChanges = 8;
// A whole new layout must gain this much more than a single change, to be worth the trouble.
constexpr double kWorthANewLayout = 0.97;

bool is_titan(const parallel::Point& point) { return point.training.stack == hardware::Stack::torchtitan; }

std::vector<std::string> flag_lines(const parallel::Point& point) {
  std::vector<std::string> lines =
      text::split(spec::launch_arguments(is_titan(point) ? "torchtitan" : "megatron", point,
                                         training::estimate_point(point).arrangement),
                  '\n');
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("--"); });
  return lines;
}

std::string name_of_flag(const std::string& line) { return line.substr(0, line.find(' ')); }

}  // namespace

std::string Change::flags() const {
  std::vector<std::string> remarks = environment;
  if (!removed.empty()) remarks.insert(remarks.begin(), "remove " + text::joined(removed, " "));
  return text::joined(added, " ") +
         (remarks.empty() ? ""
          : added.empty() ? "# "
                          : "  # ") +
         text::joined(remarks, "; ");
}

std::vector<Change> changes_for(const parallel::Point& point, const training::Estimate& estimate) {
  // The job ran, so where the model finds it too large, a change may take as much memory as the model finds now.
  parallel::Point roomy = point;
  if (estimate.utilization.memory > 1) {
    for (hardware::Pool& pool : roomy.cluster.pools)
      pool.device.usable_memory *= estimate.utilization.memory * (1 + 1e-9);
  }
  std::vector<advice::Relief> reliefs =
      advice::setting_reliefs(roomy, training::estimate_point(roomy).estimate, kMostChanges + 1);
  std::erase_if(reliefs, [&](const advice::Relief& each) {
    return each.point.training.global_batch != point.training.global_batch ||
           each.estimate.step_time >= estimate.step_time;
  });
  const double quickest = reliefs.empty() ? estimate.step_time : reliefs[0].estimate.step_time;
  if (std::optional<advice::Relief> best =
          advice::replanned(point, training::kUsualHeadroom, kWorthANewLayout * quickest))
    reliefs.insert(reliefs.begin(), std::move(*best));

  const std::vector<std::string> before = flag_lines(point);
  const std::vector<std::string> environment = spec::environment_commands(point);
  std::vector<Change> changes;
  for (advice::Relief& relief : reliefs) {
    const std::vector<std::string> after = flag_lines(relief.point);
    Change change{std::move(relief)};
    std::ranges::copy_if(after, std::back_inserter(change.added),
                         [&](const std::string& line) { return std::ranges::count(before, line) == 0; });
    for (const std::string& line : before) {
      if (std::ranges::count(after, name_of_flag(line), name_of_flag) == 0)
        change.removed.push_back(name_of_flag(line));
    }
    for (const std::string& command : is_titan(point) ? environment : spec::environment_commands(change.relief.point)) {
      if (std::ranges::count(environment, command) == 0) change.environment.push_back(command);
    }
    if (changes.size() < kMostChanges && !(change.added.empty() && change.removed.empty()))
      changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace ranksweep::diagnosis
