// Tail probabilities, which stay accurate when they are tiny. NaN in gives NaN out.
#pragma once

namespace ranksweep::stats {

double f_upper_tail(double statistic, double numerator_df, double denominator_df);
double chi_squared_upper_tail(double statistic, double df);
double t_two_tails(double statistic, double df);
// The size of t whose two tails hold `probability`.
double t_critical(double probability, double df);

}  // namespace ranksweep::stats
