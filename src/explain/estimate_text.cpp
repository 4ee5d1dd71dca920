#include "explain/estimate_text.hpp"

#include <fmt/core.h>

#include "explain/phrases.hpp"
#include "explain/point_table.hpp"
#include "explain/relief.hpp"
#include "layout/launch.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

constexpr int kBarWidth = 30;

using Shares = std::vector<std::pair<std::string_view, double>>;

Table bar_table(const std::string& title, const TableColumn& amount, const Shares& parts, double unit, double whole,
                double full_bar) {
  Table table{{{title}, amount, {"share", "", Style::percent}, {" "}}};
  for (const auto& [name, value] : parts)
    table.rows.push_back({name, value / unit, value / whole, bar(value / full_bar, kBarWidth)});
  return table;
}

Table stage_table(const Point& point, const DetailedEstimate& detail) {
  Table table{{{"stage"},
               {"device"},
               {"layers"},
               {"microbatches"},
               {"parameters", "", Style::count},
               {"busy_s", "busy", Style::seconds},
               {"host_wait_s", "host wait", Style::seconds},
               {"peak_memory_gib", "GiB", Style::one_decimal},
               {"memory_utilization", "of usable", Style::percent}}};
  for (const StageEstimate& stage : detail.stages) {
    table.rows.push_back({stage.stage, point.cluster.pools[stage.pool].device.name, stage.layers, stage.microbatches,
                          static_cast<std::int64_t>(stage.parameters), stage.busy_seconds, stage.host_wait_seconds,
                          stage.memory.total() / kGiB, stage.utilization.memory});
  }
  return table;
}

// A long pipeline's stages differ only at its ends, where a pool or the layers change, and at the fullest.
Table telling_stages(const Point& point, const DetailedEstimate& detail) {
  constexpr std::size_t kMostListed = 8;
  DetailedEstimate shown = detail;
  if (detail.stages.size() > kMostListed) {
    std::erase_if(shown.stages, [&](const StageEstimate& stage) {
      if (stage.stage <= 1 || stage.stage == point.layout.pp - 1 || stage.stage == detail.estimate.fullest_stage)
        return false;
      const StageEstimate& before = detail.stages[stage.lane * point.layout.pp + stage.stage - 1];
      return before.pool == stage.pool && before.layers == stage.layers;
    });
  }
  return stage_table(point, shown);
}

std::string relief_text(const Relief& relief, const Estimate& estimate) {
  const double speed_up = estimate.step_time / relief.estimate.step_time - 1;
  if (estimate.fits) return fmt::format("{}: {:.{}f}% faster", relief.change, 100 * speed_up, speed_up < 0.095 ? 1 : 0);
  return fmt::format(
      "{}: {:.1f} GiB, {}", relief.change, relief.estimate.memory.total() / kGiB,
      relief.estimate.fits ? "fits, at " + human_seconds(relief.estimate.step_time) + " a step" : "still too much");
}

std::string verdict_text(const Point& point, const DetailedEstimate& detail) {
  const Estimate& estimate = detail.estimate;
  const std::string speed = fmt::format("{} a step, {} tokens/s, MFU {:.1f}%", human_seconds(estimate.step_time),
                                        human_count(estimate.tokens_per_s), 100 * estimate.mfu);
  if (!estimate.fits)
    return fmt::format("Does not fit: it {}. Bottleneck: memory. If it did fit: {}.", overflow_text(point, detail),
                       speed);
  return fmt::format("{}. Fits. Bottleneck: {}.", speed, name_of(estimate.bottleneck));
}

std::string text_for_people(const Point& point, const DetailedEstimate& detail, const std::vector<Relief>& reliefs,
                            Format format) {
  const Estimate& estimate = detail.estimate;
  const TimeBreakdown& time = estimate.time;
  const MemoryBreakdown& memory = estimate.memory;
  const Utilization& used = estimate.utilization;
  const double usable = memory.total() / used.memory;
  const auto line = [&](const std::string& words) { return paragraph(words, format); };

  std::string text = line("Job:     " + job_text(point.setting()));
  for (const Pool& pool : point.cluster.pools) text += line("Cluster: " + pool_text(pool));
  text += line("Layout:  " + layout_text(point.layout)) + "\n" + line(verdict_text(point, detail)) +
          line(evidence_text(point.setting()));
  if (const std::string host = host_text(detail); !host.empty()) text += line(host);
  if (const std::string run = run_text(point.setting(), estimate.tokens_per_s); !run.empty())
    text += line("Run: " + run + ".");
  for (const std::string& gap : launch_gaps(point)) text += line(gap);

  const Shares times = {{"compute", time.compute},
                        {"local bandwidth", time.local_bandwidth},
                        {"network, inside nodes", time.intra_node},
                        {"network, between nodes", time.inter_node},
                        {"pipeline bubble", time.bubble}};
  text += "\n" + render(bar_table("critical path", {"time", "", Style::seconds}, times, 1, estimate.step_time,
                                  estimate.step_time),
                        format);
  const Shares sizes = {{"weights", memory.weights},
                        {"gradients", memory.gradients},
                        {"optimizer state", memory.optimizer},
                        {"activations", memory.activations},
                        {"buffers", memory.buffers},
                        {"in all", memory.total()},
                        {"usable", usable}};
  text +=
      "\n" + render(bar_table(fmt::format("memory on stage {}", estimate.fullest_stage),
                              {"GiB", "", Style::one_decimal}, sizes, kGiB, usable, std::max(usable, memory.total())),
                    format);
  text +=
      "\n" + line(fmt::format("Utilisation: memory {:.0f}%, compute {:.0f}%, local bandwidth {:.0f}%, network {:.0f}%.",
                              100 * used.memory, 100 * used.compute, 100 * used.local_bandwidth, 100 * used.network));
  if (detail.stages.size() > 1) text += "\n" + render(telling_stages(point, detail), format);
  if (!reliefs.empty()) text += "\n" + line("What would help, one change at a time:");
  for (const Relief& relief : reliefs)
    text += fmt::format("{} {}\n", format == Format::markdown ? "-" : " ", relief_text(relief, estimate));
  return text;
}

}  // namespace

std::string render_estimate(const Space& space, Format format) {
  const Point point = space.point(0);
  const DetailedEstimate detail = estimate_point(point);
  Table row;
  add_point_row(row, space, 0, detail);
  if (format == Format::csv) return render(row, format);
  const std::vector<Relief> reliefs = reliefs_for(point, detail.estimate);
  if (format != Format::json) return text_for_people(point, detail, reliefs, format);

  Table changes{{{"change"}, {"step_time_s"}, {"peak_memory_gib"}, {"fits"}}};
  for (const Relief& relief : reliefs) {
    changes.rows.push_back(
        {relief.change, relief.estimate.step_time, relief.estimate.memory.total() / kGiB, relief.estimate.fits});
  }
  row.columns.insert(row.columns.end(), {{"stages"}, {"relief"}});
  row.rows[0].insert(row.rows[0].end(), {to_value(stage_table(point, detail)), to_value(changes)});
  return to_json(std::get<Value::Array>(to_value(row).data)[0]) + "\n";
}

}  // namespace ranksweep
