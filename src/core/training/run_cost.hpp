// What a whole training run takes. A figure whose inputs are missing is kUnknown.
#pragma once

#include "core/parallel/point.hpp"

namespace ranksweep::training {

struct RunCost {
  double days = kUnknown;
  double gpu_hours = kUnknown;
  double money = kUnknown;
  double money_per_billion_tokens = kUnknown;
  double energy_mwh = kUnknown;  // of the GPUs alone, at their rated power
};

// The part that is the same for every layout of a setting.
struct RunRates {
  explicit RunRates(const parallel::Setting& setting);

  RunCost at(double tokens_per_s) const {
    const double hours_per_token = slowdown / kHour / tokens_per_s;
    const double hours = tokens * hours_per_token;
    return {hours * (kHour / kDay), hours * gpus, hours * price, 1e9 * hours_per_token * price, hours * megawatts};
  }

  double checkpoint_interval = kUnknown;  // seconds of training between checkpoints, at best
  double goodput = kUnknown;              // the share of the time that then goes into work that is kept
  double slowdown = 1;
  double tokens = kUnknown;
  double gpus = 0;
  double price = 0;  // of the cluster for an hour
  double megawatts = 0;
};

}  // namespace ranksweep::training
