#include "analysis/reports/fabric_summary.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analysis/reports/wording.hpp"

namespace ranksweep::reports {
namespace {

std::string as_percent(double share) { return format::display(share, format::Style::percent); }

// Each job with its share of the link's bytes, the largest first.
std::vector<std::pair<double, std::string>> jobs_on(const store::StoredScenario& scenario, std::size_t link) {
  const timeline::LinkJobRows& rows = scenario.link_jobs;
  std::vector<std::pair<double, std::string>> jobs;
  const auto [first, end] = std::ranges::equal_range(rows.link, static_cast<std::int32_t>(link));
  for (std::ptrdiff_t row = first - rows.link.begin(); row < end - rows.link.begin(); ++row)
    jobs.emplace_back(rows.bytes[row] / scenario.links.bytes[link], scenario.job_of(rows.trace[row]).name);
  std::ranges::stable_sort(jobs, std::greater{}, &std::pair<double, std::string>::first);
  return jobs;
}

std::string jobs_in_words(const store::StoredScenario& scenario, std::size_t link) {
  const auto jobs = jobs_on(scenario, link);
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const auto& [share, name] : jobs)
    names.push_back(jobs.size() == 1 ? name : fmt::format("{} ({})", name, as_percent(share)));
  return name_list(names);
}

format::Table jobs_table(const store::StoredScenario& scenario) {
  format::Table table{{{"trace"},
                       {"job"},
                       {"model"},
                       {"gpus", "", format::Style::commas},
                       {"job_placement", "placement"},
                       {"start_s", "start", format::Style::seconds},
                       {"steps_done", "steps done"},
                       {"traced_step_time_s", "step", format::Style::seconds},
                       {"solo_step_time_s", "solo step", format::Style::seconds},
                       {"sharing_slowdown", "slowdown", format::Style::signed_percent}}};
  for (const store::StoredJob& job : scenario.jobs) {
    table.rows.push_back({job.trace, job.name, job.model, whole_or_real(job.gpus), job.placement, job.start,
                          whole_or_real(job.steps_done), job.step_time, job.solo_step_time, job.slowdown});
  }
  return table;
}

format::Table links_table(const store::StoredScenario& scenario, const std::vector<std::size_t>& listed) {
  const timeline::LinkRows& links = scenario.links;
  format::Table table{{{"name", "link"},
                       {"mean_load", "mean load", format::Style::percent},
                       {"peak_load", "peak load", format::Style::percent},
                       {"bytes", "carried", format::Style::bytes},
                       {"jobs"}}};
  for (const std::size_t link : listed)
    table.rows.push_back({link_name(links, link), links.mean_load[link], links.peak_load[link], links.bytes[link],
                          jobs_in_words(scenario, link)});
  return table;
}

format::Value links_json(const store::StoredScenario& scenario, const std::vector<std::size_t>& listed) {
  const timeline::LinkRows& links = scenario.links;
  format::Value::Array objects;
  for (const std::size_t link : listed) {
    format::Value::Array jobs;
    for (const auto& [share, name] : jobs_on(scenario, link))
      jobs.emplace_back(format::Value::Object{{"job", name}, {"share", share}});
    objects.emplace_back(format::Value::Object{{"link", link},
                                               {"name", link_name(links, link)},
                                               {"tier", name_of(links.tier[link])},
                                               {"mean_load", links.mean_load[link]},
                                               {"peak_load", links.peak_load[link]},
                                               {"bytes", links.bytes[link]},
                                               {"jobs", jobs}});
  }
  return objects;
}

format::Table tiers_table(const timeline::LinkRows& links) {
  constexpr std::array kBetween{"cards and leaves", "leaves and spines", "spines and the core"};
  format::Table table{{{"between"},
                       {"links_used", "links used", format::Style::commas},
                       {"bytes_up", "carried up", format::Style::bytes},
                       {"mean_load", "mean load", format::Style::percent},
                       {"highest_mean_load", "of the busiest", format::Style::percent}}};
  for (std::size_t tier = 0; tier < kBetween.size(); ++tier) {
    std::int64_t used = 0;
    double bytes = 0, sum = 0, highest = 0;
    for (std::size_t link = 0; link < links.size(); ++link) {
      if (index_of(links.tier[link]) != tier) continue;
      ++used;
      bytes += links.direction[link] == timeline::Direction::up ? links.bytes[link] : 0;
      sum += links.mean_load[link];
      highest = std::max(highest, links.mean_load[link]);
    }
    if (used > 0) table.rows.push_back({kBetween[tier], used, bytes, sum / static_cast<double>(used), highest});
  }
  return table;
}

std::string sharing_verdict(const std::vector<store::StoredJob>& jobs) {
  // Less than a report's one decimal shows.
  constexpr double kUnseen = 0.0005;
  std::vector<std::string> cut;
  const store::StoredJob* slowest = nullptr;
  for (const store::StoredJob& job : jobs) {
    if (job.is_cut_off())
      cut.push_back(fmt::format("{} at {}, after {} of {} steps", job.name, text::human_seconds(job.end),
                                job.steps_done, job.steps));
    if (job.slowdown > (slowest == nullptr ? kUnseen : slowest->slowdown)) slowest = &job;
  }
  if (!cut.empty()) return fmt::format("A failure cuts off {}.", name_list(cut));
  if (jobs.size() == 1)
    return fmt::format("On this fabric a step takes {}.", text::human_seconds(jobs.front().step_time));
  if (slowest == nullptr) return fmt::format("Sharing the fabric slows none of the {} jobs.", jobs.size());
  return fmt::format("Of {} jobs, {} loses most to sharing: its steps take {} longer than alone.", jobs.size(),
                     slowest->name, as_percent(slowest->slowdown));
}

}  // namespace

