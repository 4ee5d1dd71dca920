#include "analysis/web/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "analysis/web/page_values.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

// An event takes about 25 bytes of the page, and a slice of an outline two.
constexpr std::int64_t kMostEvents = 150'000;
constexpr std::size_t kMostSlices = 1'000'000;
constexpr std::size_t kMostSlicesOfARank = 8192;
constexpr int kMostSteps = 3;
constexpr std::size_t kMostOutlines = 1024;

// A rank has a lane for compute and one for messages. Each has four hues, which web/timeline_lanes.js names.
constexpr int kHues = 4;
constexpr int kWaitingHue = 3;

int hue_of(kernels::Phase phase) {
  if (phase == kernels::Phase::forward) return 0;
  if (phase == kernels::Phase::recompute) return 2;
  return phase == kernels::Phase::update ? 3 : 1;
}

int hue_of(parallel::Group group) {
  if (group == parallel::Group::pp || group == parallel::Group::embedding) return 1;
  return group == parallel::Group::dp || group == parallel::Group::expert_dp || group >= parallel::Group::world ? 2 : 0;
}

// The time that each hue takes in each slice of one lane.
class LaneOutline {
 public:
  LaneOutline(std::size_t slices, std::int64_t end_ns)
      : width_(static_cast<double>(std::max<std::int64_t>(end_ns, 1)) / static_cast<double>(slices)), busy_(slices) {}

  void add(std::int64_t start_ns, std::int64_t duration_ns, int hue) {
    const double from = std::max(0.0, start_ns / width_), to = from + duration_ns / width_;
    for (auto slice = static_cast<std::size_t>(from); slice < busy_.size() && static_cast<double>(slice) < to;
         ++slice) {
      busy_[slice][hue] += std::min(to, slice + 1.0) - std::max(from, static_cast<double>(slice));
    }
  }

  // A letter for each slice, counted from kFirstLetter: 4 * the tenths that are busy + the hue that takes the most.
  std::string letters() const {
    constexpr char kFirstLetter = '?';
    std::string text;
    for (const auto& shares : busy_) {
      const auto hue = std::ranges::max_element(shares) - shares.begin();
      const auto tenths = std::lround(10 * std::min(1.0, std::reduce(shares.begin(), shares.end())));
      text += static_cast<char>(kFirstLetter + kHues * tenths + hue);
    }
    return text;
  }

 private:
  double width_;
  std::vector<std::array<double, kHues>> busy_;  // shares of the slice
};

std::int64_t end_of(const timeline::StepEvents& events) {
  std::int64_t end = 0;
  const auto reach = [&](const auto& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) end = std::max(end, rows.start_ns[row] + rows.duration_ns[row]);
  };
  reach(events.compute);
  reach(events.messages);
  return end;
}

format::Value outline_of(const std::vector<timeline::StepEvents>& steps, std::int64_t end_ns, std::size_t slices) {
  LaneOutline work(slices, end_ns), talk(slices, end_ns);
  for (const auto& [compute, messages, peers] : steps) {
    for (std::size_t row = 0; row < compute.size(); ++row) {
      work.add(compute.start_ns[row], compute.duration_ns[row], hue_of(compute.phase[row]));
    }
    for (std::size_t row = 0; row < messages.size(); ++row) {
      talk.add(messages.start_ns[row], messages.duration_ns[row], hue_of(messages.group[row]));
      talk.add(messages.ready_ns[row], messages.start_ns[row] - messages.ready_ns[row], kWaitingHue);
    }
  }
  return format::Value::Array{work.letters(), talk.letters()};
}

