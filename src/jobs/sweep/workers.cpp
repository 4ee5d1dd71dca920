#include "jobs/sweep/workers.hpp"

#include <algorithm>
#include <utility>

#include "io/store/bytes.hpp"
#include "io/store/piece_packer.hpp"
#include "jobs/runner/contest.hpp"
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

  static std::string note_of(const Highlights& highlights) {
    std::string bytes;
    store::pack(bytes, highlights);
    return bytes;
  }

  const search::Space& space;
  const store::TableSchema& schema;
  search::ResultRows evaluator;
  HighlightScanner scanner;
};

class KeepAllWorker final : public SweepWorker {
 public:
  KeepAllWorker(const search::Space& points, const runner::JobPlan& plan, const std::vector<PointRun>& runs)
      : SweepWorker(points, plan), runs_(runs) {}

  void compute(std::int64_t block, runner::BlockOutput& output) override {
    const PointRun& run = std::ranges::upper_bound(runs_, block, {}, &PointRun::first_block)[-1];
    const std::int64_t begin = run.first + (block - run.first_block) * run.block_points;
    const std::int64_t end = std::min(begin + run.block_points, run.end);
    if (begin == end) output.write({kResultsPath}, {});
    Highlights highlights;
    for (std::int64_t first = begin; first < end; first += schema.chunk_rows) {
      runner::throw_if_stop_requested();
      const std::int64_t rows = std::min(schema.chunk_rows, end - first);
      const std::span<const ColumnValues> columns = evaluator.evaluate(space, first, rows);
      highlights.add(scanner.scan(columns, rows));
      output.write({kResultsPath, 0, run.end - run.first, first - run.first, rows}, columns);
      output.count(rows);
    }
    output.note(note_of(highlights));
  }

 private:
  const std::vector<PointRun>& runs_;
};

class KeepBestWorker final : public SweepWorker {
 public:
  KeepBestWorker(const search::Space& points, const runner::JobPlan& plan, const std::vector<SettingBlock>& blocks,
                 SearchShelf& shelf)
      : SweepWorker(points, plan),
        blocks_(blocks),
        shelf_(shelf),
        search_(points, runner::throw_if_stop_requested),
        packer_(plan.layout.schemas) {}

  void compute(std::int64_t block, runner::BlockOutput& output) override {
    if (blocks_[block].slices > 1) return search_slice(blocks_[block], output);
    const std::int64_t begin = blocks_[block].first;
    const std::int64_t end = blocks_[block].end;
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
    output.note(note_of(highlights));
  }

 private:
  // The grids go by their bounds. The first take longest, so their slices are the thinnest.
  void search_slice(const SettingBlock& block, runner::BlockOutput& output) {
    if (std::exchange(sliced_, block.first) != block.first) {
      shared_ = shelf_.of(block.first);
      grids_.set_setting(space.sweep().setting(block.first));
    }
    const auto places = static_cast<std::int64_t>(shared_->order_grids(grids_));
    const auto first_place = [&](std::int64_t slice) {
      return std::max(std::min(slice, places), places * slice * slice / (block.slices * block.slices));
    };
    shared_->warm_up(grids_);
    search::Leaders finds;
    finds.start({.count = space.sweep().keep_best});
    for (std::int64_t place = first_place(block.slice); place < first_place(block.slice + 1); ++place) {
      if (!shared_->search_grid(grids_, place, &finds)) break;
    }
    const double cutoff = shared_->leaders().cutoff();
    for (const search::Leaders::Leader& leader : finds.leaders()) {
      if (leader.estimate.step_time > cutoff) break;
      const std::span<const ColumnValues> columns =
          evaluator.emit(std::array{shared_->chosen(leader.number)}, {&leader.estimate, 1});
      enter({leader.estimate.tokens_per_s, leader.number, "", note_of(scanner.scan(columns, 1))}, columns, output);
    }
    if (block.slice == 0) enter({.note = note_of({.settings_without_fit = 1})}, {}, output);
    const std::int64_t points = space.first_point(block.end) - space.first_point(block.first);
    output.count(runner::share_start(points, block.slice + 1, block.slices) -
                 runner::share_start(points, block.slice, block.slices));
  }

  // With one row, or none.
  void enter(runner::ContestEntry entry, std::span<const ColumnValues> columns, runner::BlockOutput& output) {
    packer_.pack_piece({kResultsPath, 0, store::kOpenEnded, store::kOpenEnded, columns.empty() ? 0 : 1}, columns,
                       entry.pieces);
    output.note(runner::packed_entry(entry));
  }

  void offer_nearest_miss(std::int64_t setting, Highlights& highlights) {
    const std::int64_t number = search_.nearest_miss(setting);
    if (number >= 0)
      highlights.offer_miss(number, scanner.scan(evaluator.evaluate(space, number, 1), 1).nearest_miss_share);
  }

  const std::vector<SettingBlock>& blocks_;
  SearchShelf& shelf_;
  search::BestSearch search_;
  store::PiecePacker packer_;
  std::int64_t sliced_ = -1;  // the setting of the next two
  std::shared_ptr<shared_search::SettingSearch> shared_;
  search::GridSearch grids_;
};

}  // namespace

std::shared_ptr<shared_search::SettingSearch> SearchShelf::of(std::int64_t setting) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<shared_search::SettingSearch> search = searches_[setting].lock();
  if (!search) {
    const search::SearchGoal goal{.count = space_.sweep().keep_best};
    searches_[setting] = search =
        std::make_shared<shared_search::SettingSearch>(space_, setting, goal, runner::throw_if_stop_requested);
  }
  return search;
}

std::unique_ptr<runner::Worker> make_keep_all_worker(const search::Space& space, const runner::JobPlan& plan,
                                                     const std::vector<PointRun>& runs) {
  return std::make_unique<KeepAllWorker>(space, plan, runs);
}

std::unique_ptr<runner::Worker> make_keep_best_worker(const search::Space& space, const runner::JobPlan& plan,
                                                      const std::vector<SettingBlock>& blocks, SearchShelf& shelf) {
  return std::make_unique<KeepBestWorker>(space, plan, blocks, shelf);
}

}  // namespace ranksweep::sweep
