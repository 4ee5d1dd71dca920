// Training logs of Megatron-LM and its descendants (Megatron-DeepSpeed, Megatron-Bridge, Primus), and of NeMo. Those
// of torchtitan and the Hugging Face Trainer are read through brief_steps.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/datasets/brief_steps.hpp"
#include "io/datasets/percentiles.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

constexpr std::string_view kMegatronTime = "elapsed time per iteration (";
constexpr std::string_view kNemoTime = "train_step_timing in s";

// Without a terminal's colours, or the no-break spaces of a log copied from a web page.
std::string plain_line(std::string_view line) {
  std::string plain;
  for (std::size_t start = 0; (start = line.find("\x1B[")) != std::string_view::npos;) {
    plain += line.substr(0, start);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", start + 2), line.size() - 1) + 1);
  }
  plain += line;
  for (std::size_t at = 0; (at = plain.find("\u00A0", at)) != std::string::npos;) plain.replace(at, 2, " ");
  return plain;
}

bool has_full_step(std::string_view text) { return holds(text, kMegatronTime) || holds(text, kNemoTime); }

// Where a second step starts, when two were written without a line end between them.
std::size_t next_step_in(std::string_view line) {
  constexpr std::size_t kNone = std::string_view::npos;
  const std::size_t first = line.find(kMegatronTime);
  const std::size_t second = first == kNone ? kNone : line.find(kMegatronTime, first + 1);
  const std::size_t start = second == kNone ? kNone : line.rfind("iteration ", second);
  return start != kNone && start > first + kMegatronTime.size() ? start : second;
}

class LogSource final : public RowSource {
 public:
  explicit LogSource(tables::TextSource text) : RowSource(text.name(), SourceKind::log) {
    field_named("iter");
    usual_column = fields[field_named("step_time_s")].name;
    for (; !text.block().empty(); text.advance()) {
      for (std::string_view rest = text.block(); !rest.empty();) {
        const std::string_view line = tables::take_line(rest);
        ++line_;
        read_line(as_nemo_line(plain_line(line)), rest.empty() && !text.block().ends_with('\n'));
      }
    }
    if (text.cut_short()) notes.push_back(name + ": the gzip data stops early, so later steps are missing");
    if (rows() == 0) add_brief_steps();
    if (rows() == 0) {
      throw NothingToRead(fmt::format(
          "{}: no line has a step time, as '{}ms)', '{}', 'Step Time :', torchtitan's 'tps:' or a progress bar", name,
          kMegatronTime, kNemoTime));
    }
    finish();
  }

 private:
  static constexpr std::size_t kIteration = 0, kStepTime = 1;

  struct Run {
    std::size_t first_row;
    RunFacts facts;  // from its own head; those of the first are the file's
  };

  void read_line(std::string_view line, bool unended) {
    if (has_full_step(line)) {
      for (std::size_t end = 0; (end = next_step_in(line)) != std::string_view::npos; line.remove_prefix(end)) {
        read_step(line.substr(0, end), false);
      }
      read_step(line, unended);
    } else if (const std::size_t timers = line.find("time (ms) |"); timers != std::string_view::npos) {
      if (rows() > 0 && !unended) read_figures(line.substr(timers), '|', ':', " ms");
    } else if (line_ == step_line_ + 1 && rows() > 0 && line.starts_with("  ") && holds(line, " | ")) {
      read_figures(line, '|', ':', "");  // a step's line, wrapped
    } else if (holds(line, "memory (MB) |")) {
      read_memory(line, {"| allocated:", "| max allocated:", "| max reserved:"}, 1.0 / 1024);
    } else if (holds(line, "memory (GB) |")) {
      read_memory(line, {"mem-allocated-gigabytes:", "mem-max-allocated-gigabytes:", "mem-max-reserved-gigabytes:"},
                  1e9 / kGiB);
    } else if (!brief_.take(line, line_)) {
      if (holds(line, "using world size:") && rows() > runs_.back().first_row) runs_.push_back({.first_row = rows()});
      if (rows() > 0 && holds(text::lower_case(line), "saving checkpoint")) set(field_named("saves"), rows() - 1, 1);
      add_log_facts(line, facts);
      if (runs_.size() > 1) add_log_facts(line, runs_.back().facts);
    }
  }

  void read_memory(std::string_view line, const std::array<std::string_view, 3>& titles, double gib_each) {
    const double allocated = number_after(line, titles[0]) * gib_each;
    if (!std::isnan(allocated)) allocated_gib_.push_back(allocated);
    peak_gib_ = std::fmax(peak_gib_, number_after(line, titles[1]) * gib_each);
    reserved_gib_ = std::fmax(reserved_gib_, number_after(line, titles[2]) * gib_each);
  }

