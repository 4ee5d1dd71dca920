// Levenberg-Marquardt on the logarithms of times and constants, reweighted so that large errors count linearly.
#include "analysis/calibration/fit.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <map>
#include <set>

namespace ranksweep::calibration {
namespace {

// Smaller errors than this count as noise.
constexpr double kNoise = 0.015;
constexpr double kDifferenceStep = 1e-3;
constexpr int kMostIterations = 60;
constexpr double kLeastGain = 1e-4;

struct Unknown {
  std::string device;  // empty for a stack's constant
  hardware::Stack stack = hardware::Stack::megatron_core;
  std::string_view name;
  double least = 0;
  double most = 0;
  double spread = 0;
  double prior = 0;  // a logarithm, as is each entry of a solution
  bool matters = false;
};

struct Binding {
  Eigen::Index unknown = 0;
  double* value = nullptr;
};

class Fitter {
 public:
  Fitter(std::vector<Observation>& observations, FitScope scope)
      : observations_(observations), bindings_(observations.size()) {
    for (std::size_t row = 0; row < observations.size(); ++row) {
      parallel::Point& point = observations[row].point;
      for (hardware::Pool& pool : point.cluster.pools) {
        const bool shared = scope == FitScope::architecture && !pool.device.architecture.empty();
        bind(row, {shared ? pool.device.architecture : pool.device.name}, hardware::device_constants(),
             pool.device.profile);
      }
      if (observations[row].depends_on_stack)
        bind(row, {"", point.training.stack}, hardware::stack_constants(), point.training.profile);
    }
    drop_idle_bindings();
  }

  Eigen::VectorXd priors() const {
    Eigen::VectorXd solution(unknowns_.size());
    for (Eigen::Index index = 0; index < solution.size(); ++index) solution[index] = unknowns_[index].prior;
    return solution;
  }

  double predict(std::size_t row, const Eigen::VectorXd& solution) {
    for (const Binding& binding : bindings_[row]) *binding.value = std::exp(solution[binding.unknown]);
    return observations_[row].predict(observations_[row].point);
  }

