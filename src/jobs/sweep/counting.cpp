#include "jobs/sweep/counting.hpp"

#include <algorithm>
#include <future>

#include "core/search/setting_points.hpp"
#include "io/store/bytes.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::sweep {
namespace {

constexpr std::int64_t kLeastSettingsPerThread = 4096;  // some 40 ms of work

// Every rank gets the counts of up to millions of settings, so a small one takes two bytes.
constexpr std::int64_t kLongCount = 0xFFFF;

void pack_count(std::string& bytes, std::int64_t count) {
  store::pack(bytes, static_cast<std::uint16_t>(std::min(count, kLongCount)));
  if (count >= kLongCount) store::pack(bytes, count);
}

std::int64_t next_count(store::Unpacker& unread) {
  const std::int64_t count = unread.next<std::uint16_t>();
  return count < kLongCount ? count : unread.next<std::int64_t>();
}

// Of a run of settings.
struct Tally {
  std::string points;  // of each, packed
  search::Census census;
  std::vector<std::int64_t> examples;  // for each of the census's rules, a setting that breaks it
};

Tally tally_of(const search::Sweep& sweep, std::int64_t first, std::int64_t end, bool shows_progress) {
  runner::Progress progress("Counting", "", 0, end - first);
  search::SettingPoints points(sweep);
  Tally tally;
  tally.points.reserve((end - first) * sizeof(std::uint16_t));
  for (std::int64_t setting = first; setting < end; ++setting) {
    points.list(setting, &tally.census);
    pack_count(tally.points, points.size());
    tally.examples.resize(tally.census.illegal.size(), setting);
    runner::throw_if_stop_requested();
    if (shows_progress) progress.advance(1);
  }
  return tally;
}

void pack_tally(std::string& bytes, const Tally& tally) {
  store::pack_text(bytes, tally.points);
  store::pack(bytes, std::array<std::int64_t, 2>{std::ssize(tally.examples), tally.census.duplicates});
  for (std::size_t index = 0; index < tally.examples.size(); ++index) {
    store::pack_text(bytes, tally.census.illegal[index].rule->name);
    store::pack(bytes, std::array{tally.examples[index], tally.census.illegal[index].points});
  }
}

}  // namespace

search::Space counted_space(const search::Sweep& sweep) {
  SharedCount counter(sweep);
  return counter.join({counter.count({})});
}

std::string SharedCount::count(const runner::Seat& seat) {
  const std::int64_t first = runner::share_start(sweep_.setting_count(), seat.rank, seat.ranks);
  const std::int64_t settings = runner::share_start(sweep_.setting_count(), seat.rank + 1, seat.ranks) - first;
  const std::int64_t threads = std::clamp<std::int64_t>(settings / kLeastSettingsPerThread, 1, seat.threads);
  const auto start = [&](std::int64_t thread) { return first + runner::share_start(settings, thread, threads); };
  std::vector<std::future<Tally>> tallies;
  tallies.reserve(threads);
  for (std::int64_t thread = 0; thread < threads; ++thread) {
    const std::launch policy = thread == 0 ? std::launch::deferred : std::launch::async | std::launch::deferred;
    tallies.push_back(std::async(policy, tally_of, std::cref(sweep_), start(thread), start(thread + 1), thread == 0));
  }
  std::string bytes;
  for (std::future<Tally>& awaited : tallies) {
    const Tally tally = awaited.get();
    for (const auto& [rule, points] : tally.census.illegal) met_.add(rule, points);
    pack_tally(bytes, tally);
  }
  return bytes;
}

// A rule is known by its address, which differs between processes, so one that only others met is met again here.
const Rule* SharedCount::rule_named(std::string_view name, std::int64_t example) {
  const auto find = [&] {
    return std::ranges::find(met_.illegal, name, [](const search::Census::Broken& each) { return each.rule->name; });
  };
  if (find() == met_.illegal.end()) search::SettingPoints(sweep_).list(example, &met_);
  if (find() == met_.illegal.end()) throw std::logic_error("the ranks differ on a rule");
  return find()->rule;
}

search::Space SharedCount::join(const std::vector<std::string>& shares) {
  std::vector<std::int64_t> first_points{0};
  first_points.reserve(sweep_.setting_count() + 1);
  search::Census census;
  for (const std::string& bytes : shares) {
    for (store::Unpacker unread(bytes); !unread.done();) {
      for (store::Unpacker counts(unread.next_text()); !counts.done();)
        first_points.push_back(first_points.back() + next_count(counts));
      const auto [rules, duplicates] = unread.next<std::array<std::int64_t, 2>>();
      census.duplicates += duplicates;
      for (std::int64_t rule = 0; rule < rules; ++rule) {
        const std::string_view name = unread.next_text();
        const auto [example, points] = unread.next<std::array<std::int64_t, 2>>();
        census.add(rule_named(name, example), points);
      }
    }
  }
  return {sweep_, std::move(first_points), std::move(census)};
}

}  // namespace ranksweep::sweep
