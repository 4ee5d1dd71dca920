#include "analysis/reports/baselines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "analysis/reports/simulated_tenants.hpp"
#include "analysis/reports/wording.hpp"
#include "io/datasets/dataset_names.hpp"
#include "io/datasets/moments.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

// "gpt2" for "gpt2_3".
std::string without_copy_number(const std::string& name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  const bool numbered = last != std::string::npos && last + 1 < name.size() && (name[last] == '_' || name[last] == '-');
  return numbered ? name.substr(0, last) : name;
}

// Ways to say who a dataset is, the surest first. A baseline and a tenant match when the same way says the same.
constexpr std::size_t kWaysToMatch = 5;
std::array<std::string, kWaysToMatch> identities_of(const datasets::Dataset& dataset, bool is_tenant) {
  std::string group;
  for (const auto& [column, value] : dataset.group) group += fmt::format("/{}={}", tables::column_key(column), value);
  const std::string name = text::lower_case(dataset.file_name);
  return {text::lower_case(dataset.name), name + group,
          dataset.model.empty() ? "" : text::lower_case(dataset.model) + group,
          (is_tenant ? without_copy_number(name) : name) + group, group};
}

class BaselineMatcher {
 public:
  BaselineMatcher(const std::vector<Baseline>& baselines, const std::vector<std::string>& matches)
      : baselines_(baselines) {
    for (std::size_t index = 0; index < baselines.size(); ++index) {
      names_.push_back(baselines[index].about.name);
      const auto identities = identities_of(baselines[index].about, false);
      for (std::size_t way = 0; way < kWaysToMatch; ++way) {
        if (!identities[way].empty()) by_identity_[way][identities[way]].push_back(index);
      }
    }
    for (const std::string& match : matches) add_choice(match);
  }

  std::size_t baseline_of(const datasets::Dataset& tenant) {
    for (Choice& choice : choices_) {
      if (!datasets::name_matches(choice.tenant, tenant.name)) continue;
      choice.used = true;
      return choice.baseline;
    }
    const auto identities = identities_of(tenant, true);
    for (std::size_t way = 0; way < kWaysToMatch; ++way) {
      const auto found = by_identity_[way].find(identities[way]);
      if (found != by_identity_[way].end()) return only_one(tenant, found->second);
    }
    if (baselines_.size() == 1 && baselines_[0].about.group.empty()) return only_one(tenant, {0});
    refuse(tenant, fmt::format("no baseline has its name{}; the baselines are {}",
                               tenant.model.empty() ? "" : " or its model, " + tenant.model, name_list(names_)));
  }

  void require_choices_used() const {
    for (const Choice& choice : choices_) {
      if (!choice.used)
        throw text::InputError(fmt::format("--match: no tenant is left with the name '{}'", choice.tenant));
    }
  }

 private:
  struct Choice {
    std::string tenant;
    std::size_t baseline = 0;
    bool used = false;
  };

  // Names such as "tp=2,pp=4" hold the sign too, so each one is tried.
  void add_choice(const std::string& match) {
    for (std::size_t sign = 0; (sign = match.find('=', sign + 1)) != std::string::npos;) {
      const auto found = std::ranges::find(names_, match.substr(sign + 1));
      if (found == names_.end()) continue;
      choices_.push_back({match.substr(0, sign), static_cast<std::size_t>(found - names_.begin())});
      return;
    }
    throw text::InputError(fmt::format("--match: '{}' is not TENANT=BASELINE with a baseline's name; {}", match,
                                       text::suggestion(match.substr(match.rfind('=') + 1), names_)));
  }

  [[noreturn]] static void refuse(const datasets::Dataset& tenant, const std::string& problem) {
    throw text::InputError(fmt::format("{}: {}. Choose its baseline with --match {}=BASELINE", tenant.label(), problem,
                                       text::shell_word(tenant.name)));
  }

  std::size_t only_one(const datasets::Dataset& tenant, const std::vector<std::size_t>& candidates) const {
    std::vector<std::size_t> possible;
    std::vector<std::string> names;
    for (const std::size_t index : candidates) {
      const std::string& model = baselines_[index].about.model;
      if (!model.empty() && !tenant.model.empty() && text::lower_case(model) != text::lower_case(tenant.model))
        continue;
      possible.push_back(index);
      names.push_back(names_[index]);
    }
    if (possible.empty()) {
      const datasets::Dataset& other = baselines_[candidates[0]].about;
      refuse(tenant, fmt::format("it ran {}, but the baseline {} ran {}", tenant.model, other.name, other.model));
    }
    if (possible.size() > 1) refuse(tenant, fmt::format("its baseline could be any of {}", name_list(names)));
    return possible[0];
  }

  const std::vector<Baseline>& baselines_;
  std::vector<std::string> names_;
  std::array<std::map<std::string, std::vector<std::size_t>>, kWaysToMatch> by_identity_;
  std::vector<Choice> choices_;
};

Baseline in_unit_of(const datasets::Dataset& tenant, Baseline solo) {
  if (tables::seconds_in(tenant.unit) && tables::seconds_in(solo.about.unit)) {
    solo.mean *= *tables::seconds_in(solo.about.unit) / *tables::seconds_in(tenant.unit);
    solo.about.unit = tenant.unit;
  } else if (!tables::same_column(tenant.column, solo.about.column)) {
    throw text::InputError(fmt::format("{} gives {}, but its baseline {} gives {}; choose one with --column",
                                       tenant.path, tenant.column, solo.about.path, solo.about.column));
  }
  return solo;
}

}  // namespace