// Writes events as runs of numbers: kind, start after the last start, duration, microbatch, layer and, for a message,
// the wait before it.
class EventWriter {
 public:
  format::Value lanes_of(const std::vector<timeline::StepEvents>& steps) {
    format::Value::Array work, talk;
    std::int64_t last_work = 0, last_talk = 0;
    const auto add = [](format::Value::Array& lane, std::size_t kind, const auto& rows, std::size_t row,
                        std::int64_t& last) {
      lane.insert(lane.end(),
                  {kind, rows.start_ns[row] - last, rows.duration_ns[row], rows.microbatch[row], rows.layer_id[row]});
      last = rows.start_ns[row];
    };
    for (const auto& [compute, messages, peers] : steps) {
      for (std::size_t row = 0; row < compute.size(); ++row) {
        const kernels::Phase phase = compute.phase[row];
        const std::string name = fmt::format("{} {}", name_of(compute.compute_type[row]), name_of(phase));
        add(work, kind_of(name, "", hue_of(phase)), compute, row, last_work);
      }
      for (std::size_t row = 0; row < messages.size(); ++row) {
        const parallel::Group group = messages.group[row];
        const std::string name = fmt::format("{} {}", name_of(group), name_of(messages.collective_type[row]));
        const std::string detail =
            fmt::format("{}, {}", name_of(messages.stage[row]), text::human_bytes(messages.size_bytes[row]));
        add(talk, kind_of(name, detail, hue_of(group)), messages, row, last_talk);
        talk.emplace_back(messages.start_ns[row] - messages.ready_ns[row]);
      }
    }
    return format::Value::Array{std::move(work), std::move(talk)};
  }

  const format::Value::Array& kinds() const { return kinds_; }

 private:
  std::size_t kind_of(const std::string& name, const std::string& detail, int hue) {
    const auto [known, is_new] = numbers_.try_emplace(name + '\n' + detail, kinds_.size());
    if (is_new) kinds_.emplace_back(format::Value::Object{{"name", name}, {"detail", detail}, {"hue", hue}});
    return known->second;
  }

  std::map<std::string, std::size_t> numbers_;
  format::Value::Array kinds_;
};

std::vector<int> named_ranks(const store::StoredTrace& trace, const std::string& chosen) {
  std::vector<int> ranks;
  for (const std::string& word : text::split(chosen, ',')) {
    const std::string_view digits = text::trimmed(word);
    int rank = -1;
    const bool is_number = std::from_chars(digits.begin(), digits.end(), rank).ptr == digits.end();
    if (!is_number || rank < 0 || rank >= std::ssize(trace.ranks()) || !trace.is_written(rank)) {
      throw text::InputError(
          fmt::format("--ranks: the trace holds no rank '{}'; list written ranks below {}, as in 0,1",
                      text::printable(digits), trace.ranks().size()));
    }
    ranks.push_back(rank);
  }
  return ranks;
}

// Stragglers, ranks with a slow link, the first rank of each stage, then the others, and how many come before those.
std::pair<std::vector<int>, std::size_t> ranks_by_interest(const store::TraceSummary& summary) {
  constexpr std::size_t kMostStragglers = 2;
  std::vector<int> ranks;
  for (std::size_t index = 0; index < std::min(kMostStragglers, summary.slowest.size()); ++index) {
    const store::RankTimes& slow = summary.ranks[summary.slowest[index]];
    if (slow.slowness >= store::kStandsOut) ranks.push_back(slow.rank);
  }
  for (std::size_t index = 0; index < std::min(kMostStragglers, summary.slow_links.size()); ++index) {
    const int rank = summary.slow_links[index].rank;
    if (std::ranges::binary_search(summary.ranks, rank, {}, &store::RankTimes::rank)) ranks.push_back(rank);
  }
  std::set<int> stages;
  for (const store::RankTimes& rank : summary.ranks) {
    if (stages.insert(rank.stage).second) ranks.push_back(rank.rank);
  }
  const std::size_t foremost = ranks.size();
  for (const store::RankTimes& rank : summary.ranks) ranks.push_back(rank.rank);
  return {ranks, foremost};
}

// By rank: why it is worth a look. It has the worst few.
std::map<int, std::string> troubles_of(const store::TraceSummary& summary) {
  constexpr std::size_t kMostOfAKind = 8;
  std::map<int, std::string> troubles;
  for (std::size_t index = 0; index < std::min(kMostOfAKind, summary.slow_links.size()); ++index)
    troubles[summary.slow_links[index].rank] = "slow link";
  for (std::size_t index = 0; index < std::min(kMostOfAKind, summary.slowest.size()); ++index) {
    const store::RankTimes& slow = summary.ranks[summary.slowest[index]];
    if (slow.slowness >= store::kStandsOut) troubles[slow.rank] = "straggler";
  }
  return troubles;
}

