#include "analysis/advice/estimate_text.hpp"

#include <fmt/core.h>

#include "analysis/advice/outlook.hpp"
#include "analysis/advice/phrases.hpp"
#include "analysis/advice/point_table.hpp"
#include "analysis/advice/relief.hpp"
#include "core/parallel/launch.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {
namespace {

constexpr int kBarWidth = 30;

using Shares = std::vector<std::pair<std::string_view, double>>;

format::Table bar_table(const std::string& title, const format::TableColumn& amount, const Shares& parts, double unit,
                        double whole, double full_bar) {
  format::Table table{{{title}, amount, {"share", "", format::Style::percent}, {" "}}};
  for (const auto& [name, value] : parts)
    table.rows.push_back({name, value / unit, value / whole, format::bar(value / full_bar, kBarWidth)});
  return table;
}

format::Table stage_table(const parallel::Point& point, const training::DetailedEstimate& detail) {
  format::Table table{{{"stage"},
                       {"device"},
                       {"layers"},
                       {"microbatches"},
                       {"parameters", "", format::Style::count},
                       {"busy_s", "busy", format::Style::seconds},
                       {"host_wait_s", "host wait", format::Style::seconds},
                       {"peak_memory_gib", "GiB", format::Style::one_decimal},
                       {"memory_utilization", "of usable", format::Style::percent}}};
  for (const training::StageEstimate& stage : detail.stages) {
    table.rows.push_back({stage.stage, point.cluster.pools[stage.pool].device.name, stage.layers, stage.microbatches,
                          static_cast<std::int64_t>(stage.parameters), stage.busy_seconds, stage.host_wait_seconds,
                          stage.memory.total() / kGiB, stage.utilization.memory});
  }
  return table;
}

// A long pipeline's stages differ only at its ends, where a pool or the layers change, and at the fullest.
format::Table telling_stages(const parallel::Point& point, const training::DetailedEstimate& detail) {
  constexpr std::size_t kMostListed = 8;
  training::DetailedEstimate shown = detail;
  if (detail.stages.size() > kMostListed) {
    std::erase_if(shown.stages, [&](const training::StageEstimate& stage) {
      if (stage.stage <= 1 || stage.stage == point.layout.pp - 1 || stage.stage == detail.estimate.fullest_stage)
        return false;
      const training::StageEstimate& before = detail.stages[stage.lane * point.layout.pp + stage.stage - 1];
      return before.pool == stage.pool && before.layers == stage.layers;
    });
  }
  return stage_table(point, shown);
}

std::string relief_text(const Relief& relief, const training::Estimate& estimate) {
  const double speed_up = relief.estimate.tokens_per_s / estimate.tokens_per_s - 1;
  if (estimate.fits)
    return fmt::format("{}: {:.{}f}% faster{}", relief.change, 100 * speed_up, speed_up < 0.095 ? 1 : 0,
                       relief.change.starts_with("global_batch") ? " for each token, but it changes the learning" : "");
  return fmt::format("{}: {:.1f} GiB, {}", relief.change, relief.estimate.memory.total() / kGiB,
                     relief.estimate.fits ? "fits, at " + text::human_seconds(relief.estimate.step_time) + " a step"
                                          : "still too much");
}

std::string verdict_text(const parallel::Point& point, const training::DetailedEstimate& detail,
                         const Outlook& outlook) {
  const training::Estimate& estimate = detail.estimate;
  const std::string speed = fmt::format("{} a step, {} tokens/s, MFU {:.1f}%", text::human_seconds(estimate.step_time),
                                        text::human_count(estimate.tokens_per_s), 100 * estimate.mfu);
  const accuracy::MemoryVerdict verdict = outlook.reserve.verdict;
  if (!estimate.fits)
    return fmt::format("Does not fit: it {}. Bottleneck: {}memory. If it did fit: {}.", overflow_text(point, detail),
                       estimate.utilization.memory > 1 ? "" : "the host's ", speed);
  if (verdict == accuracy::MemoryVerdict::out_of_memory)
    return fmt::format("Out of memory, though its tensors fit: {}. If it did run: {}. Bottleneck: {}.",
                       reserve_text(outlook), speed, name_of(estimate.bottleneck));
  const std::string room =
      verdict == accuracy::MemoryVerdict::fits ? "Fits" : "Tight, and may run out of memory: " + reserve_text(outlook);
  return fmt::format("{}. {}. Bottleneck: {}.", speed, room, name_of(estimate.bottleneck));
}

std::string text_for_people(const parallel::Point& point, const training::DetailedEstimate& detail,
                            const Outlook& outlook, const std::vector<Relief>& reliefs, format::Format format) {
  const training::Estimate& estimate = detail.estimate;
  const training::TimeBreakdown& time = estimate.time;
  const training::MemoryBreakdown& memory = estimate.memory;
  const training::Utilization& used = estimate.utilization;
  const double usable = memory.total() / used.memory;
  const auto line = [&](const std::string& words) { return paragraph(words, format); };

  std::string text = line("Job:     " + job_text(point.setting()));
  for (const hardware::Pool& pool : point.cluster.pools) text += line("Cluster: " + pool_text(pool));
  text += line("Layout:  " + layout_text(point.layout)) + "\n" + line(verdict_text(point, detail, outlook)) +
          line(range_text(outlook)) + line(nearest_text(outlook));
  if (const std::string host = host_text(detail); !host.empty()) text += line(host);
  if (const std::string run = run_text(point.setting(), estimate.tokens_per_s); !run.empty())
    text += line("Run: " + run + ".");
  for (const std::string& gap : parallel::launch_gaps(point)) text += line(gap);

  Shares times = {{"compute", time.compute},
                  {"local bandwidth", time.local_bandwidth},
                  {"network, inside nodes", time.intra_node},
                  {"network, between nodes", time.inter_node},
                  {"pipeline bubble", time.bubble}};
  if (time.host_link > 0) times.emplace_back("host link", time.host_link);
  text += "\n" + format::render(bar_table("critical path", {"time", "", format::Style::seconds}, times, 1,
                                          estimate.step_time, estimate.step_time),
                                format);
  const Shares sizes = {{"weights", memory.weights},           {"gradients", memory.gradients},
                        {"optimizer state", memory.optimizer}, {"activations", memory.activations},
                        {"buffers", memory.buffers},           {"in all", memory.total()},
                        {"reserved", outlook.reserve.total()}, {"usable", usable}};
  text += "\n" + format::render(bar_table(fmt::format("memory on stage {}", estimate.fullest_stage),
                                          {"GiB", "", format::Style::one_decimal}, sizes, kGiB, usable,
                                          std::max(usable, outlook.reserve.total())),
                                format);
  text +=
      "\n" + line(fmt::format("Utilisation: memory {:.0f}%, compute {:.0f}%, local bandwidth {:.0f}%, network {:.0f}%.",
                              100 * used.memory, 100 * used.compute, 100 * used.local_bandwidth, 100 * used.network));
  text += line(fmt::format("Each GPU: {} tokens/s, {:.0f} TFLOP/s.", text::human_count(outlook.tokens_per_s_per_gpu),
                           outlook.tflops_per_gpu));
  if (estimate.host_bytes > 0) {
    text += line(fmt::format("Offloaded: {:.1f} GiB on the fullest node, {:.0f}% of its memory.",
                             estimate.host_bytes / kGiB, 100 * estimate.host_share));
  }
  if (detail.stages.size() > 1) text += "\n" + format::render(telling_stages(point, detail), format);
  if (!reliefs.empty())
    text += "\n" + line(estimate.fits ? "What would help, one change at a time:" : "What would help:");
  for (const Relief& relief : reliefs)
    text += fmt::format("{} {}\n", format == format::Format::markdown ? "-" : " ", relief_text(relief, estimate));
  if (!estimate.fits && (reliefs.empty() || !reliefs[0].estimate.fits)) {
    text +=
        "\n" +
        line(point.model.layers > kMostReplannedLayers
                 ? "No one change fits. 'ranksweep plan' searches every layout, which takes long for so deep a model."
                 : "No layout that the stack can launch fits this model and batch on this device, even on more GPUs.");
  }
  return text;
}

format::Table estimate_row(const search::Space& space, const training::DetailedEstimate& detail, const Outlook& outlook,
                           format::Format format) {
  format::Table row;
  add_point_row(row, space, 0, detail);
  spec::move_later_columns_last(row);
  add_outlook_columns(row, {&outlook, 1}, format);
  return row;
}

}  // namespace

