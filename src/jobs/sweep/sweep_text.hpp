// What `run` prints on standard output.
#pragma once

#include "jobs/sweep/highlights.hpp"

namespace ranksweep::sweep {

struct SweepSize {
  std::int64_t most_rows = 0;  // with `keep: best`, fewer are stored when fewer fit
  std::int64_t blocks = 0;
  double bytes = 0;
};

std::string describe_dry_run(const search::Space& space, const SweepSize& size, format::Format format);

// The best points, and for people also what limits the others. Warns when nothing fits.
std::string summarise_sweep(const search::Space& space, const Highlights& highlights, const std::string& path,
                            format::Format format);

}  // namespace ranksweep::sweep
