#include "jobs/sweep/workers.hpp"

#include <algorithm>

#include "io/store/bytes.hpp"
#include "jobs/runner/signals.hpp"
#include "jobs/sweep/highlights.hpp"
#include "jobs/sweep/results_table.hpp"

namespace ranksweep::sweep {
namespace {

constexpr const char* kResultsPath = "/results";

class SweepWorker : public runner::Worker {
 protected:
  SweepWorker(const search::Space& points, const runner::JobPlan& plan)
      : space(points), schema(plan.layout.schemas.front()), evaluator(points.sweep()), scanner(schema) {}

  static void note(const Highlights& highlights, runner::BlockOutput& output) {
    std::string bytes;
    store::pack(bytes, highlights);
    output.note(bytes);
  }

  const search::Space& space;
  const store::TableSchema& schema;
  search::ResultRows evaluator;
  HighlightScanner scanner;
};

class KeepAllWorker final : public SweepWorker {
 public:
  KeepAllWorker(const search::Space& points, const runner::JobPlan& plan, std::int64_t block_points)
      : SweepWorker(points, plan), block_points_(block_points) {}

  void compute(std::int64_t block, runner::BlockOutput& output) override {
    const std::int64_t end = std::min((block + 1) * block_points_, space.size());
    Highlights highlights;
    for (std::int64_t first = block * block_points_; first < end; first += schema.chunk_rows) {
      runner::throw_if_stop_requested();
      const std::int64_t rows = std::min(schema.chunk_rows, end - first);
      const std::span<const ColumnValues> columns = evaluator.evaluate(space, first, rows);
      highlights.add(scanner.scan(columns, rows));
      output.write({kResultsPath, 0, space.size(), first, rows}, columns);
      output.count(rows);
    }
    note(highlights, output);
  }

 private:
  std::int64_t block_points_;
};

class KeepBestWorker final : public SweepWorker {
 public:
  KeepBestWorker(const search::Space& points, const runner::JobPlan& plan,
                 const std::vector<std::int64_t>& first_settings)
      : SweepWorker(points, plan), first_settings_(first_settings), search_(points) {}

  void compute(std::int64_t block, runner::BlockOutput& output) override {
    const std::int64_t begin = first_settings_[block];
    const std::int64_t end = first_settings_[block + 1];
    Highlights highlights;
    std::vector<search::ChosenPoint> kept;
    std::vector<training::Estimate> estimates;
    for (std::int64_t setting = begin; setting < end; ++setting) {
      runner::throw_if_stop_requested();
      const std::vector<search::RankedPoint> best = search_.best(setting, {.count = space.sweep().keep_best});
      for (std::size_t place = 0; place < best.size(); ++place) {
        kept.push_back({setting, best[place].number, search_.layout_at(place)});
        estimates.push_back(search_.estimate_at(place));
      }
      if (best.empty()) ++highlights.settings_without_fit;
    }
    for (std::span<const search::ChosenPoint> unwritten = kept; !unwritten.empty();) {
      const auto points = unwritten.first(std::min<std::size_t>(unwritten.size(), schema.chunk_rows));
      const std::span<const ColumnValues> columns = evaluator.emit(points, std::span(estimates).last(unwritten.size()));
      highlights.add(scanner.scan(columns, points.size()));
      output.write({kResultsPath, 0, store::kOpenEnded, store::kOpenEnded, std::ssize(points)}, columns);
      unwritten = unwritten.subspan(points.size());
    }
    if (kept.empty()) {
      // The table must exist even if nothing ever fits.
      output.write({kResultsPath, 0, store::kOpenEnded, store::kOpenEnded, 0}, {});
      for (std::int64_t setting = begin; setting < end; ++setting) offer_nearest_miss(setting, highlights);
    }
    output.count(space.first_point(end) - space.first_point(begin));
    note(highlights, output);
  }

 private:
  void offer_nearest_miss(std::int64_t setting, Highlights& highlights) {
    const std::int64_t number = search_.nearest_miss(setting);
    if (number >= 0)
      highlights.offer_miss(number, scanner.scan(evaluator.evaluate(space, number, 1), 1).nearest_miss_share);
  }

  const std::vector<std::int64_t>& first_settings_;
  search::BestSearch search_;
};

}  // namespace

std::unique_ptr<runner::Worker> make_keep_all_worker(const search::Space& space, const runner::JobPlan& plan,
                                                     std::int64_t block_points) {
  return std::make_unique<KeepAllWorker>(space, plan, block_points);
}

std::unique_ptr<runner::Worker> make_keep_best_worker(const search::Space& space, const runner::JobPlan& plan,
                                                      const std::vector<std::int64_t>& first_settings) {
  return std::make_unique<KeepBestWorker>(space, plan, first_settings);
}

}  // namespace ranksweep::sweep
