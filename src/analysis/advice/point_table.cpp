#include "analysis/advice/point_table.hpp"

#include "analysis/advice/phrases.hpp"
#include "core/parallel/launch.hpp"
#include "core/search/column_list.hpp"
#include "core/search/columns.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {

void add_point_row(format::Table& table, const search::Space& space, std::int64_t number,
                   const training::DetailedEstimate& detail) {
  format::Table row = spec::table_of_points(space, {number}, {&detail.estimate, 1});
  const auto set = [&]<typename T>(std::string_view name, std::string_view /*unit*/, std::string_view /*meaning*/,
                                   const T& value) {
    const auto index = std::ranges::find(row.columns, name, &format::TableColumn::key) - row.columns.begin();
    if (index == std::ssize(row.columns)) {
      row.columns.push_back({std::string(name)});
      row.rows[0].emplace_back();
    }
    if constexpr (std::is_enum_v<T>) {
      row.rows[0][index] = name_of(value);
    } else {
      row.rows[0][index] = value;
    }
  };
  const parallel::Point point = space.point(number);
  search::visit_figure_columns(set, number, detail.estimate);
  search::visit_host_columns(set, detail.estimate);
  search::visit_run_columns(set, training::RunRates(point.setting()).at(detail.estimate.tokens_per_s));
  const hardware::Evidence evidence = evidence_for(point.setting());
  set("stage_layers", "", "", numbers_text(detail.arrangement.stage_layers));
  set("pool_order", "", "", pool_order_text(point.cluster, detail.arrangement));
  set("microbatches", "", "", numbers_text(detail.arrangement.lane_microbatches));
  set("measured_runs", "", "", evidence.runs);
  set("typical_error", "", "", evidence.runs > 0 ? evidence.mean_error : kUnknown);
  set("needs_beyond_stack", "", "", text::joined(parallel::launch_gaps(point), " "));
  table.columns = std::move(row.columns);
  table.rows.push_back(std::move(row.rows[0]));
}

}  // namespace ranksweep::advice
