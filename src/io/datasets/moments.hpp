// Means and variances that keep their digits when the values share many leading ones.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/base/arithmetic.hpp"
#include "io/datasets/series.hpp"

namespace ranksweep::datasets {

// Carries each addition's rounding error along (Knuth's two-sum).
class CompensatedSum {
 public:
  void add(double term) {
    const double sum = sum_ + term;
    const double taken = sum - sum_;
    error_ += (sum_ - (sum - taken)) + (term - taken);
    sum_ = sum;
  }
  double value() const { return sum_ + error_; }

 private:
  double sum_ = 0, error_ = 0;
};

// A figure that the count does not allow, such as one value's variance, is NaN.
struct Moments {
  std::int64_t count = 0;
  // The mean is origin + offset, where the origin is one of the values. Apart, they let close means be subtracted.
  double origin = kUnknown, offset = kUnknown;
  double squares = kUnknown;  // the sum of squared deviations from the mean
  double min = kUnknown, max = kUnknown;
  double lag1 = kUnknown;  // autocorrelation of neighbours, as NIST defines it

  double mean() const { return origin + offset; }
  double mean_minus(const Moments& other) const { return (origin - other.origin) + (offset - other.offset); }
  double variance() const { return count > 1 ? squares / static_cast<double>(count - 1) : kUnknown; }
  double deviation() const { return std::sqrt(variance()); }
  // The independent values that would pin the mean as well, were the series first-order autoregressive.
  double effective_count() const {
    return lag1 > 0 ? std::fmax(1, static_cast<double>(count) * (1 - lag1) / (1 + lag1)) : static_cast<double>(count);
  }
};

Moments moments_of(const Series& values);
// Of the values' distances from `centre`.
Moments moments_of_distances(const Series& values, double centre);

}  // namespace ranksweep::datasets
