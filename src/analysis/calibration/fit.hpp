// Fits profile constants to measured times.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::calibration {

// What a cross-validation leaves out together.
enum class Fold : std::uint8_t { model, source };
constexpr std::array<std::string_view, 2> names_of(Fold /*tag*/) { return {"model", "source"}; }

template <typename T>
using PerFold = std::array<T, kCountOf<Fold>>;

// How a timing crosses the link inside a node.
enum class LinkUse : std::uint8_t { none, plain, reduction_in_switch };

struct Observation {
  parallel::Point point;  // carries the constants; their values here are what the fit is pulled toward
  std::function<double(const parallel::Point&)> predict;  // several threads may call it at once
  double measured = 0;
  double weight = 1;
  bool depends_on_stack = true;
  PerFold<std::string> folds;
  LinkUse link_use = LinkUse::none;
  std::vector<std::string_view> held;  // constants of the device that it does not move
};

// Who has constants of its own. With both, a device differs from its architecture only in some, and is pulled toward
// it.
enum class FitScope { device, architecture, both };

struct FitResult {
  hardware::Profile profile;  // only the constants that the observations bear on
  // Predictions, for each observation.
  std::vector<double> before;
  std::vector<double> fitted;
  PerFold<std::vector<double>> held_out;  // from a fit without its fold; empty unless there are several folds
};

// Minimises the absolute relative errors, plus a pull on each constant that its `spread` sets, within its bounds.
// Constants that `pinned` has were measured directly, and are pulled harder.
FitResult fit_constants(std::vector<Observation> observations, FitScope scope, const hardware::Profile& pinned = {});

}  // namespace ranksweep::calibration
