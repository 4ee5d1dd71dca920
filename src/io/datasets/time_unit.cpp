#include "io/datasets/time_unit.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "io/datasets/percentiles.hpp"

namespace ranksweep::datasets {
namespace {

// TensorBoard's rows have the time of day, whose pace the values must match.
std::string unit_by_clock(const Source& source, std::size_t value) {
  const auto clock = tables::find_field(source.fields, "wall_time");
  const auto step = tables::find_field(source.fields, "step");
  std::error_code ignored;
  if (!clock || !step || !std::filesystem::is_regular_file(source.name, ignored)) return "";
  std::vector<Use> uses(source.fields.size());
  uses[*clock] = uses[*step] = uses[value] = Use::number;
  Series scales;
  std::pair last(kUnknown, kUnknown);
  open_source(source.name)->scan(uses, [&](tables::Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::pair now(batch.columns[*clock][row], batch.columns[*step][row]);
      const double scale = (now.first - last.first) / (now.second - last.second) / batch.columns[value][row];
      if (std::isfinite(scale)) scales.push_back(scale);
      last = now;
    }
  });
  constexpr double kTolerance = 0.1;
  for (const char* unit : {"s", "ms"}) {
    if (std::abs(median_of(scales) / *tables::seconds_in(unit) - 1) < kTolerance) return unit;
  }
  return "";
}

}  // namespace

void settle_time_unit(Source& source, const InputOptions& options) {
  if (options.unit.empty() && (!options.needs_times || source.kind != SourceKind::csv)) return;
  const std::optional<std::size_t> chosen = options.column.empty() ? obvious_field(source, options.group_by)
                                                                   : tables::find_field(source.fields, options.column);
  if (!chosen) return;
  tables::Field& field = source.fields[*chosen];
  if (!field.unit.empty()) {
    if (!options.unit.empty() && tables::seconds_in(field.unit) != tables::seconds_in(options.unit))
      source.notes.push_back(fmt::format("{}: {} names its own unit, so --unit is not used", source.name, field.name));
    return;
  }
  field.unit = options.unit;
  std::string reason = "as its wall times show";
  if (field.unit.empty()) field.unit = unit_by_clock(source, *chosen);
  if (field.unit.empty() && field.name.ends_with("iteration_time") &&
      tables::find_field(source.fields, field.name + "_min")) {
    field.unit = "s";
    reason = "as Megatron sends it to W&B";
  }
  if (field.unit.empty()) return;
  source.usual_column = field.name;
  if (options.unit.empty())
    source.notes.push_back(fmt::format("{}: {} is taken to be in {}, {}; --unit says otherwise", source.name,
                                       field.name, field.unit, reason));
}

}  // namespace ranksweep::datasets
