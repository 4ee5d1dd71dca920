#include <algorithm>
#include <map>

#include "analysis/reports/best.hpp"
#include "analysis/web/page_values.hpp"
#include "analysis/web/timeline.hpp"
#include "analysis/web/views.hpp"

namespace ranksweep::web {
namespace {

// Cells as runs of source, destination and bytes. Ranks are merged into blocks until the cells are few enough.
format::Value traffic_value(const store::TraceSummary& summary) {
  constexpr std::size_t kMostCells = 30'000;
  for (int block = 1;; block *= 2) {
    std::map<std::pair<int, int>, double> cells;
    for (const store::PairTraffic& pair : summary.pairs) {
      cells[{pair.src_rank / block * block, pair.dst_rank / block * block}] += pair.bytes;
      if (cells.size() > kMostCells) break;
    }
    if (cells.size() > kMostCells) continue;
    format::Value::Array runs;
    for (const auto& [ranks, bytes] : cells) runs.insert(runs.end(), {ranks.first, ranks.second, rounded_value(bytes)});
    return format::Value::Object{{"block", block}, {"cells", runs}};
  }
}

format::Value split_value(const store::TimeSplit& time) {
  return format::Value::Array{rounded_value(time.compute), rounded_value(time.exposed), rounded_value(time.idle)};
}

// The slowest ranks, and an even share of the others, as runs of rank, stage and slowness.
format::Value slowness_value(const store::TraceSummary& summary) {
  constexpr std::size_t kSpread = 4096, kSlowest = 100;
  std::vector<std::size_t> shown = evenly_spaced(summary.ranks.size(), kSpread);
  for (std::size_t index = 0; index < std::min(kSlowest, summary.slowest.size()); ++index) {
    if (std::ranges::find(shown, summary.slowest[index]) == shown.end()) shown.push_back(summary.slowest[index]);
  }
  format::Value::Array runs;
  for (const std::size_t index : shown) {
    const store::RankTimes& rank = summary.ranks[index];
    runs.insert(runs.end(), {rank.rank, rank.stage, rounded_value(rank.slowness)});
  }
  return runs;
}

format::Value point_value(const store::StoredTable& results, std::int64_t row) {
  const format::Table point = store::stored_rows(results, {row});
  return std::get<format::Value::Array>(format::to_value(point).data).front();
}

}  // namespace

format::Value::Object trace_view(const store::ResultFile& file, const HtmlOptions& options) {
  constexpr std::size_t kSlowestListed = 8;
  const store::TraceSummary summary = store::summarise_trace(file, options.input.trace.value_or(0));
  format::Value::Array stages;
  for (const store::StageSummary& stage : summary.stages) {
    stages.emplace_back(format::Value::Object{{"stage", stage.stage}, {"time", split_value(stage.time)}});
  }
  format::Value::Array links;
  for (const store::SlowLink& link : summary.slow_links) links.emplace_back(store::slow_link_name(link));
  format::Value::Object view{{"view", "trace"},
                             {"trace", summary.trace},
                             {"traces", store::count_traces(file)},
                             {"point", point_value(file.table("/results"), summary.trace)},
                             {"verdict", array_value(store::trace_verdict(summary))},
                             {"ranks", summary.job_ranks},
                             {"written", summary.ranks.size()},
                             {"steps", summary.steps},
                             {"duration_s", summary.duration},
                             {"events", summary.compute_events + summary.message_events},
                             {"mean", split_value(summary.mean)},
                             {"stages", stages},
                             {"straggling", store::kStandsOut},
                             {"slowness", slowness_value(summary)},
                             {"slow_links", links},
                             {"slowest", table_value(store::slowest_ranks_table(summary, kSlowestListed))},
                             {"groups", table_value(store::group_traffic_table(summary))},
                             {"traffic", traffic_value(summary)}};
  view.emplace_back("timeline", timeline_value(file, summary, options.ranks));
  return view;
}

}  // namespace ranksweep::web
