// Levenberg-Marquardt on the logarithms of measurements and constants, reweighted so that large errors count linearly.
#include "analysis/calibration/fit.hpp"

#include <Eigen/Cholesky>
#include <atomic>
#include <cmath>
#include <future>
#include <map>
#include <numeric>
#include <set>
#include <thread>

#include "io/text/host.hpp"

namespace ranksweep::calibration {
namespace {

// Smaller errors than this count as noise.
constexpr double kNoise = 0.015;
constexpr double kDifferenceStep = 1e-3;
constexpr int kMostIterations = 60;
constexpr int kReweightings = 6;
constexpr double kLeastGain = 3e-4;
// Of a constant's spread, that by which the devices of one architecture differ.
constexpr double kDeviceSpread = 0.4;
// Of its spread, for a constant that was measured directly.
constexpr double kPinnedSpread = 0.35;
// An error of this many times the noise pulls half as hard as a small one, since no constant explains such outliers.
constexpr double kOutlier = 15;
constexpr Eigen::Index kNone = -1;

double loss_of(double miss) { return kOutlier * std::log1p((std::sqrt(1 + miss * miss) - 1) / kOutlier); }

// The loss's slope over the miss.
double weight_of(double miss) {
  const double size = std::sqrt(1 + miss * miss);
  return 1 / (size * (1 + (size - 1) / kOutlier));
}

struct Unknown {
  std::string device;  // or architecture; empty for a stack's constant
  hardware::Stack stack = hardware::Stack::megatron_core;
  std::string_view name;
  double least = 0;
  double most = 0;
  double spread = 0;
  double prior = 0;             // a logarithm, as is each entry of a solution
  Eigen::Index parent = kNone;  // the unknown that it is pulled toward, in place of the prior
  bool matters = false;
};

// Where an unknown stands in an observation's point.
struct Binding {
  Eigen::Index unknown = 0;
  std::size_t pool = 0;
  double hardware::DeviceProfile::* of_device = nullptr;
  double hardware::StackProfile::* of_stack = nullptr;

  double& in(parallel::Point& point) const {
    return of_device != nullptr ? point.cluster.pools[pool].device.profile.*of_device
                                : point.training.profile.*of_stack;
  }
};

// An observation's miss, in units of the noise, as a linear function of the unknowns.
struct Tangent {
  struct Slope {
    Eigen::Index unknown = 0;
    double value = 0;
  };

  std::size_t row = 0;
  double miss = 0;
  std::vector<Slope> slopes;
};

class Fitter {
 public:
  Fitter(std::vector<Observation> observations, FitScope scope, const hardware::Profile& pinned)
      : observations_(std::move(observations)), bindings_(observations_.size()) {
    for (std::size_t row = 0; row < observations_.size(); ++row) {
      const parallel::Point& point = observations_[row].point;
      for (std::size_t pool = 0; pool < point.cluster.pools.size(); ++pool) bind_device(row, pool, scope);
      if (!observations_[row].depends_on_stack) continue;
      for (const auto& constant : hardware::stack_constants()) {
        const Eigen::Index unknown = unknown_of({.stack = point.training.stack}, constant, point.training.profile);
        bindings_[row].push_back({.unknown = unknown, .of_stack = constant.member});
      }
    }
    drop_idle_bindings();
    for (Unknown& unknown : unknowns_) {
      const auto owner = pinned.devices.find(unknown.device);
      if (owner != pinned.devices.end() && owner->second.contains(std::string(unknown.name)))
        unknown.spread *= kPinnedSpread;
    }
    // The others leave the equations, and stay at their priors.
    places_.assign(unknowns_.size(), kNone);
    for (std::size_t index = 0; index < unknowns_.size(); ++index) {
      if (unknowns_[index].matters) places_[index] = free_count_++;
    }
  }

  double predict(std::size_t row, const Eigen::VectorXd& solution) {
    Observation& observation = observations_[row];
    for (const Binding& binding : bindings_[row]) binding.in(observation.point) = std::exp(solution[binding.unknown]);
    return observation.predict(observation.point);
  }

  // Always from the priors, so that nothing of the other rows can reach the solution.
  Eigen::VectorXd solve(const std::vector<std::size_t>& rows) {
    Eigen::VectorXd solution(unknowns_.size());
    for (Eigen::Index index = 0; index < solution.size(); ++index) solution[index] = unknowns_[index].prior;
    double current = objective(rows, solution);
    double damping = 1;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      text::stop_if_host_asks();
      const std::vector<Tangent> tangents = linearise(rows, solution);
      const double before = current;
      for (; current == before && damping < 1e6; damping *= 4) {
        const Eigen::VectorXd trial = step_from(solution, tangents, damping);
        if (const double value = objective(rows, trial); value < current) {
          current = value;
          solution = trial;
          damping /= 8;
        }
      }
      if (before - current <= kLeastGain * before) break;
    }
    return solution;
  }

