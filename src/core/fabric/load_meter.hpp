// Bytes over time, in equal intervals. When a run outlasts them, they become twice as long.
#pragma once

#include <span>
#include <vector>

namespace ranksweep::fabric {

class LoadMeter {
 public:
  // Times are nanoseconds.
  LoadMeter(int intervals, double expected_end);

  int add_series();
  // At an even rate.
  void add(int series, double from, double to, double bytes);
  // Adds a share of one series to another.
  void add_share(int from, int to, double share);
  void clear(int series);

  double interval() const { return interval_; }
  std::span<const double> bytes(int series) const { return {&bytes_[series * intervals_], intervals_}; }

 private:
  std::size_t intervals_;
  double interval_;
  std::vector<double> bytes_;
};

}  // namespace ranksweep::fabric
