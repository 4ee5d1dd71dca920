#include "analysis/advice/outlook.hpp"

#include <fmt/core.h>

#include "core/layers/parameters.hpp"
#include "io/spec/catalogue.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {
namespace {

// Below this share of a range, one's own runs are not worth a mention.
constexpr double kLeastOwnShare = 0.05;

format::Value nearest_runs_value(const accuracy::Range& range, format::Format format) {
  format::Table runs{{{"id"},
                      {"source"},
                      {"model"},
                      {"device"},
                      {"gpus"},
                      {"stack"},
                      {"dtype"},
                      {"seq_len"},
                      {"step_time_error"},
                      {"held_out_error"},
                      {"distance"}}};
  std::vector<std::string> ids;
  for (const auto& [run, distance] : range.nearest) {
    runs.rows.push_back({run->id, run->source, run->model, run->device, run->gpus, name_of(run->stack),
                         name_of(run->dtype), run->seq_len, run->error, run->held_out_error, distance});
    ids.push_back(run->id);
  }
  return format == format::Format::json ? format::to_value(runs) : format::Value(text::joined(ids, " "));
}

}  // namespace

Outlook::Outlook(const parallel::Point& point, const training::DetailedEstimate& detail,
                 const hardware::TrackRecord& own)
    : job(accuracy::describe_run(point)),
      range(accuracy::range_of(job, spec::built_in_record(), own)),
      reserve(accuracy::reserve_of(point, detail)),
      step_time(detail.estimate.step_time),
      tokens_per_s_per_gpu(detail.estimate.tokens_per_s / job.gpus),
      tflops_per_gpu(tokens_per_s_per_gpu * layers::model_flops_per_token(point.model, point.training) / 1e12) {}

void add_outlook_columns(format::Table& table, std::span<const Outlook> outlooks, format::Format format) {
  table.columns.insert(table.columns.end(), {{"tokens_per_s_per_gpu"},
                                             {"tflops_per_gpu"},
                                             {"step_time_low_s"},
                                             {"step_time_high_s"},
                                             {"nearest_runs"},
                                             {"reserved_memory_gib"},
                                             {"memory_verdict"}});
  for (std::size_t row = 0; row < outlooks.size(); ++row) {
    const Outlook& each = outlooks[row];
    table.rows[row].insert(table.rows[row].end(),
                           {each.tokens_per_s_per_gpu, each.tflops_per_gpu, each.range.low * each.step_time,
                            each.range.high * each.step_time, nearest_runs_value(each.range, format),
                            each.reserve.total() / kGiB, name_of(each.reserve.verdict)});
  }
}

std::string range_text(const Outlook& outlook) {
  const accuracy::Range& range = outlook.range;
  std::string text =
      fmt::format("Four real runs in five would take {} to {} a step ({:+.0f}% to {:+.0f}%).",
                  text::human_seconds(range.low * outlook.step_time),
                  text::human_seconds(range.high * outlook.step_time), 100 * (range.low - 1), 100 * (range.high - 1));
  if (range.own_share >= kLeastOwnShare)
    text += fmt::format(" Your own runs decide {:.0f}% of that range.", 100 * range.own_share);
  if (range.unmeasured.empty()) return text;
  return text +
         fmt::format(" No measured run has {}, so it is a rough guess; 'ranksweep calibrate' fits your own runs.",
                     text::joined(range.unmeasured, " or "));
}

std::string nearest_text(const Outlook& outlook) {
  std::vector<std::string> runs;
  runs.reserve(outlook.range.nearest.size());
  for (const auto& [run, distance] : outlook.range.nearest) {
    runs.push_back(fmt::format("{:+.0f}% on {} with {} x {} in {} ({})", std::round(100 * run->error) + 0.0,
                               text::printable(run->model), run->gpus, text::printable(run->device),
                               name_of(run->dtype), text::printable(run->id)));
  }
  return fmt::format("On the most similar measured runs, the step time is off by {}.", text::joined(runs, "; "));
}

std::string reserve_text(const Outlook& outlook) {
  const accuracy::Reserve& reserve = outlook.reserve;
  return fmt::format(
      "the context, NCCL's buffers and the allocator's slack take {:.1f} GiB of tensors to {:.1f} GiB, of {:.1f} GiB "
      "usable",
      reserve.allocated / kGiB, reserve.total() / kGiB, reserve.usable / kGiB);
}

}  // namespace ranksweep::advice
