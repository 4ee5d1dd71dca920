#include "core/timeline/port.hpp"

#include <algorithm>

namespace ranksweep::timeline {

void Port::make_room(double horizon) {
  constexpr std::size_t kLeastRoom = 16;
  busy_.erase(busy_.begin(), std::ranges::upper_bound(busy_, horizon, {}, &Busy::to));
  busy_.reserve(std::max(kLeastRoom, 2 * busy_.size()));
}

double Port::book_among_others(double start, double nanos) {
  const auto first = std::ranges::lower_bound(busy_, start, {}, &Busy::to);

  // The booking swallows each busy span that it reaches, and ends that much later.
  Busy merged{start, start + nanos};
  auto last = first;
  for (; last != busy_.end() && last->from < merged.to; ++last) {
    merged = {std::min(merged.from, last->from), merged.to + last->to - std::max(start, last->from)};
  }
  if (first == last) {
    busy_.insert(first, merged);
  } else {
    *first = merged;
    busy_.erase(first + 1, last);
  }
  return merged.to;
}

}  // namespace ranksweep::timeline