  void start_step(std::size_t line, double iteration, double seconds, double clock) {
    if (iteration > last_iteration_) strides_.push_back(iteration - last_iteration_);
    if (iteration < last_iteration_ && rows() > runs_.back().first_row) runs_.push_back({.first_row = rows()});
    last_iteration_ = iteration;
    step_time_ = seconds;
    start_row(line);
    set(kIteration, rows() - 1, iteration);
    set(kStepTime, rows() - 1, seconds);
    if (!std::isnan(clock)) clocks_.emplace_back(rows() - 1, clock);
  }

  void add_brief_steps() {
    for (const BriefStep& step : brief_.timed(*this)) {
      start_step(step.line, std::isnan(step.iteration) ? static_cast<double>(rows() + 1) : step.iteration, step.seconds,
                 kUnknown);
      for (const auto& [column, value] : {std::pair("tflops_per_gpu", step.tflops),
                                          {"tokens_per_s_per_gpu", step.tokens_per_s},
                                          {"reserved_gib", step.reserved_gib},
                                          {"loss", step.loss}}) {
        if (!std::isnan(value)) set(field_named(column), rows() - 1, value);
      }
      if (std::isfinite(step.tflops * 1e12 * step.seconds)) gpu_flops_.push_back(step.tflops * 1e12 * step.seconds);
      reserved_gib_ = std::fmax(reserved_gib_, step.reserved_gib);
    }
  }

  // A bar rounds global_step to three digits from 1,000 on, but its own count is exact.
  double iteration_on_bar(std::string_view line) {
    const double shown = number_after(line, "global_step=");
    const std::optional<BriefStep> bar = bar_step(line);
    if (!bar || std::isnan(shown)) return bar ? bar->iteration : shown;
    const std::string_view figure = line.substr(line.find("global_step="));
    if (!holds(figure.substr(0, figure.find_first_of(",]")), "e+")) bar_offset_ = shown - bar->iteration;
    return bar->iteration + bar_offset_;
  }

  void read_step(std::string_view line, bool unended) {
    const bool megatron = holds(line, kMegatronTime);
    const std::string_view marker = megatron ? kMegatronTime : kNemoTime;
    const std::string_view tail = line.substr(line.find(marker) + marker.size());
    const std::size_t sign = tail.find_first_of(":=");
    const std::string_view figure = sign == std::string_view::npos ? "" : text::trimmed(tail.substr(sign + 1));
    if (unended && figure.find_first_of(" /|,]") == std::string_view::npos && (megatron || figure.empty())) {
      notes.push_back(fmt::format("{}:{}: 1 torn last line is left out", name, line_));
      return;
    }
    const std::string_view unit = megatron ? tail.substr(0, tail.find(')')) : "s";
    const double per_second = std::round(1 / tables::seconds_in(unit).value_or(kUnknown));
    // NeMo's progress bar writes "key=value, " where every log writes "key: value |".
    const bool bar = !megatron && tail.starts_with('=');
    double iteration = bar ? iteration_on_bar(line) : number_after(line, "global_step:");
    if (std::isnan(iteration)) iteration = number_after(line.substr(0, line.find(marker)), "iteration ");
    if (iteration == last_iteration_ && rows() > runs_.back().first_row) {
      ++repeats_;
      return;
    }
    step_line_ = line_;
    start_step(line_, iteration, leading_number(figure).value_or(kUnknown) / per_second, clock_of(line));
    read_figures(line, bar ? ',' : '|', bar ? '=' : ':', "");
    facts.add("seq_len", std::round(number_after(line, "consumed tokens:") / number_after(line, "consumed samples:")));
  }

  // What stands before the first bar is a prefix, unless the line is a wrapped one; what follows the last may be
  // another rank's output.
  void read_figures(std::string_view line, char separator, char sign, std::string_view unit) {
    const std::vector<std::string> pieces = text::split(line, separator);
    const bool is_step = step_line_ == line_;
    const std::size_t end = pieces.size() - (is_step && holds(line, kMegatronTime) ? 1 : 0);
    for (std::size_t index = is_step ? 1 : 0; index < end; ++index) {
      const std::string_view piece = pieces[index];
      const std::size_t at = piece.find(sign);
      const auto number = at == std::string_view::npos ? std::nullopt : leading_number(piece.substr(at + 1));
      if (!number || has_full_step(piece)) continue;
      std::string key = tables::column_key(fmt::format("{}{}", piece.substr(0, at), unit));
      if (holds(key, "tflop")) {
        key = "tflops_per_gpu";
        if (step_time_ > 0 && *number * step_time_ < 1e200) gpu_flops_.push_back(*number * 1e12 * step_time_);
      }
      if (key.empty()) continue;
      if (const std::size_t field = field_named(key); field > kStepTime) set(field, rows() - 1, *number);
    }
  }

