// A trace's summary in words and tables.
#include <fmt/core.h>

#include <algorithm>

#include "io/store/trace_summary.hpp"
#include "io/text/text.hpp"

namespace ranksweep::store {
namespace {

void add_time_columns(format::Table& table) {
  table.columns.push_back({"compute_s", "compute", format::Style::seconds});
  table.columns.push_back({"exposed_communication_s", "exposed communication", format::Style::seconds});
  table.columns.push_back({"idle_s", "idle", format::Style::seconds});
}

void add_time_cells(std::vector<format::Value>& row, const TimeSplit& time) {
  for (const double seconds : {time.compute, time.exposed, time.idle}) row.emplace_back(seconds);
}

format::Table table_of_ranks(const TraceSummary& summary, std::size_t count, bool slowest_first) {
  format::Table table{{{"rank"}, {"node"}, {"pipeline_stage", "stage"}, {"device"}}, {}};
  add_time_columns(table);
  table.columns.push_back({"group_wait_s", "of it for a group", format::Style::seconds});
  table.columns.push_back({"slowness", "", format::Style::two_decimals});
  table.columns.push_back({"wire_bytes", "sent", format::Style::bytes});
  for (std::size_t index = 0; index < count; ++index) {
    const RankTimes& rank = summary.ranks[slowest_first ? summary.slowest[index] : index];
    std::vector<format::Value>& row =
        table.rows.emplace_back(std::vector<format::Value>{rank.rank, rank.node, rank.stage, rank.device});
    add_time_cells(row, rank.time);
    row.insert(row.end(), {rank.group_wait, rank.slowness, rank.wire_bytes});
  }
  return table;
}

}  // namespace

std::string slow_link_name(const SlowLink& link) {
  return link.node < 0 ? fmt::format("the link of rank {}", link.rank)
                       : fmt::format("the network link of node {}", link.node);
}

std::vector<std::string> trace_verdict(const TraceSummary& summary) {
  const bool all_written = std::ssize(summary.ranks) == summary.job_ranks;
  std::vector<std::string> sentences{fmt::format(
      "Trace {} has {} step{} of {} rank{}{} in {}: {} compute events and {} messages.", summary.trace, summary.steps,
      summary.steps == 1 ? "" : "s", text::with_commas(summary.job_ranks), summary.job_ranks == 1 ? "" : "s",
      all_written ? "" : fmt::format(" ({} written)", text::with_commas(std::ssize(summary.ranks))),
      text::human_seconds(summary.duration), text::with_commas(summary.compute_events),
      text::with_commas(summary.message_events))};
  if (summary.ranks.empty()) return sentences;
  const auto share = [&](double seconds) {
    return format::display(seconds / summary.duration, format::Style::percent);
  };
  sentences.push_back(fmt::format("On average a rank spends {} in compute, {} in exposed communication and {} idle.",
                                  share(summary.mean.compute), share(summary.mean.exposed), share(summary.mean.idle)));
  const RankTimes& slowest = summary.ranks[summary.slowest.front()];
  if (slowest.slowness >= kStandsOut) {
    sentences.push_back(
        fmt::format("Rank {} is the slowest: it computes for {:.2f} times as long as its stage's median.", slowest.rank,
                    slowest.slowness));
  }
  constexpr std::size_t kMostNamed = 3;
  for (std::size_t index = 0; index < std::min(kMostNamed, summary.slow_links.size()); ++index) {
    const SlowLink& link = summary.slow_links[index];
    sentences.push_back(
        fmt::format("Transfers over {} take {:.3g} times as long.", slow_link_name(link), link.slowdown));
  }
  if (summary.slow_links.size() > kMostNamed)
    sentences.push_back(fmt::format("{} links are slow in all.", summary.slow_links.size()));
  if (!all_written) {
    sentences.emplace_back(
        "The averages and each stage's median cover only the written ranks, so a straggler among few of them is "
        "understated or missed.");
  }
  return sentences;
}

format::Table stage_times_table(const TraceSummary& summary) {
  format::Table table{{{"pipeline_stage", "stage"}, {"ranks", "", format::Style::commas}}, {}};
  add_time_columns(table);
  for (const StageSummary& stage : summary.stages) {
    add_time_cells(table.rows.emplace_back(std::vector<format::Value>{stage.stage, stage.ranks}), stage.time);
  }
  return table;
}

format::Table group_traffic_table(const TraceSummary& summary) {
  format::Table table{{{"group"},
                       {"collective_type", "collective"},
                       {"messages", "", format::Style::commas},
                       {"size_bytes", "tensors", format::Style::bytes},
                       {"wire_bytes", "on the wire", format::Style::bytes},
                       {"mean_duration_s", "mean duration", format::Style::seconds}},
                      {}};
  for (const GroupTraffic& traffic : summary.traffic) {
    table.rows.push_back({name_of(traffic.group), name_of(traffic.collective), traffic.rows, traffic.size_bytes,
                          traffic.wire_bytes, traffic.seconds / traffic.rows});
  }
  return table;
}

format::Table rank_times_table(const TraceSummary& summary) {
  return table_of_ranks(summary, summary.ranks.size(), false);
}

format::Table slowest_ranks_table(const TraceSummary& summary, std::size_t most) {
  return table_of_ranks(summary, most == 0 ? summary.ranks.size() : std::min(most, summary.ranks.size()), true);
}

format::Value::Object trace_summary_json(const TraceSummary& summary) {
  constexpr std::size_t kSlowestListed = 10;
  format::Table links{{{"rank"}, {"node"}, {"slowdown"}}};
  for (const auto& [rank, node, slowdown] : summary.slow_links)
    links.rows.push_back({node < 0 ? rank : format::Value(), node < 0 ? format::Value() : node, slowdown});
  return {{"trace", summary.trace},
          {"gpus", summary.job_ranks},
          {"steps", summary.steps},
          {"duration_s", summary.duration},
          {"compute_events", summary.compute_events},
          {"message_events", summary.message_events},
          {"mean_compute_s", summary.mean.compute},
          {"mean_exposed_communication_s", summary.mean.exposed},
          {"mean_idle_s", summary.mean.idle},
          {"stages", format::to_value(stage_times_table(summary))},
          {"traffic", format::to_value(group_traffic_table(summary))},
          {"slowest_ranks", format::to_value(slowest_ranks_table(summary, kSlowestListed))},
          {"ranks", format::to_value(rank_times_table(summary))},
          {"slow_links", format::to_value(links)}};
}

}  // namespace ranksweep::store
