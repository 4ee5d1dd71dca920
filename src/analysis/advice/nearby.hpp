// A job on a few GPUs less, or with a batch a little off, for counts that divide badly.
#pragma once

#include <optional>

#include "core/search/sweep.hpp"

namespace ranksweep::advice {

struct Leeway {
  bool idles_gpus = false;
  double batch_share = 0;

  bool any() const { return idles_gpus || batch_share > 0; }
};

struct NearbyJob {
  search::Sweep sweep;  // of one setting
  double tokens_per_s = 0;
};

// Whether the GPUs and the batch have so few factors in common that a search of their neighbours may pay.
bool divides_badly(const parallel::Setting& setting);

// The fastest job within the leeway, if it passes `tokens_per_s`. Of two that are about as fast, it is the nearer.
std::optional<NearbyJob> best_nearby(const parallel::Setting& setting, const search::Sweep& given, const Leeway& leeway,
                                     double headroom, double tokens_per_s);

}  // namespace ranksweep::advice
