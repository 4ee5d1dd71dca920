// What a sweep's closing summary needs. Each block notes its own, and the merge adds them up.
#pragma once

#include <limits>

#include "core/base/enum_names.hpp"
#include "core/search/best.hpp"
#include "core/search/columns.hpp"
#include "core/training/estimate.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::sweep {

struct Highlights {
  static constexpr std::size_t kLeaders = 5;

  // Over the stored points.
  std::array<std::int64_t, kCountOf<training::Bottleneck>> by_bottleneck{};
  // The best that fit, in order; an unused place has no tokens_per_s.
  std::array<search::RankedPoint, kLeaders> leaders{};
  // The point that needs the least share of memory. It is sought only where none fits.
  std::int64_t nearest_miss = -1;
  double nearest_miss_share = std::numeric_limits<double>::infinity();
  std::int64_t settings_without_fit = 0;

  void offer(const search::RankedPoint& point);
  void offer_miss(std::int64_t number, double memory_share);
  void add(const Highlights& other);
};

// Finds the columns that highlights come from.
class HighlightScanner {
 public:
  explicit HighlightScanner(const store::TableSchema& results);

  Highlights scan(std::span<const ColumnValues> columns, std::size_t rows) const;

 private:
  std::size_t point_;
  std::size_t bottleneck_;
  std::size_t tokens_per_s_;
  std::size_t memory_share_;
};

struct HighlightReducer final : runner::Reducer {
  void add(std::string_view note) override;

  Highlights total;
};

}  // namespace ranksweep::sweep
