#include "analysis/stats/distributions.hpp"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace ranksweep::stats {
namespace {

namespace math = boost::math;
using NoThrow = math::policies::policy<math::policies::domain_error<math::policies::ignore_error>,
                                       math::policies::overflow_error<math::policies::ignore_error>>;

}  // namespace

double f_upper_tail(double statistic, double numerator_df, double denominator_df) {
  return cdf(complement(math::fisher_f_distribution<double, NoThrow>(numerator_df, denominator_df), statistic));
}

double chi_squared_upper_tail(double statistic, double df) {
  return cdf(complement(math::chi_squared_distribution<double, NoThrow>(df), statistic));
}

double t_two_tails(double statistic, double df) {
  return 2 * cdf(complement(math::students_t_distribution<double, NoThrow>(df), std::abs(statistic)));
}

double t_critical(double probability, double df) {
  // Bisection on the logarithm, since Boost's quantile takes longer to compile than the rest of this part.
  double low = 1e-20;
  double high = 1e150;
  for (int step = 0; step < 64; ++step) {
    const double middle = std::sqrt(low * high);
    (t_two_tails(middle, df) > probability ? low : high) = middle;
  }
  return high;
}

}  // namespace ranksweep::stats
