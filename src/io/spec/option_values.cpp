#include "io/spec/option_values.hpp"

#include <fmt/core.h>

#include "io/spec/units.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::spec {

double read_option(const char* flag, const std::string& text, Measure measure, double fallback) {
  if (text.empty()) return fallback;
  const std::optional<double> value = parse_quantity(text, measure);
  if (!value && measure == Measure::seconds)
    throw text::InputError(fmt::format("{}: '{}' will not do; give a time such as '14 days'", flag, text));
  if (!value)
    throw text::InputError(fmt::format("{}: '{}' will not do; {}", flag, text, quantity_advice(text, measure)));
  if (*value < 0) throw text::InputError(fmt::format("{}: '{}' is below 0", flag, text));
  return *value;
}

double read_headroom(const std::string& text, double fallback) {
  const double share = read_option("--headroom", text, Measure::fraction, fallback);
  if (share >= 1)
    throw text::InputError(fmt::format("--headroom: '{}' leaves no memory; give a share such as 5%", text));
  return share;
}

}  // namespace ranksweep::spec