  hardware::Profile profile_of(const Eigen::VectorXd& solution) const {
    hardware::Profile profile;
    for (Eigen::Index index = 0; index < solution.size(); ++index) {
      const Unknown& unknown = unknowns_[index];
      if (!unknown.matters) continue;
      // Four digits are more than any of them is known to.
      const double scale = std::pow(10.0, 3 - std::floor(solution[index] / std::log(10.0)));
      const double value =
          std::clamp(std::round(std::exp(solution[index]) * scale) / scale, unknown.least, unknown.most);
      (unknown.device.empty() ? profile.stacks[unknown.stack]
                              : profile.devices[unknown.device])[std::string(unknown.name)] = value;
    }
    return profile;
  }

 private:
  template <typename Owner>
  Eigen::Index unknown_of(const Unknown& owned_by, const hardware::Constant<Owner>& constant, const Owner& owner) {
    const auto [found, is_new] =
        indexes_.emplace(std::tuple(owned_by.device, owned_by.stack, constant.name), unknowns_.size());
    if (is_new) {
      unknowns_.push_back({owned_by.device, owned_by.stack, constant.name, constant.least, constant.most,
                           constant.spread * (owned_by.parent == kNone ? 1 : kDeviceSpread),
                           std::log(owner.*constant.member), owned_by.parent});
    }
    return found->second;
  }

  void bind_device(std::size_t row, std::size_t pool, FitScope scope) {
    const hardware::Device& device = observations_[row].point.cluster.pools[pool].device;
    const bool is_shared = scope != FitScope::device && !device.architecture.empty();
    for (const auto& constant : hardware::device_constants()) {
      if (std::ranges::count(observations_[row].held, constant.name) > 0) continue;
      Eigen::Index unknown =
          unknown_of({.device = is_shared ? device.architecture : device.name}, constant, device.profile);
      if (is_shared && scope == FitScope::both && constant.varies_by_device)
        unknown = unknown_of({.device = device.name, .parent = unknown}, constant, device.profile);
      bindings_[row].push_back({.unknown = unknown, .pool = pool, .of_device = constant.member});
    }
  }

  // A constant that leaves a prediction the same at both of its bounds need not be tried for it again.
  void drop_idle_bindings() {
    for (std::size_t row = 0; row < observations_.size(); ++row) {
      Observation& observation = observations_[row];
      const double usual = observation.predict(observation.point);
      std::erase_if(bindings_[row], [&](const Binding& binding) {
        Unknown& unknown = unknowns_[binding.unknown];
        double& value = binding.in(observation.point);
        const double kept = value;
        const bool idle = std::ranges::all_of(std::array{unknown.least, unknown.most}, [&](double bound) {
          value = bound;
          return observation.predict(observation.point) == usual;
        });
        value = kept;
        unknown.matters = unknown.matters || !idle;
        if (unknown.matters && unknown.parent != kNone) unknowns_[unknown.parent].matters = true;
        return idle;
      });
    }
  }

  double miss_of(std::size_t row, double predicted) const {
    return std::log(predicted / observations_[row].measured) / kNoise;
  }

  // How far a constant is from what it is pulled toward, in spreads.
  double strain(Eigen::Index index, const Eigen::VectorXd& solution) const {
    const Unknown& unknown = unknowns_[index];
    if (!unknown.matters) return 0;
    const double shift = unknown.parent == kNone ? 0 : solution[unknown.parent] - unknowns_[unknown.parent].prior;
    return (solution[index] - unknown.prior - shift) / unknown.spread;
  }

  double objective(const std::vector<std::size_t>& rows, const Eigen::VectorXd& solution) {
    double sum = 0;
    for (const std::size_t row : rows) sum += observations_[row].weight * loss_of(miss_of(row, predict(row, solution)));
    for (Eigen::Index index = 0; index < solution.size(); ++index) sum += std::pow(strain(index, solution), 2) / 2;
    return sum;
  }

  std::vector<Tangent> linearise(const std::vector<std::size_t>& rows, const Eigen::VectorXd& solution) {
    std::vector<Tangent> tangents;
    for (const std::size_t row : rows) {
      Observation& observation = observations_[row];
      const double predicted = predict(row, solution);
      Tangent& tangent = tangents.emplace_back(Tangent{row, miss_of(row, predicted)});
      for (const Binding& binding : bindings_[row]) {
        double& value = binding.in(observation.point);
        const double kept = value;
        value = kept * std::exp(kDifferenceStep);
        const double change = std::log(observation.predict(observation.point) / predicted);
        tangent.slopes.push_back({binding.unknown, change / (kDifferenceStep * kNoise)});
        value = kept;
      }
    }
    return tangents;
  }

  // The equations of a Newton step from `next`, on the tangents at `start`. Damping pulls toward `start`.
  struct Equations {
    Eigen::MatrixXd curvature;
    Eigen::VectorXd gradient;
  };

