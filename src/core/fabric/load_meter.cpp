#include "core/fabric/load_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ranksweep::fabric {

LoadMeter::LoadMeter(int intervals, double expected_end)
    : intervals_(intervals), interval_(std::max(1.0, std::ceil(expected_end / intervals))) {}

int LoadMeter::add_series() {
  bytes_.resize(bytes_.size() + intervals_);
  return static_cast<int>(bytes_.size() / intervals_) - 1;
}

void LoadMeter::add(int series, double from, double to, double bytes) {
  for (; to > interval_ * static_cast<double>(intervals_); interval_ *= 2) {
    for (std::size_t first = 0; first < bytes_.size(); first += intervals_) {
      for (std::size_t index = 1; index < intervals_; ++index)
        bytes_[first + index / 2] += std::exchange(bytes_[first + index], 0);
    }
  }
  double* const own = &bytes_[series * intervals_];
  auto index = std::min(static_cast<std::size_t>(from / interval_), intervals_ - 1);
  for (double edge = static_cast<double>(index + 1) * interval_; edge < to; edge += interval_) {
    const double part = bytes * (edge - from) / (to - from);
    own[index++] += part;
    bytes -= part;
    from = edge;
  }
  own[index] += bytes;
}

void LoadMeter::add_share(int from, int to, double share) {
  for (std::size_t index = 0; index < intervals_; ++index)
    bytes_[to * intervals_ + index] += share * bytes_[from * intervals_ + index];
}

void LoadMeter::clear(int series) { std::fill_n(&bytes_[series * intervals_], intervals_, 0.0); }

}  // namespace ranksweep::fabric
