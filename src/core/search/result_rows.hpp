// Evaluates a sweep's points, and emits them as columns. Each thread needs its own, and should keep
// it: it caches what points share.
#pragma once

#include <memory>
#include <span>

#include "core/search/columns.hpp"
#include "core/search/setting_points.hpp"
#include "core/training/estimate.hpp"

namespace ranksweep::search {

class ResultRows {
 public:
  explicit ResultRows(const Sweep& sweep);
  ResultRows(const ResultRows&) = delete;
  ResultRows& operator=(const ResultRows&) = delete;
  ~ResultRows();

  const DeclaredColumns& declared() const;

  // All return one entry for each of `result_columns`, valid until the next call.
  std::span<const ColumnValues> evaluate(std::span<const ChosenPoint> points);
  // For points that are already evaluated.
  std::span<const ColumnValues> emit(std::span<const ChosenPoint> points,
                                     std::span<const training::Estimate> estimates);
  // `space` must be of this sweep.
  std::span<const ColumnValues> evaluate(const Space& space, std::int64_t first, std::size_t count);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace ranksweep::search