  Eigen::VectorXd solve(const std::vector<std::size_t>& rows, Eigen::VectorXd solution) {
    double current = objective(rows, solution);
    double damping = 0.01;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      linearise(rows, solution);
      const double before = current;
      for (; current == before && damping < 1e6; damping *= 4) {
        const Eigen::VectorXd trial = step_from(solution, damping);
        if (const double value = objective(rows, trial); value < current) {
          current = value;
          solution = trial;
          damping /= 16;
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
  void bind(std::size_t row, const Unknown& owned_by, std::span<const hardware::Constant<Owner>> constants,
            Owner& owner) {
    for (const hardware::Constant<Owner>& constant : constants) {
      const auto [found, is_new] =
          indexes_.emplace(std::tuple(owned_by.device, owned_by.stack, constant.name), unknowns_.size());
      if (is_new) {
        unknowns_.push_back({owned_by.device, owned_by.stack, constant.name, constant.least, constant.most,
                             constant.spread, std::log(owner.*constant.member)});
      }
      bindings_[row].push_back({found->second, &(owner.*constant.member)});
    }
  }

  // A constant that leaves a prediction the same at both of its bounds need not be tried for it again.
  void drop_idle_bindings() {
    for (std::size_t row = 0; row < observations_.size(); ++row) {
      const Observation& observation = observations_[row];
      const double usual = observation.predict(observation.point);
      std::erase_if(bindings_[row], [&](const Binding& binding) {
        Unknown& unknown = unknowns_[binding.unknown];
        const double kept = *binding.value;
        const bool idle = std::ranges::all_of(std::array{unknown.least, unknown.most}, [&](double bound) {
          *binding.value = bound;
          return observation.predict(observation.point) == usual;
        });
        *binding.value = kept;
        unknown.matters = unknown.matters || !idle;
        return idle;
      });
    }
  }

  double objective(const std::vector<std::size_t>& rows, const Eigen::VectorXd& solution) {
    double sum = 0;
    for (const std::size_t row : rows) {
      const double miss = std::log(predict(row, solution) / observations_[row].seconds) / kNoise;
      sum += observations_[row].weight * (std::sqrt(1 + miss * miss) - 1);
    }
    for (Eigen::Index index = 0; index < solution.size(); ++index) {
      sum += std::pow((solution[index] - unknowns_[index].prior) / unknowns_[index].spread, 2) / 2;
    }
    return sum;
  }

  void linearise(const std::vector<std::size_t>& rows, const Eigen::VectorXd& solution) {
    curvature_.setZero(solution.size(), solution.size());
    gradient_.setZero(solution.size());
    std::vector<double> slopes;
    for (const std::size_t row : rows) {
      const Observation& observation = observations_[row];
      const std::vector<Binding>& bindings = bindings_[row];
      const double predicted = predict(row, solution);
      slopes.clear();
      for (const Binding& binding : bindings) {
        const double kept = *binding.value;
        *binding.value = kept * std::exp(kDifferenceStep);
        slopes.push_back(std::log(observation.predict(observation.point) / predicted) / (kDifferenceStep * kNoise));
        *binding.value = kept;
      }
      const double miss = std::log(predicted / observation.seconds) / kNoise;
      const double weight = observation.weight / std::sqrt(1 + miss * miss);
      for (std::size_t one = 0; one < bindings.size(); ++one) {
        gradient_[bindings[one].unknown] += weight * miss * slopes[one];
        for (std::size_t other = 0; other < bindings.size(); ++other) {
          curvature_(bindings[one].unknown, bindings[other].unknown) += weight * slopes[one] * slopes[other];
        }
      }
    }
    for (Eigen::Index index = 0; index < solution.size(); ++index) {
      const Unknown& unknown = unknowns_[index];
      gradient_[index] += (solution[index] - unknown.prior) / (unknown.spread * unknown.spread);
      curvature_(index, index) += 1 / (unknown.spread * unknown.spread);
      // A constant that is pressed against a bound stays there for this step.
      if (gradient_[index] > 0 ? solution[index] <= std::log(unknown.least)
                               : solution[index] >= std::log(unknown.most)) {
        curvature_(index, index) *= 1e12;
      }
    }
  }

  Eigen::VectorXd step_from(const Eigen::VectorXd& solution, double damping) const {
    Eigen::MatrixXd damped = curvature_;
    damped.diagonal() *= 1 + damping;
    Eigen::VectorXd next = solution - damped.ldlt().solve(gradient_);
    for (Eigen::Index index = 0; index < next.size(); ++index) {
      next[index] = std::clamp(next[index], std::log(unknowns_[index].least), std::log(unknowns_[index].most));
    }
    return next;
  }

  std::vector<Observation>& observations_;
  std::vector<std::vector<Binding>> bindings_;
  std::vector<Unknown> unknowns_;
  std::map<std::tuple<std::string, hardware::Stack, std::string_view>, Eigen::Index> indexes_;
  Eigen::MatrixXd curvature_;
  Eigen::VectorXd gradient_;
};

}  // namespace

FitResult fit_constants(std::vector<Observation> observations, FitScope scope) {
  Fitter fitter(observations, scope);
  FitResult result;
  std::vector<std::size_t> all;
  std::set<std::string> folds;
  for (const Observation& observation : observations) {
    all.push_back(all.size());
    folds.insert(observation.fold);
    result.before.push_back(observation.predict(observation.point));
  }
  const Eigen::VectorXd solution = fitter.solve(all, fitter.priors());
  result.profile = fitter.profile_of(solution);
  for (const std::size_t row : all) result.fitted.push_back(fitter.predict(row, solution));
  if (folds.size() < 2) return result;

  result.held_out.resize(all.size());
  for (const std::string& fold : folds) {
    std::vector<std::size_t> others = all;
    std::erase_if(others, [&](std::size_t row) { return observations[row].fold == fold; });
    // From the priors again, so that nothing of the held-out fold can reach its own predictions.
    const Eigen::VectorXd without = fitter.solve(others, fitter.priors());
    for (const std::size_t row : all) {
      if (observations[row].fold == fold) result.held_out[row] = fitter.predict(row, without);
    }
  }
  return result;
}

}  // namespace ranksweep::calibration
