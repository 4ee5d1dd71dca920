#include "trace/port.hpp"

#include <algorithm>

namespace ranksweep {

double Port::book(double start, double nanos, double horizon) {
  if (busy_.size() == busy_.capacity()) {
    busy_.erase(busy_.begin(), std::ranges::find_if(busy_, [&](const Busy& old) { return old.to > horizon; }));
    busy_.reserve(2 * busy_.size());
  }
  auto first = busy_.end();
  while (first != busy_.begin() && first[-1].to >= start) --first;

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

}  // namespace ranksweep
