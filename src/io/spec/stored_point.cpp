#include "io/spec/stored_point.hpp"

#include <fmt/core.h>

#include "core/parallel/rules.hpp"
#include "io/spec/layout_section.hpp"

namespace ranksweep::spec {

parallel::Point stored_point(const search::Sweep& sweep, const CellText& cell) {
  Node row{.origin = origin_of_flag("the result file's row")};
  const Key setting_key{"setting", Measure::whole, 0, static_cast<double>(sweep.setting_count() - 1)};
  const double setting = read_value(row.set("setting", cell("setting")), setting_key);
  row.erase("setting");
  for (const Key& key : layout_keys()) row.set(key.name, cell(key.name));
  if (parse_quantity(cell("split"), Measure::whole)) {  // the layers of a single stage
    row.erase("split");
    row.member("split").set("layers", cell("split"));
  }
  parallel::Point point = sweep.point(static_cast<std::int64_t>(setting), read_one_layout(row));
  if (const parallel::Rule rule = parallel::check_layout(point.setting(), point.layout);
      rule != parallel::Rule::legal) {
    row.fail(fmt::format("it does not suit the file's spec: {}",
                         parallel::explain_rule(rule, point.setting(), point.layout)));
  }
  return point;
}

}  // namespace ranksweep::spec
