// One direction of one GPU's share of its node's network cards.
#pragma once

#include <vector>

namespace ranksweep {

// Transfers are booked in the order in which they are simulated, which is not always the order in time: an overlapped
// one reaches back. Each takes the time that those before it have left free, so the port never exceeds its rate.
class Port {
 public:
  // Books `nanos` of the port from `start` on, and returns when the last byte is through.
  // No booking from now on starts before `horizon`.
  double book(double start, double nanos, double horizon);

 private:
  struct Busy {
    double from = 0;
    double to = 0;
  };
  std::vector<Busy> busy_;  // ascending and apart
};

}  // namespace ranksweep