std::string link_name(const timeline::LinkRows& links, std::size_t link) {
  const std::string_view cable = links.tier[link] == fabric::Tier::node ? "card" : "uplink";
  return fmt::format("{} {} {}{}, {}", name_of(links.tier[link]), links.owner[link], cable,
                     links.index[link] < 0 ? "s" : fmt::format(" {}", links.index[link]),
                     name_of(links.direction[link]));
}

std::vector<std::size_t> busiest_links(const timeline::LinkRows& links, std::size_t count) {
  std::vector<std::size_t> order(links.size());
  std::iota(order.begin(), order.end(), 0);
  // Links that differ only by rounding stay in their order.
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t link) { return std::llround(links.mean_load[link] * 1e9); });
  if (count > 0 && count < order.size()) order.resize(count);
  return order;
}

Report fabric_report(const store::StoredScenario& scenario, RowLimit top) {
  constexpr std::int64_t kUsuallyBusiest = 8;
  const std::vector<std::size_t> busiest = busiest_links(scenario.links, top.value_or(kUsuallyBusiest));
  Report report{"Fabric", {sharing_verdict(scenario.jobs), fmt::format("The fabric: {}.", scenario.fabric)}};
  if (busiest.empty()) {
    report.verdict.emplace_back("Nothing crosses it.");
  } else {
    const std::size_t link = busiest.front();
    report.verdict.push_back(fmt::format("Its busiest link ({}) is {} loaded on average, by {}.",
                                         link_name(scenario.links, link), as_percent(scenario.links.mean_load[link]),
                                         jobs_in_words(scenario, link)));
  }
  const format::Table jobs = jobs_table(scenario);
  const format::Table tiers = tiers_table(scenario.links);
  std::vector<double> losses;
  losses.reserve(scenario.jobs.size());
  for (const store::StoredJob& job : scenario.jobs)
    losses.push_back(std::isnan(job.slowdown) ? INFINITY : job.slowdown);
  report.sections.push_back(worst_rows("Jobs", jobs, losses, top, "that lose most"));
  if (!busiest.empty()) {
    report.sections.push_back(
        {"Busiest links", links_table(scenario, busiest), "The peak is that of the link's fullest stored interval."});
    report.sections.push_back({"Load by tier", tiers});
  }
  report.json = {{"scenario", scenario.number},
                 {"jobs", format::to_value(jobs)},
                 {"busiest_links", links_json(scenario, busiest)},
                 {"tiers", format::to_value(tiers)}};
  return report;
}

}  // namespace ranksweep::reports
