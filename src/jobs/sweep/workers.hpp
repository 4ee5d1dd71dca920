// The two ways of filling /results. The arguments must outlive a worker.
#pragma once

#include <map>

#include "jobs/runner/job.hpp"
#include "jobs/shared_search/setting_search.hpp"

namespace ranksweep::sweep {

// The points of one file, in blocks from `first_block` on.
struct PointRun {
  std::int64_t first_block = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::int64_t block_points = 0;
};

std::unique_ptr<runner::Worker> make_keep_all_worker(const search::Space& space, const runner::JobPlan& plan,
                                                     const std::vector<PointRun>& runs);

// Whole settings, or one of the `slices` of a single one, which are the blocks of a contest.
struct SettingBlock {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::int64_t slice = 0;
  std::int64_t slices = 1;
};

// The searches of the sliced settings, which the threads of a process share.
class SearchShelf {
 public:
  explicit SearchShelf(const search::Space& space) : space_(space) {}

  std::shared_ptr<shared_search::SettingSearch> of(std::int64_t setting);

 private:
  const search::Space& space_;
  std::mutex mutex_;
  std::map<std::int64_t, std::weak_ptr<shared_search::SettingSearch>> searches_;
};

std::unique_ptr<runner::Worker> make_keep_best_worker(const search::Space& space, const runner::JobPlan& plan,
                                                      const std::vector<SettingBlock>& blocks, SearchShelf& shelf);

}  // namespace ranksweep::sweep