format::Value estimate_value(const search::Space& space) {
  const parallel::Point point = space.point(0);
  const training::DetailedEstimate detail = training::estimate_point(point);
  format::Table row = estimate_row(space, detail, {point, detail, space.sweep().own_record}, format::Format::json);
  format::Table changes{{{"change"}, {"step_time_s"}, {"peak_memory_gib"}, {"fits"}, {"tokens_per_s"}}};
  for (const Relief& relief : reliefs_for(point, detail.estimate)) {
    changes.rows.push_back({relief.change, relief.estimate.step_time, relief.estimate.memory.total() / kGiB,
                            relief.estimate.fits, relief.estimate.tokens_per_s});
  }
  format::Value::Object members;
  members.reserve(row.columns.size() + 2);
  for (std::size_t column = 0; column < row.columns.size(); ++column)
    members.emplace_back(std::move(row.columns[column].key), std::move(row.rows[0][column]));
  members.emplace_back("stages", format::to_value(stage_table(point, detail)));
  members.emplace_back("relief", format::to_value(changes));
  return members;
}

std::string render_estimate(const search::Space& space, format::Format format) {
  if (format == format::Format::json) return format::to_json(estimate_value(space)) + "\n";
  const parallel::Point point = space.point(0);
  const training::DetailedEstimate detail = training::estimate_point(point);
  const Outlook outlook(point, detail, space.sweep().own_record);
  if (format == format::Format::csv) return format::render(estimate_row(space, detail, outlook, format), format);
  return text_for_people(point, detail, outlook, reliefs_for(point, detail.estimate), format);
}

}  // namespace ranksweep::advice
