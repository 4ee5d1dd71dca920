#include "jobs/sweep/sweep_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "io/store/bytes.hpp"
#include "io/store/piece_packer.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/shards.hpp"
#include "jobs/sweep/counting.hpp"
#include "jobs/sweep/results_table.hpp"
#include "jobs/sweep/sweep_text.hpp"
#include "jobs/sweep/workers.hpp"

namespace ranksweep::sweep {
namespace {

// A thread holds one chunk of every column. Smaller chunks would slow the merge, and larger ones compress no better.
constexpr std::int64_t kResultChunkRows = 16384;
constexpr std::int64_t kLeastBlockPoints = 2 * kResultChunkRows;
// Rank 0 keeps 16 bytes for each block, so the blocks of a vast sweep grow instead.
constexpr std::int64_t kMostBlocks = 1 << 21;
// With `keep: best`, a block takes whole settings until it covers this many points or might keep a chunk of them.
constexpr std::int64_t kSearchedPerBlock = 1 << 18;
// In a sweep of few settings, a larger one is cut into slices of about 2^14 points, which compete for its rows.
constexpr std::int64_t kMostWholePoints = 1 << 20;
constexpr std::int64_t kMostSlicedSettings = 256;
constexpr std::int64_t kMostSlices = 2048;
constexpr int kMostContestedRows = 1000;

std::vector<std::pair<std::string, store::AttributeValue>> census_attributes(const search::Space& space) {
  const search::Census& census = space.census();
  std::vector<std::pair<std::string, store::AttributeValue>> attributes{
      {"legal_points", space.size()},
      {"illegal_points", census.illegal_points()},
      {"duplicate_points", census.duplicates},
      {"settings", space.sweep().setting_count()},
      {"keep_best", std::int64_t{space.sweep().keep_best}}};
  for (const auto& [rule, points] : census.illegal)
    attributes.emplace_back(fmt::format("illegal_{}", rule->name), points);
  return attributes;
}

class SweepJob final : public runner::Job {
 public:
  SweepJob(const spec::Spec& spec, search::Space space, std::int64_t shards) : space_(std::move(space)) {
    if (space_.size() == 0) throw text::InputError(space_.why_empty());
    plan_ = {.layout = {.kind = store::FileKind::sweep,
                        .attributes = census_attributes(space_),
                        .texts = stored_texts(spec),
                        .schemas = {results_schema(space_.sweep(), kResultChunkRows)}},
             .item_name = "points",
             .items = space_.size()};
    const std::int64_t files = std::max<std::int64_t>(shards, 1);
    const std::int64_t things = keeps_all() ? space_.size() : space_.sweep().setting_count();
    for (std::int64_t file = 0; file < files; ++file) {
      const std::int64_t first = runner::share_start(things, file, files);
      const std::int64_t end = runner::share_start(things, file + 1, files);
      keeps_all() ? cut_points(first, end) : cut_settings(first, end);
      if (shards > 0) plan_.shards.push_back({plan_.blocks});
    }
  }

  const runner::JobPlan& plan() const override { return plan_; }

  std::unique_ptr<runner::Worker> make_worker() const override {
    return keeps_all() ? make_keep_all_worker(space_, plan_, point_runs_)
                       : make_keep_best_worker(space_, plan_, setting_blocks_, searches_);
  }

  runner::Reducer* start_reducer() override {
    reducer_ = {};
    return &reducer_;
  }

  // Compresses a few stretches of the sweep. The best points are far apart, and compress as scattered ones do.
  double estimate_bytes() const override {
    constexpr std::int64_t kStretches = 4;
    constexpr double kBytesOfHeaders = 64 * 1024;
    const std::int64_t length = std::min<std::int64_t>(keeps_all() ? 4096 : 256, ceil_div(most_rows_, kStretches));
    const std::int64_t stride = keeps_all() ? 1 : std::max<std::int64_t>(space_.size() / most_rows_, 1);
    search::ResultRows evaluator(space_.sweep());
    store::PiecePacker packer(plan_.layout.schemas);
    std::string packed;
    std::vector<std::int64_t> numbers(length);
    for (std::int64_t stretch = 0; stretch < kStretches; ++stretch) {
      const std::int64_t first = (space_.size() - length * stride) / (2 * kStretches) * (2 * stretch + 1);
      for (std::int64_t row = 0; row < length; ++row) numbers[row] = first + row * stride;
      const auto columns =
          keeps_all() ? evaluator.evaluate(space_, first, length) : evaluator.evaluate(space_.choose(numbers));
      packer.pack_piece({"", 0, length, 0, length}, columns, packed);
    }
    return kBytesOfHeaders + static_cast<double>(packed.size()) / (kStretches * length) * most_rows_;
  }

