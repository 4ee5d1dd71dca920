#include "analysis/diagnosis/causes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/training/estimate.hpp"
#include "io/text/text.hpp"

namespace ranksweep::diagnosis {
namespace {

// A setting that is on or off counts when it lands this near the measured step.
constexpr double kNearEnough = 0.15;

double seconds_of(const parallel::Point& point) { return training::estimate_point(point).estimate.step_time; }

// The share of a rate, down to `least`, at which the step takes `seconds`. NaN when even that is too quick.
template <typename Scale>
double share_that_explains(const parallel::Point& point, double seconds, double least, Scale scale) {
  const auto is_slower = [&](double share) {
    parallel::Point changed = point;
    for (hardware::Pool& pool : changed.cluster.pools) scale(pool, share);
    return seconds_of(changed) >= seconds;
  };
  if (!is_slower(least)) return kUnknown;
  double most = 1;
  for (int halving = 0; halving < 14; ++halving) {
    const double middle = std::sqrt(least * most);
    (is_slower(middle) ? least : most) = middle;
  }
  return least;
}

}  // namespace

std::vector<Cause> causes_of(const parallel::Point& point, double measured_seconds) {
  std::vector<Cause> causes;
  const hardware::Pool& pool = point.cluster.pools[0];
  // Down to TCP on a node's management port, and to PCIe in place of the link.
  const double network = share_that_explains(point, measured_seconds, 1.0 / 400,
                                             [](hardware::Pool& each, double share) { each.network *= share; });
  if (network > 0) {
    const double gbit = pool.network * 8e-9;
    causes.push_back(
        {"network", fmt::format("a network at {:.3g} Gb/s a GPU, not {:g}", network * gbit, gbit), network * gbit});
  }
  const double link = share_that_explains(point, measured_seconds, 1.0 / 50,
                                          [](hardware::Pool& each, double share) { each.device.link *= share; });
  if (link > 0) {
    const double rate = pool.device.link / 1e9;
    causes.push_back(
        {"link", fmt::format("a link inside the node at {:.3g} GB/s, not {:g}", link * rate, rate), link * rate});
  }
  const auto try_without = [&](bool is_on, const char* kind, std::string_view words, auto turn_off) {
    parallel::Point changed = point;
    turn_off(changed);
    const double seconds = is_on ? seconds_of(changed) : 0;
    if (std::abs(seconds / measured_seconds - 1) < kNearEnough)
      causes.push_back({kind, fmt::format("{}, which would give {}", words, text::human_seconds(seconds)), seconds});
  };
  try_without(point.layout.dp_overlap || point.layout.tp_overlap, "overlap",
              "overlap that is asked for but does not happen",
              [](parallel::Point& each) { each.layout.dp_overlap = each.layout.tp_overlap = false; });
  try_without(point.training.flash_attention, "attention", "attention that fell back to unfused kernels",
              [](parallel::Point& each) { each.training.flash_attention = false; });
  const double speed = share_that_explains(point, measured_seconds, 0.2, [](hardware::Pool& each, double share) {
    for (double& peak : each.device.peak) peak *= share;
  });
  if (speed > 0) {
    causes.push_back(
        {"slow gpu",
         fmt::format("a GPU that computes at {:.0f}% of its rate, as when it is throttled; one is enough", 100 * speed),
         speed});
  }
  const double wait = measured_seconds - seconds_of(point);
  causes.push_back(
      {"wait", fmt::format("a wait of {} in every step, as for data or a busy host", text::human_seconds(wait)), wait});
  return causes;
}

}  // namespace ranksweep::diagnosis
