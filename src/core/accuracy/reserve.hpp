// The memory that a GPU needs beyond its tensors, and whether the job then runs.
#pragma once

#include "core/training/estimate.hpp"

namespace ranksweep::accuracy {

enum class MemoryVerdict : std::uint8_t { fits, tight, out_of_memory };
constexpr std::array<std::string_view, 3> names_of(MemoryVerdict /*tag*/) { return {"fits", "tight", "out_of_memory"}; }

// Bytes on the GPU whose reserved memory is the largest share of what it can use.
struct Reserve {
  double allocated = 0;
  double fixed = 0;  // the context and the communicators, which are never given back
  double slack = 0;  // what the allocator and the graphs' pools hold unused
  double usable = 0;
  MemoryVerdict verdict = MemoryVerdict::fits;  // of the whole job

  double total() const { return allocated + fixed + slack; }
  // For a search that left `tried` free and found this: what to leave free next, in whole percent. It is `tried` when
  // the job runs.
  double headroom_to_run(double tried) const {
    return verdict == MemoryVerdict::out_of_memory ? std::max(tried + 0.01, std::ceil(100 * fixed / usable) / 100)
                                                   : tried;
  }
};

Reserve reserve_of(const parallel::Point& point, const training::DetailedEstimate& detail);

}  // namespace ranksweep::accuracy