SharedRun load_shared_run(const std::vector<std::string>& inputs, const datasets::InputOptions& options,
                          const BaselineOptions& baselines, datasets::Notes& notes) {
  if (baselines.inputs.empty() && !baselines.matches.empty()) throw text::InputError("--match needs --baseline");
  if (baselines.inputs.empty()) {
    if (std::optional<SharedRun> simulated = load_simulated_tenants(inputs, options, notes))
      return *std::move(simulated);
  }
  datasets::InputOptions of_baselines = options;
  of_baselines.datasets.clear();
  const std::vector<Baseline> solo = baselines.inputs.empty()
                                         ? std::vector<Baseline>()
                                         : baselines_of(datasets::load_datasets(baselines.inputs, of_baselines, notes));
  datasets::InputOptions timed = options;
  timed.with_timing = true;
  return matched_run(datasets::load_datasets(inputs, timed, notes), solo, baselines.matches, notes);
}

Baseline baseline_from(datasets::Dataset alone) {
  const double mean = datasets::moments_of(alone.values).mean();
  const auto throughput = std::make_shared<const datasets::Series>(std::move(alone.throughput));
  alone.values = alone.throughput = alone.iterations = alone.timestamps = {};
  return {std::move(alone), mean, datasets::moments_of(*throughput).mean(), throughput};
}

std::vector<Baseline> baselines_of(std::vector<datasets::Dataset> alone) {
  std::vector<Baseline> baselines;
  baselines.reserve(alone.size());
  for (datasets::Dataset& dataset : alone) baselines.push_back(baseline_from(std::move(dataset)));
  return baselines;
}

SharedRun matched_run(std::vector<datasets::Dataset> tenants, const std::vector<Baseline>& solo,
                      const std::vector<std::string>& matches, datasets::Notes& notes) {
  SharedRun run{std::move(tenants)};
  if (solo.empty()) return run;

  BaselineMatcher matcher(solo, matches);
  std::vector<std::string> resized;
  for (const datasets::Dataset& tenant : run.tenants) {
    const datasets::Dataset& about = run.solo.emplace_back(in_unit_of(tenant, solo[matcher.baseline_of(tenant)])).about;
    if (std::islessgreater(tenant.batch, about.batch) || std::islessgreater(tenant.seq_len, about.seq_len)) {
      resized.push_back(tenant.label());
    }
  }
  matcher.require_choices_used();
  if (!resized.empty()) notes.push_back("the baseline has another batch or sequence length for " + name_list(resized));
  return run;
}

// An experiment is a file of groups, a folder of files, or a folder of folders with one file each.
void note_pooled_experiments(const SharedRun& run, datasets::Notes& notes) {
  const auto place_of = [](const datasets::Dataset& tenant) {
    return std::filesystem::absolute(tenant.path.empty() ? "." : tenant.path).lexically_normal();
  };
  std::map<std::filesystem::path, int> files_in;
  for (const datasets::Dataset& tenant : run.tenants) ++files_in[place_of(tenant).parent_path()];
  std::set<std::filesystem::path> experiments;
  for (const datasets::Dataset& tenant : run.tenants) {
    const std::filesystem::path file = place_of(tenant), folder = file.parent_path();
    experiments.insert(!tenant.group.empty() ? file : files_in[folder] > 1 ? folder : folder.parent_path());
  }
  if (experiments.size() < 2) return;
  std::vector<std::string> names;
  names.reserve(experiments.size());
  for (const std::filesystem::path& experiment : experiments) names.push_back(std::filesystem::proximate(experiment));
  notes.insert(notes.begin(),
               fmt::format("the tenants seem to come from {} experiments ({}), but are pooled as if all had run "
                           "together. For a result of each, give one at a time as the input, starting with {}",
                           names.size(), name_list(names), text::shell_word(names.front())));
}

void note_doubtful_baselines(const SharedRun& run, datasets::Notes& notes) {
  constexpr double kNoticeableGain = 0.05;
  std::vector<std::string> quicker;
  for (std::size_t index = 0; index < run.solo.size(); ++index) {
    const datasets::Dataset& tenant = run.tenants[index];
    const double ratio = datasets::moments_of(tenant.values).mean() / run.solo[index].mean;
    if (tenant.is_rate ? ratio > 1 + kNoticeableGain : ratio < 1 - kNoticeableGain) quicker.push_back(tenant.label());
  }
  if (quicker.empty()) return;
  notes.push_back(
      fmt::format("{} ran over {:g}% faster shared than alone, so the solo run was probably disturbed or unlike it, "
                  "and what rests on it is doubtful",
                  name_list(quicker), 100 * kNoticeableGain));
}

double slowdown_of(const datasets::Dataset& tenant, double shared_mean, const Baseline& solo) {
  if (!(solo.mean > 0)) {
    throw text::InputError(
        fmt::format("{}: its baseline's mean is {}, and a slowdown needs one above zero", tenant.label(), solo.mean));
  }
  return tenant.is_rate ? 1 - shared_mean / solo.mean : shared_mean / solo.mean - 1;
}

}  // namespace ranksweep::reports
