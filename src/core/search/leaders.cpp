#include "core/search/leaders.hpp"

namespace ranksweep::search {
namespace {

bool same_grid(const parallel::Grid& one, const parallel::Grid& other) {
  return one.tp == other.tp && one.pp == other.pp && one.cp == other.cp && one.ep == other.ep &&
         one.placement == other.placement;
}

bool beats(const Leaders::Leader& one, const Leaders::Leader& other) {
  if (one.estimate.tokens_per_s != other.estimate.tokens_per_s)
    return one.estimate.tokens_per_s > other.estimate.tokens_per_s;
  return one.number < other.number;
}

}  // namespace

double Leaders::cutoff(const parallel::Grid& grid) const {
  const auto twin = twin_of(grid);
  return twin != leaders_.end() ? twin->estimate.step_time * kRoundingMargin : cutoff();
}

void Leaders::offer(const parallel::Grid& grid, std::int64_t number, const training::Estimate& estimate) {
  if (!estimate.fits || estimate.utilization.memory > 1 - goal_.headroom || estimate.step_time > cutoff()) return;
  const Leader entrant{number, estimate, &grid};
  if (const auto twin = twin_of(grid); twin != leaders_.end()) {
    if (!beats(entrant, *twin)) return;
    leaders_.erase(twin);
  }
  const auto place = std::ranges::lower_bound(leaders_, entrant, beats);
  if (place != leaders_.end() && place->number == number) return;
  leaders_.insert(place, entrant);
  if (std::ssize(leaders_) > goal_.count) leaders_.pop_back();
}

std::vector<RankedPoint> Leaders::ranking() const {
  std::vector<RankedPoint> points;
  points.reserve(leaders_.size());
  for (const Leader& leader : leaders_) points.push_back({leader.number, leader.estimate.tokens_per_s});
  return points;
}

std::vector<Leaders::Leader>::const_iterator Leaders::twin_of(const parallel::Grid& grid) const {
  if (!goal_.one_per_grid) return leaders_.end();
  return std::ranges::find_if(leaders_, [&](const Leader& leader) { return same_grid(*leader.grid, grid); });
}

}  // namespace ranksweep::search