  std::string describe(format::Format format) const override {
    return describe_dry_run(space_, {most_rows_, plan_.blocks, estimate_bytes()}, format);
  }

  std::string summarise(const std::string& path, format::Format format) const override {
    Highlights highlights = reducer_.total;
    // A slice cannot know that nothing else fits, so it seeks no nearest miss.
    for (const runner::Contest& contest : plan_.contests) {
      if (highlights.leaders.front().tokens_per_s > 0) break;
      const std::int64_t number = search::BestSearch(space_).nearest_miss(setting_blocks_[contest.first_block].first);
      highlights.offer_miss(number, training::estimate_point(space_.point(number)).estimate.utilization.memory);
    }
    return summarise_sweep(space_, highlights, path, format);
  }

 private:
  bool keeps_all() const { return space_.sweep().keep_best == 0; }

  // Of one file. It has a block even when it has no rows.
  void cut_points(std::int64_t first, std::int64_t end) {
    const std::int64_t block_points = round_up(ceil_div(space_.size(), kMostBlocks), kLeastBlockPoints);
    most_rows_ += end - first;
    point_runs_.push_back({plan_.blocks, first, end, block_points});
    plan_.blocks += std::max<std::int64_t>(1, ceil_div(end - first, block_points));
  }

  // The same.
  void cut_settings(std::int64_t first, std::int64_t end) {
    const search::Sweep& sweep = space_.sweep();
    const std::int64_t block_points = std::max(kSearchedPerBlock, space_.size() / kMostBlocks);
    const bool slices = sweep.setting_count() <= kMostSlicedSettings && sweep.keep_best <= kMostContestedRows;
    if (first == end) setting_blocks_.push_back({first, end});
    bool has_room = false;  // in the last block
    for (std::int64_t setting = first, rows_before = 0; setting < end; ++setting) {
      const std::int64_t points = space_.first_point(setting + 1) - space_.first_point(setting);
      if (!has_room) rows_before = most_rows_;
      most_rows_ += std::min<std::int64_t>(points, sweep.keep_best);
      if (slices && points > kMostWholePoints) {
        const std::int64_t count = std::min(points >> 14, kMostSlices);
        plan_.contests.push_back({std::ssize(setting_blocks_), std::ssize(setting_blocks_) + count, sweep.keep_best});
        for (std::int64_t slice = 0; slice < count; ++slice)
          setting_blocks_.push_back({setting, setting + 1, slice, count});
        has_room = false;
        continue;
      }
      if (!has_room) setting_blocks_.push_back({setting});
      setting_blocks_.back().end = setting + 1;
      has_room = space_.first_point(setting + 1) - space_.first_point(setting_blocks_.back().first) < block_points &&
                 most_rows_ - rows_before < kResultChunkRows;
    }
    plan_.blocks = std::ssize(setting_blocks_);
  }

  search::Space space_;
  runner::JobPlan plan_;
  std::int64_t most_rows_ = 0;
  std::vector<PointRun> point_runs_;
  std::vector<SettingBlock> setting_blocks_;
  mutable SearchShelf searches_{space_};
  HighlightReducer reducer_;
};

class SweepMaker final : public runner::SharedMaker {
 public:
  SweepMaker(const std::function<spec::Spec()>& load_spec, std::int64_t shards)
      : load_spec_(load_spec), shards_(shards) {}

  std::uint32_t load() override {
    runner::check_shard_count(shards_);
    spec_ = load_spec_();
    std::uint32_t digest = 0;
    for (const auto& [name, text] : stored_texts(spec_)) digest = store::checksum(text, digest);
    return digest;
  }
  std::string survey(const runner::Seat& seat) override { return counter_.count(seat); }
  std::unique_ptr<runner::Job> make(const std::vector<std::string>& shares) override {
    return std::make_unique<SweepJob>(spec_, counter_.join(shares), shards_);
  }

 private:
  const std::function<spec::Spec()>& load_spec_;
  std::int64_t shards_;
  spec::Spec spec_;
  SharedCount counter_{spec_.sweep};
};

}  // namespace

std::unique_ptr<runner::Job> make_sweep_job(const spec::Spec& spec, std::int64_t shards) {
  runner::check_shard_count(shards);
  return std::make_unique<SweepJob>(spec, counted_space(spec.sweep), shards);
}

void run_sweep(const runner::RunOptions& options, const std::function<spec::Spec()>& load_spec) {
  SweepMaker maker(load_spec, options.shards);
  runner::run_job(options, maker);
}

}  // namespace ranksweep::sweep
