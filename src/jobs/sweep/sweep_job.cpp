#include "jobs/sweep/sweep_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "io/store/piece_packer.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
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
  explicit SweepJob(const spec::Spec& spec) : space_(spec.sweep) {
    if (space_.size() == 0) throw text::InputError(space_.why_empty());
    plan_ = {.layout = {.kind = store::FileKind::sweep,
                        .attributes = census_attributes(space_),
                        .texts = stored_texts(spec),
                        .schemas = {results_schema(space_.sweep(), kResultChunkRows)}},
             .item_name = "points",
             .items = space_.size()};
    if (keeps_all()) {
      cut_points();
    } else {
      cut_settings();
    }
  }

  const runner::JobPlan& plan() const override { return plan_; }

  std::unique_ptr<runner::Worker> make_worker() const override {
    return keeps_all() ? make_keep_all_worker(space_, plan_, block_points_)
                       : make_keep_best_worker(space_, plan_, first_settings_);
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
    return summarise_sweep(space_, reducer_.total, path, format);
  }

 private:
  bool keeps_all() const { return space_.sweep().keep_best == 0; }

  void cut_points() {
    most_rows_ = space_.size();
    block_points_ = round_up(ceil_div(space_.size(), kMostBlocks), kLeastBlockPoints);
    plan_.blocks = ceil_div(space_.size(), block_points_);
  }

  void cut_settings() {
    const std::int64_t settings = space_.sweep().setting_count();
    const std::int64_t block_points = std::max(kSearchedPerBlock, space_.size() / kMostBlocks);
    first_settings_ = {0};
    std::int64_t rows_before = 0;
    for (std::int64_t end = 1; end <= settings; ++end) {
      const std::int64_t points = space_.first_point(end) - space_.first_point(end - 1);
      most_rows_ += std::min<std::int64_t>(points, space_.sweep().keep_best);
      const std::int64_t covered = space_.first_point(end) - space_.first_point(first_settings_.back());
      if (covered < block_points && most_rows_ - rows_before < kResultChunkRows && end < settings) continue;
      first_settings_.push_back(end);
      rows_before = most_rows_;
    }
    plan_.blocks = std::ssize(first_settings_) - 1;
  }

  search::Space space_;
  runner::JobPlan plan_;
  std::int64_t most_rows_ = 0;
  std::int64_t block_points_ = 0;
  std::vector<std::int64_t> first_settings_;
  HighlightReducer reducer_;
};

}  // namespace

std::unique_ptr<runner::Job> make_sweep_job(const spec::Spec& spec) { return std::make_unique<SweepJob>(spec); }

}  // namespace ranksweep::sweep