  Equations equations_at(const Eigen::VectorXd& next, const Eigen::VectorXd& start,
                         const std::vector<Tangent>& tangents, double damping) const {
    Equations equations{Eigen::MatrixXd::Zero(free_count_, free_count_), Eigen::VectorXd::Zero(free_count_)};
    auto& [curvature, gradient] = equations;
    for (const Tangent& tangent : tangents) {
      double miss = tangent.miss;
      for (const Tangent::Slope& one : tangent.slopes) miss += one.value * (next[one.unknown] - start[one.unknown]);
      const double weight = observations_[tangent.row].weight * weight_of(miss);
      for (const Tangent::Slope& one : tangent.slopes) {
        gradient[places_[one.unknown]] += weight * miss * one.value;
        for (const Tangent::Slope& other : tangent.slopes)
          curvature(places_[other.unknown], places_[one.unknown]) += weight * one.value * other.value;
      }
    }
    for (Eigen::Index index = 0; index < next.size(); ++index) {
      const Unknown& unknown = unknowns_[index];
      if (!unknown.matters) continue;
      const Eigen::Index place = places_[index];
      const double stiffness = 1 / (unknown.spread * unknown.spread);
      const double pull = strain(index, next) / unknown.spread;
      gradient[place] += pull + damping * (next[index] - start[index]) * stiffness;
      curvature(place, place) += (1 + damping) * stiffness;
      if (unknown.parent == kNone) continue;
      const Eigen::Index parent = places_[unknown.parent];
      gradient[parent] -= pull;
      curvature(parent, parent) += stiffness;
      curvature(parent, place) -= stiffness;
      curvature(place, parent) -= stiffness;
    }
    return equations;
  }

  Eigen::VectorXd step_from(const Eigen::VectorXd& start, const std::vector<Tangent>& tangents, double damping) const {
    Eigen::VectorXd next = start;
    for (int round = 0; round < kReweightings; ++round) {
      auto [curvature, gradient] = equations_at(next, start, tangents, damping);
      for (Eigen::Index index = 0; index < next.size(); ++index) {
        // A constant that is pressed against a bound stays there for this round.
        const Eigen::Index place = places_[index];
        if (place != kNone && (gradient[place] > 0 ? next[index] <= std::log(unknowns_[index].least)
                                                   : next[index] >= std::log(unknowns_[index].most))) {
          curvature(place, place) *= 1e12;
        }
      }
      const Eigen::VectorXd step = curvature.llt().solve(gradient);
      for (Eigen::Index index = 0; index < next.size(); ++index) {
        if (places_[index] == kNone) continue;
        next[index] = std::clamp(next[index] - step[places_[index]], std::log(unknowns_[index].least),
                                 std::log(unknowns_[index].most));
      }
    }
    return next;
  }

  std::vector<Observation> observations_;
  std::vector<std::vector<Binding>> bindings_;
  std::vector<Unknown> unknowns_;
  std::map<std::tuple<std::string, hardware::Stack, std::string_view>, Eigen::Index> indexes_;
  std::vector<Eigen::Index> places_;  // of each unknown in the equations
  Eigen::Index free_count_ = 0;
};

// One fit, and the rows that it predicts.
struct Trial {
  std::vector<std::size_t> fitted;
  std::vector<std::size_t> predicted;
  std::vector<double>* predictions = nullptr;
};

std::vector<Trial> trials_of(const std::vector<Observation>& observations, FitResult& result) {
  std::vector<std::size_t> all(observations.size());
  std::iota(all.begin(), all.end(), 0);
  result.fitted.resize(all.size());
  std::vector<Trial> trials{{all, all, &result.fitted}};
  for (std::size_t kind = 0; kind < kCountOf<Fold>; ++kind) {
    std::set<std::string> folds;
    for (const Observation& observation : observations) folds.insert(observation.folds[kind]);
    if (folds.size() < 2) continue;
    result.held_out[kind].resize(all.size());
    for (const std::string& fold : folds) {
      Trial& trial = trials.emplace_back(Trial{.predictions = &result.held_out[kind]});
      for (const std::size_t row : all)
        (observations[row].folds[kind] == fold ? trial.predicted : trial.fitted).push_back(row);
    }
  }
  return trials;
}

}  // namespace

FitResult fit_constants(std::vector<Observation> observations, FitScope scope, const hardware::Profile& pinned) {
  FitResult result;
  for (const Observation& observation : observations) result.before.push_back(observation.predict(observation.point));
  const std::vector<Trial> trials = trials_of(observations, result);
  const Fitter original(std::move(observations), scope, pinned);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Fitter fitter = original;
    for (std::size_t index = next++; index < trials.size(); index = next++) {
      const Eigen::VectorXd solution = fitter.solve(trials[index].fitted);
      for (const std::size_t row : trials[index].predicted)
        (*trials[index].predictions)[row] = fitter.predict(row, solution);
      if (index == 0) result.profile = fitter.profile_of(solution);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(trials.size(), std::thread::hardware_concurrency()))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return result;
}

}  // namespace ranksweep::calibration
