// The rings of a group that spans link domains. NCCL runs one for each card that every domain can use, each with an
// equal share of the bytes and on its own rail.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ranksweep::timeline {

// One member's part in all rings together.
class Rings {
 public:
  // `members` ascend, `own` is a place among them, and `domains` has each rank's link domain. With `single` there is
  // one ring in any case.
  Rings(std::span<const int> members, std::size_t own, std::span<const std::int32_t> domains, bool single);

  // A neighbour is -1 where there is none.
  struct Hop {
    int to = -1;
    std::int64_t sent = 0;
    int from = -1;
    std::int64_t received = 0;
  };
  // Of a round in which each member sends `bytes`.
  Hop inside_domain(std::int64_t bytes) const;
  Hop across_domains(std::int64_t bytes) const;

 private:
  int count_ = 1;
  int next_ = -1;  // in the domain
  int previous_ = -1;
  int far_next_ = -1;  // in the next domain
  int far_previous_ = -1;
};

}  // namespace ranksweep::timeline
