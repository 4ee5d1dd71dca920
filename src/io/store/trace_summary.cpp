#include "io/store/trace_summary.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "io/store/shares.hpp"
#include "io/store/stored_rows.hpp"

namespace ranksweep::store {
namespace {

constexpr double kSecondsPerNano = 1e-9;

using Interval = std::pair<std::int64_t, std::int64_t>;

// The length of the union of intervals that are ordered by their starts.
std::int64_t covered_nanos(const std::vector<Interval>& intervals) {
  std::int64_t covered = 0;
  std::int64_t reached = 0;
  for (const auto& [from, to] : intervals) {
    covered += std::max<std::int64_t>(0, to - std::max(from, reached));
    reached = std::max(reached, to);
  }
  return covered;
}

void add_share(TimeSplit& mean, const TimeSplit& time, double count) {
  mean.compute += time.compute / count;
  mean.exposed += time.exposed / count;
  mean.idle += time.idle / count;
}

class TraceSummariser {
 public:
  TraceSummariser(const ResultFile& file, std::int64_t number) : trace_(file, number), sent_to_(trace_.ranks().size()) {
    summary_ = {.trace = number, .job_ranks = static_cast<int>(trace_.ranks().size()), .steps = trace_.steps()};
    const StoredTable results = file.table("/results");
    summary_.duration = stored_number(results, number, "duration_s");
    if (results.find("start_s") != nullptr) summary_.duration -= stored_number(results, number, "start_s");
  }

  TraceSummary summarise() {
    for (int rank = 0; rank < summary_.job_ranks; ++rank) {
      if (trace_.is_written(rank)) add_rank(rank);
    }
    for (const auto& by_collective : traffic_) {
      for (const GroupTraffic& traffic : by_collective) {
        if (traffic.rows > 0) summary_.traffic.push_back(traffic);
      }
    }
    std::ranges::stable_sort(summary_.traffic, std::greater{}, &GroupTraffic::wire_bytes);
    average_stages();
    rank_by_slowness();
    list_slow_links();
    return std::move(summary_);
  }

 private:
  void add_rank(int rank) {
    const timeline::RankRows& ranks = trace_.ranks();
    RankTimes times{.rank = rank, .node = ranks.node[rank], .stage = ranks.pp[rank], .device = trace_.device_of(rank)};
    for (int step = 0; step < summary_.steps; ++step) {
      trace_.read(rank, step, events_);
      add_times(times);
      add_traffic(times);
    }
    times.time.idle = std::max(0.0, summary_.duration - times.time.compute - times.time.exposed);
    summary_.ranks.push_back(times);
    std::ranges::sort(peers_);
    for (const int peer : peers_) summary_.pairs.push_back({rank, peer, std::exchange(sent_to_[peer], 0)});
    peers_.clear();
  }

  void add_sent(int peer, std::int64_t bytes) {
    if (bytes <= 0) return;
    if (sent_to_[peer] == 0) peers_.push_back(peer);
    sent_to_[peer] += bytes;
  }

  // Each kind of time is what its intervals add to the union of those before it.
  void add_times(RankTimes& times) {
    const auto add = [&](const std::vector<std::int64_t>& starts, auto end_of) {
      const std::ptrdiff_t before = std::ssize(intervals_);
      for (std::size_t row = 0; row < starts.size(); ++row) {
        if (end_of(row) > starts[row]) intervals_.emplace_back(starts[row], end_of(row));
      }
      const auto added = intervals_.begin() + before;
      if (!std::is_sorted(added, intervals_.end())) std::sort(added, intervals_.end());
      std::inplace_merge(intervals_.begin(), added, intervals_.end());
      return covered_nanos(intervals_);
    };
    const timeline::ComputeRows& compute = events_.compute;
    const timeline::MessageRows& messages = events_.messages;
    intervals_.clear();
    const std::int64_t computing =
        add(compute.start_ns, [&](std::size_t row) { return compute.start_ns[row] + compute.duration_ns[row]; });
    const std::int64_t working =
        add(messages.start_ns, [&](std::size_t row) { return messages.start_ns[row] + messages.duration_ns[row]; });
    const std::int64_t engaged = add(messages.ready_ns, [&](std::size_t row) { return messages.start_ns[row]; });
    times.time.compute += computing * kSecondsPerNano;
    times.time.exposed += (working - computing) * kSecondsPerNano;
    times.group_wait += (engaged - working) * kSecondsPerNano;
    summary_.compute_events += std::ssize(compute.rank);
    summary_.message_events += std::ssize(messages.src_rank);
  }

