#include "core/training/run_cost.hpp"

#include <cmath>

namespace ranksweep::training {

RunRates::RunRates(const parallel::Setting& setting) : tokens(setting.training->tokens), gpus(setting.cluster->gpus()) {
  for (const hardware::Pool& pool : setting.cluster->pools) {
    price += pool.gpus * pool.price;
    megawatts += pool.gpus * pool.device.power * pool.device.power_limit * 1e-6;
  }
  const parallel::Training& training = *setting.training;
  if (std::isnan(training.gpu_mtbf) || std::isnan(training.checkpoint_time)) return;
  // Daly (2006), for failures that come independently at a steady rate and stop the whole job.
  const double mtbf = training.gpu_mtbf / gpus;
  const double ratio = training.checkpoint_time / (2 * mtbf);
  checkpoint_interval =
      ratio < 1 ? 2 * mtbf * std::sqrt(ratio) * (1 + std::sqrt(ratio) / 3 + ratio / 9) - training.checkpoint_time
                : mtbf;
  const double attempts =
      ratio > 0 ? std::expm1((checkpoint_interval + training.checkpoint_time) / mtbf) * mtbf / checkpoint_interval : 1;
  slowdown = std::exp(training.restart_time / mtbf) * attempts;
  goodput = 1 / slowdown;
}

}  // namespace ranksweep::training
