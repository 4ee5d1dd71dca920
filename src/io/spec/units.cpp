#include "io/spec/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr double kYear = 365.25 * kDay;

struct NumberAndUnit {
  double number = 0;
  std::string unit;  // without spaces
};

std::optional<NumberAndUnit> split_number(std::string_view text) {
  std::string compact(text::trimmed(text));
  std::erase(compact, '_');
  const char* first = compact.data() + (compact.starts_with('+') || compact.starts_with('$') ? 1 : 0);
  const char* last = compact.data() + compact.size();
  NumberAndUnit parts;
  const auto [end, error] = std::from_chars(first, last, parts.number);
  if (error != std::errc() || !std::isfinite(parts.number)) return std::nullopt;
  parts.unit.assign(end, last);
  std::erase(parts.unit, ' ');
  return parts;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text::lower_case(word)) != words.end();
}

// Removes a prefix such as G or Gi from the unit, and returns its size.
double take_prefix(std::string_view& unit) {
  const std::size_t position = std::string_view("kmgtp").find(text::lower_case(unit.substr(0, 1)));
  if (unit.empty() || position == std::string_view::npos) return 1;
  const bool binary = is_one_of(unit.substr(1, 1), {"i"});
  unit.remove_prefix(binary ? 2 : 1);
  return std::pow(binary ? 1024.0 : 1000.0, static_cast<double>(position + 1));
}

std::optional<double> time_unit(std::string_view unit) {
  if (is_one_of(unit, {"us", "µs", "μs"})) return 1e-6;
  if (is_one_of(unit, {"ms"})) return 1e-3;
  if (is_one_of(unit, {"s", "sec", "second", "seconds"})) return 1;
  if (is_one_of(unit, {"min", "minute", "minutes"})) return 60;
  if (is_one_of(unit, {"h", "hr", "hour", "hours"})) return kHour;
  if (is_one_of(unit, {"d", "day", "days"})) return kDay;
  if (is_one_of(unit, {"y", "yr", "year", "years"})) return kYear;
  return std::nullopt;
}

// "gb/s" and "GBPS" are refused: their letter case does not tell bits from bytes.
std::optional<double> rate_unit(std::string_view unit) {
  const bool capital = !unit.empty() && std::isupper(static_cast<unsigned char>(unit.front())) != 0;
  const double size = take_prefix(unit);
  if (unit == "bps" || (capital && unit == "b/s") || is_one_of(unit, {"bit", "bit/s", "bits/s"})) return size / 8;
  if (unit == "B/s" || unit == "Bps" || is_one_of(unit, {"byte/s", "bytes/s"})) return size;
  return std::nullopt;
}

std::optional<double> prefixed_unit(std::string_view unit, std::initializer_list<std::string_view> spellings) {
  const double size = take_prefix(unit);
  return is_one_of(unit, spellings) ? std::optional(size) : std::nullopt;
}

std::optional<double> frequency_unit(std::string_view unit) {
  const std::size_t per = unit.starts_with('/') ? 1 : unit.starts_with("per") ? 3 : 0;
  const std::optional<double> period = time_unit(unit.substr(per));
  return per > 0 && period ? std::optional(1 / *period) : std::nullopt;
}

std::optional<double> size_of_unit(std::string_view unit, Measure measure) {
  switch (measure) {
    case Measure::count: return is_one_of(unit, {"b"}) ? 1e9 : prefixed_unit(unit, {""});
    case Measure::real: return is_one_of(unit, {"", "x", ":1", "/h"}) ? std::optional(1.0) : std::nullopt;
    case Measure::bytes: return prefixed_unit(unit, {"b", "byte", "bytes"});
    case Measure::byte_rate:
    case Measure::bit_rate: return rate_unit(unit);
    case Measure::flop_rate: return prefixed_unit(unit, {"flop/s", "flops", "flops/s", "f", "f/s", "op/s", "ops"});
    case Measure::seconds: return time_unit(unit);
    case Measure::frequency: return frequency_unit(unit);
    case Measure::watts: return prefixed_unit(unit, {"w"});
    default: return unit.empty() ? std::optional(1.0) : std::nullopt;
  }
}

// In order of preference. The last has size 1, so it is always exact.
std::vector<std::string_view> usual_units(Measure measure) {
  switch (measure) {
    case Measure::count: return {"T", "B", "M", ""};
    case Measure::bytes: return {" GiB", " GB", " TiB", " MiB", " B"};
    case Measure::byte_rate: return {" GB/s", " TB/s", " MB/s", " B/s"};
    case Measure::bit_rate: return {" Gb/s", " Tb/s", " Mb/s", " B/s"};
    case Measure::flop_rate: return {" TFLOP/s", " PFLOP/s", " GFLOP/s", " FLOP/s"};
    case Measure::seconds: return {" y", " d", " h", " min", " s"};
    case Measure::frequency: return {"/h", "/d", "/y", "/s"};
    case Measure::watts: return {" W"};
    default: return {""};
  }
}

}  // namespace

std::optional<double> parse_quantity(std::string_view text, Measure measure) {
  const std::optional<NumberAndUnit> parts = split_number(text);
  if (!parts) return std::nullopt;
  if (measure == Measure::fraction && parts->unit == "%") return parts->number / 100;
  if (parts->number == 0 && parts->unit.empty()) return 0.0;
  const std::optional<double> size = size_of_unit(parts->unit, measure);
  if (!size) return std::nullopt;
  const double value = parts->number * *size;
  if (measure == Measure::whole && value != std::floor(value)) return std::nullopt;
  return measure == Measure::count ? std::round(value) : value;
}

std::string quantity_text(double value, Measure measure) {
  const std::vector<std::string_view> units = usual_units(measure);
  for (const std::string_view unit : units) {
    const double number = value / *size_of_unit(text::trimmed(unit), measure);
    std::string text = fmt::format("{:.6g}{}", number, unit);
    const bool reads_well = value == 0 || (number >= 1 && number < 1e6);
    if (reads_well && parse_quantity(text, measure) == value) return text;
  }
  return fmt::format("{}{}", value, units.back());
}

std::string quantity_advice(std::string_view text, Measure measure) {
  const std::optional<NumberAndUnit> parts = split_number(text);
  const double number = parts ? parts->number : 2;
  const char* fault = !parts ? "is not a number" : parts->unit.empty() ? "needs a unit" : "has no unit that fits here";
  const auto advice = [&](std::string_view one, std::string_view other) {
    return fmt::format("{}; write it as in '{:g}{}' or '{:g}{}'", fault, number, one, number, other);
  };
  switch (measure) {
    case Measure::whole:
      if (parts && is_one_of(parts->unit, {"k"})) {
        return fmt::format("could mean {} or {}; write the number out", number * 1000, number * 1024);
      }
      return "is not a whole number";
    case Measure::count: return "is not a count; write it as in '70B', '1.5T' or '7e9'";
    case Measure::fraction: return "is not a share; write it as in '2%' or '0.02'";
    case Measure::bytes: return advice(" GiB", " GB");
    case Measure::byte_rate: return advice(" GB/s", " Gb/s") + " (B is bytes and b is bits)";
    case Measure::bit_rate: return advice(" Gb/s", " GB/s") + " (b is bits and B is bytes)";
    case Measure::flop_rate: return advice(" TFLOP/s", " PFLOP/s");
    case Measure::seconds: return advice(" min", " h") + " (us, ms, s, min, h, d or y)";
    case Measure::frequency: return advice("/day", "/year");
    case Measure::watts: return advice(" W", " kW");
    default: return "is not a number";
  }
}

}  // namespace ranksweep::spec