  void add_traffic(RankTimes& times) {
    const timeline::MessageRows& messages = events_.messages;
    for (std::size_t row = 0; row < messages.size(); ++row) {
      GroupTraffic& traffic = traffic_[index_of(messages.group[row])][index_of(messages.collective_type[row])];
      traffic.group = messages.group[row];
      traffic.collective = messages.collective_type[row];
      ++traffic.rows;
      traffic.size_bytes += messages.size_bytes[row];
      traffic.wire_bytes += messages.wire_bytes[row];
      traffic.seconds += messages.duration_ns[row] * kSecondsPerNano;
      times.wire_bytes += messages.wire_bytes[row];
      if (traffic.collective == kernels::Collective::all_to_all) {
        all_to_all_shares(events_, row, trace_.groups()[messages.group_id[row]], shares_);
        for (const PeerShare& share : shares_) add_sent(share.peer, share.sent);
      } else {
        add_sent(messages.dst_rank[row], messages.wire_bytes[row]);
      }
    }
  }

  void average_stages() {
    std::map<int, StageSummary> stages;
    for (const RankTimes& rank : summary_.ranks) ++stages[rank.stage].ranks;
    for (const RankTimes& rank : summary_.ranks) {
      StageSummary& stage = stages[rank.stage];
      stage.stage = rank.stage;
      add_share(stage.time, rank.time, stage.ranks);
      add_share(summary_.mean, rank.time, summary_.ranks.size());
    }
    for (const auto& [number, stage] : stages) summary_.stages.push_back(stage);
  }

  void rank_by_slowness() {
    std::map<std::pair<int, int>, std::vector<double>> peers;
    const auto peers_of = [&](const RankTimes& rank) -> auto& {
      return peers[{trace_.ranks().pool[rank.rank], rank.stage}];
    };
    for (const RankTimes& rank : summary_.ranks) peers_of(rank).push_back(rank.time.compute);
    for (auto& [key, times] : peers) std::ranges::sort(times);
    for (RankTimes& rank : summary_.ranks) {
      const std::vector<double>& times = peers_of(rank);
      rank.slowness = 2 * rank.time.compute / (times[(times.size() - 1) / 2] + times[times.size() / 2]);
    }
    summary_.slowest.resize(summary_.ranks.size());
    std::iota(summary_.slowest.begin(), summary_.slowest.end(), 0);
    std::ranges::stable_sort(summary_.slowest, std::greater{}, [&](std::size_t index) {
      return std::pair(summary_.ranks[index].slowness, summary_.ranks[index].time.compute);
    });
  }

  void list_slow_links() {
    const timeline::RankRows& ranks = trace_.ranks();
    for (int rank = 0; rank < summary_.job_ranks; ++rank) {
      if (ranks.link_slowdown[rank] > 1) summary_.slow_links.push_back({rank, -1, ranks.link_slowdown[rank]});
      if (ranks.network_slowdown[rank] > 1 && (rank == 0 || ranks.node[rank - 1] != ranks.node[rank]))
        summary_.slow_links.push_back({rank, ranks.node[rank], ranks.network_slowdown[rank]});
    }
    std::ranges::stable_sort(summary_.slow_links, std::greater{}, &SlowLink::slowdown);
  }

  StoredTrace trace_;
  TraceSummary summary_;
  timeline::StepEvents events_;
  std::vector<Interval> intervals_;
  std::vector<PeerShare> shares_;
  std::vector<double> sent_to_;  // by the rank at hand
  std::vector<int> peers_;       // those that it has sent to
  std::array<std::array<GroupTraffic, kCountOf<kernels::Collective>>, kCountOf<parallel::Group>> traffic_{};
};

}  // namespace

TraceSummary summarise_trace(const ResultFile& file, std::int64_t trace) {
  return TraceSummariser(file, trace).summarise();
}

}  // namespace ranksweep::store