  // Before 2021, Megatron's batch_size was that of one replica.
  void settle_batch() {
    if (!std::isnan(facts.number({"global_batch", "global_batch_size"}))) return;
    facts.add("global_batch", facts.number({"train_batch_size"}));
    facts.add("global_batch", facts.number({"batch_size"}) * std::fmax(1, facts.number({"gas"})) *
                                  facts.number({"world_size"}) / facts.number({"model_parallel_size"}) /
                                  std::fmax(1, facts.number({"pipe_parallel_size"})));
  }

  // Runs of another size or layout are kept apart. A restart of the same job is not.
  void mark_runs() {
    const Aliases compared{"world_size",
                           "seq_length",
                           "num_layers",
                           "hidden_size",
                           "micro_batch_size",
                           "tensor_model_parallel_size",
                           "pipeline_model_parallel_size"};
    const RunFacts* latest = &facts;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      const RunFacts& own = runs_[run].facts;
      const auto differs = [&](std::string_view key) {
        return !own.text({key}).empty() && own.text({key}) != facts.text({key});
      };
      if (std::ranges::any_of(compared, differs)) usual_group = "run";
      if (!own.text({"world_size"}).empty()) latest = &own;
      for (std::size_t row = runs_[run].first_row; row < (run + 1 < runs_.size() ? runs_[run + 1].first_row : rows());
           ++row) {
        set(field_named("run"), row, static_cast<double>(run + 1));
        for (const char* key : {"world_size", "seq_length"}) {
          const double value = latest->number({key}) > 0 ? latest->number({key}) : facts.number({key});
          if (value > 0) set(field_named(key), row, value);
        }
      }
    }
    notes.push_back(fmt::format("{}: it starts {} times, {}; --group-by run tells them apart", name, runs_.size(),
                                usual_group.empty() ? "which are read as one run" : "with different sizes"));
  }

  void finish() {
    settle_batch();
    for (const auto& [row, clock] : clocks_) set(field_named("clock"), row, clock);
    if (runs_.back().first_row == rows()) runs_.pop_back();
    if (runs_.size() > 1) mark_runs();
    facts.add("flops_per_gpu_step", median_of(gpu_flops_));
    facts.add("flops_per_gpu_step", brief_.bridge_flops());
    facts.add("steps_per_row", median_of(strides_));
    facts.add("peak_allocated_gib", peak_gib_);
    facts.add("peak_reserved_gib", reserved_gib_);
    facts.add("peak_memory_gib", std::isnan(peak_gib_) ? reserved_gib_ : peak_gib_);
    double sum = 0;
    allocated_gib_.for_each([&](double gib) { sum += gib; });
    if (!allocated_gib_.empty()) facts.add("average_memory_gib", sum / static_cast<double>(allocated_gib_.size()));
    if (median_of(strides_) > 1) {
      notes.push_back(fmt::format("{}: it has one line for every {} steps, so single steps vary more than its values",
                                  name, median_of(strides_)));
    }
    if (repeats_ > 0) {
      notes.push_back(fmt::format("{}: lines that repeat the step before them are left out: {}", name, repeats_));
    }
  }

  std::size_t line_ = 0, step_line_ = 0, repeats_ = 0;
  double last_iteration_ = kUnknown, step_time_ = kUnknown, peak_gib_ = kUnknown, reserved_gib_ = kUnknown;
  double bar_offset_ = 0;
  Series strides_, gpu_flops_, allocated_gib_;
  std::vector<std::pair<std::size_t, double>> clocks_;  // by row
  std::vector<Run> runs_ = {Run{0, {}}};
  BriefSteps brief_;
};

}  // namespace

bool has_training_log_lines(std::string_view text) {
  return has_full_step(text) || holds(text, "Step Time :") || (holds(text, "step:") && holds(text, "  mfu: ")) ||
         holds(text, "s/it]") || holds(text, "it/s]");
}

std::unique_ptr<Source> open_log_source(tables::TextSource text) {
  return std::make_unique<LogSource>(std::move(text));
}

}  // namespace ranksweep::datasets
