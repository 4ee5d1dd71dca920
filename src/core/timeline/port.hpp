// One direction of one GPU's share of its node's network cards.
#pragma once

#include <vector>

namespace ranksweep::timeline {

// Transfers are booked in the order in which they are simulated, which is not always the order in time: an overlapped
// one reaches back. Each takes the time that those before it have left free, so the port never exceeds its rate.
class Port {
 public:
  // Books `nanos` of the port from `start` on, and returns when the last byte is through.
  // No booking from now on starts before `horizon`.
  double book(double start, double nanos, double horizon) {
    if (busy_.size() == busy_.capacity()) make_room(horizon);
    if (!busy_.empty() && busy_.back().to >= start) return book_among_others(start, nanos);
    busy_.push_back({start, start + nanos});
    return start + nanos;
  }

 private:
  struct Busy {
    double from = 0;
    double to = 0;
  };

  void make_room(double horizon);
  double book_among_others(double start, double nanos);

  std::vector<Busy> busy_;  // ascending and apart
};

}  // namespace ranksweep::timeline