struct TimelineChoice {
  int steps = 1;
  std::set<int> exact, shown;
};

TimelineChoice choose_timeline(const store::StoredTrace& trace, const store::TraceSummary& summary,
                               const std::string& chosen) {
  auto [ranks, foremost] = ranks_by_interest(summary);
  if (!chosen.empty()) {
    ranks = named_ranks(trace, chosen);
    foremost = ranks.size();
  }
  const auto step_events = [&](int rank) {
    return (trace.ranks().compute_count[rank] + trace.ranks().messages_count[rank]) / trace.steps();
  };
  std::int64_t foremost_events = 1;
  for (std::size_t index = 0; index < foremost; ++index) foremost_events += step_events(ranks[index]);

  TimelineChoice choice;
  choice.steps =
      static_cast<int>(std::clamp<std::int64_t>(kMostEvents / foremost_events, 1, std::min(kMostSteps, trace.steps())));
  std::int64_t events = 0;
  for (const int rank : ranks) {
    if (choice.exact.contains(rank)) continue;
    events += choice.steps * step_events(rank);
    if (events > kMostEvents && chosen.empty()) break;
    choice.exact.insert(rank);
  }
  choice.shown = choice.exact;
  for (const auto& [rank, trouble] : troubles_of(summary)) {
    if (trace.is_written(rank)) choice.shown.insert(rank);
  }
  for (const std::size_t index : evenly_spaced(summary.ranks.size(), kMostOutlines)) {
    choice.shown.insert(summary.ranks[index].rank);
  }
  return choice;
}

}  // namespace

format::Value timeline_value(const store::ResultFile& file, const store::TraceSummary& summary,
                             const std::string& chosen) {
  store::StoredTrace trace(file, summary.trace);
  const TimelineChoice choice = choose_timeline(trace, summary, chosen);
  const std::size_t outlines = choice.shown.size() - choice.exact.size();
  const std::size_t slices = std::min(kMostSlicesOfARank, kMostSlices / std::max<std::size_t>(outlines, 1));

  std::map<int, std::string> troubles = troubles_of(summary);
  EventWriter writer;
  format::Value::Array rows;
  std::vector<timeline::StepEvents> steps(choice.steps);
  for (const int rank : choice.shown) {
    for (int step = 0; step < choice.steps; ++step) trace.read(rank, step, steps[step]);
    const std::int64_t end_ns = end_of(steps.back());
    format::Value::Object row{
        {"rank", rank}, {"stage", trace.ranks().pp[rank]}, {"end_ns", end_ns}, {"trouble", troubles[rank]}};
    if (choice.exact.contains(rank)) {
      row.emplace_back("lanes", writer.lanes_of(steps));
    } else {
      row.emplace_back("outline", outline_of(steps, end_ns, slices));
    }
    rows.emplace_back(std::move(row));
  }

  std::vector<std::string> how;
  if (choice.steps < trace.steps()) {
    how.push_back(fmt::format("The timeline shows the first {} of {} steps.", choice.steps, trace.steps()));
  }
  if (outlines > 0) {
    how.push_back(fmt::format(
        "Ranks with every event: {}, which --ranks can choose. Ranks in outline: {}, each cut into {} slices that show "
        "how busy they were, and mostly with what.",
        text::with_commas(std::ssize(choice.exact)), text::with_commas(static_cast<std::int64_t>(outlines)),
        text::with_commas(static_cast<std::int64_t>(slices))));
  }
  if (choice.shown.size() < summary.ranks.size()) {
    how.push_back(
        fmt::format("They are spread evenly over the {} ranks.", text::with_commas(std::ssize(summary.ranks))));
  }
  format::Value::Object timeline{{"kinds", writer.kinds()}, {"reduction", text::joined(how, " ")}};
  timeline.emplace_back("rows", std::move(rows));
  return timeline;
}

}  // namespace ranksweep::web
