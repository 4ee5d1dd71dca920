// Training logs of Megatron-LM and its descendants (Megatron-DeepSpeed, Megatron-Bridge, Primus), and of NeMo.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/datasets/percentiles.hpp"
#include "io/datasets/row_source.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

constexpr std::string_view kMegatronTime = "elapsed time per iteration (";
constexpr std::string_view kNemoTime = "train_step_timing in s";

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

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

// The number that the text starts with, which of a pair "instant/average" is the instant one.
std::optional<double> leading_number(std::string_view text) {
  text = text::trimmed(text);
  std::string_view word = text.substr(0, text.find_first_of(" /|]"));
  if (word.ends_with(',')) word.remove_suffix(1);
  return tables::parse_number(word, tables::DecimalMark::point);
}

double number_after(std::string_view line, std::string_view words) {
  const std::size_t at = line.find(words);
  return at == std::string_view::npos ? kUnknown : leading_number(line.substr(at + words.size())).value_or(kUnknown);
}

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
        read_line(plain_line(line), rest.empty() && !text.block().ends_with('\n'));
      }
    }
    if (text.cut_short()) notes.push_back(name + ": the gzip data stops early, so later steps are missing");
    if (rows() == 0) {
      throw NothingToRead(
          fmt::format("{}: no line has a step time, as '{}ms)' or '{}'", name, kMegatronTime, kNemoTime));
    }
    finish();
  }

 private:
  static constexpr std::size_t kIteration = 0, kStepTime = 1;

  void read_line(std::string_view line, bool unended) {
    if (has_training_log_lines(line)) {
      for (std::size_t end = 0; (end = next_step_in(line)) != std::string_view::npos; line.remove_prefix(end)) {
        read_step(line.substr(0, end), false);
      }
      read_step(line, unended);
    } else if (const std::size_t timers = line.find("time (ms) |"); timers != std::string_view::npos) {
      if (rows() > 0 && !unended) read_figures(line.substr(timers), '|', ':', " ms");
    } else if (line_ == step_line_ + 1 && rows() > 0 && line.starts_with("  ") && holds(line, " | ")) {
      read_figures(line, '|', ':', "");  // a step's line, wrapped
    } else if (holds(line, "memory (MB) |")) {
      const double allocated = number_after(line, "| allocated:");
      if (!std::isnan(allocated)) allocated_mib_.push_back(allocated);
      peak_mib_ = std::fmax(peak_mib_, number_after(line, "| max allocated:"));
    } else {
      read_setting(line);
    }
  }

  // Megatron lists its arguments as "seq_length ...... 1024".
  void read_setting(std::string_view line) {
    facts.add("world_size", number_after(line, "using world size:"));
    const std::size_t dots = line.find(" ...");
    const std::size_t value = dots == std::string_view::npos ? dots : line.find_first_not_of('.', dots + 1);
    if (value == std::string_view::npos) return;
    const std::string_view before = line.substr(0, dots);
    facts.add(before.substr(before.find_last_of(" :") + 1), line.substr(value));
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
    double iteration = number_after(line, bar ? "global_step=" : "global_step:");
    if (std::isnan(iteration)) iteration = number_after(line.substr(0, line.find(marker)), "iteration ");
    if (iteration == last_iteration_) {
      ++repeats_;
      return;
    }
    if (iteration > last_iteration_) strides_.push_back(iteration - last_iteration_);
    last_iteration_ = iteration;
    step_line_ = line_;
    step_time_ = leading_number(figure).value_or(kUnknown) / per_second;
    start_row(line_);
    set(kIteration, rows() - 1, iteration);
    set(kStepTime, rows() - 1, step_time_);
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
      if (!number || has_training_log_lines(piece)) continue;
      std::string key = tables::column_key(fmt::format("{}{}", piece.substr(0, at), unit));
      if (holds(key, "tflop")) {
        key = "tflops_per_gpu";
        if (step_time_ > 0 && *number * step_time_ < 1e200) gpu_flops_.push_back(*number * 1e12 * step_time_);
      }
      if (key.empty()) continue;
      if (const std::size_t field = field_named(key); field > kStepTime) set(field, rows() - 1, *number);
    }
  }

  void finish() {
    facts.add("flops_per_gpu_step", median_of(gpu_flops_));
    facts.add("steps_per_row", median_of(strides_));
    facts.add("peak_memory_gib", peak_mib_ / 1024);
    double sum = 0;
    allocated_mib_.for_each([&](double mib) { sum += mib; });
    if (!allocated_mib_.empty())
      facts.add("average_memory_gib", sum / static_cast<double>(allocated_mib_.size()) / 1024);
    if (median_of(strides_) > 1) {
      notes.push_back(fmt::format("{}: it has one line for every {} steps, so single steps vary more than its values",
                                  name, median_of(strides_)));
    }
    if (repeats_ > 0) {
      notes.push_back(fmt::format("{}: lines that repeat the step before them are left out: {}", name, repeats_));
    }
  }

  std::size_t line_ = 0, step_line_ = 0, repeats_ = 0;
  double last_iteration_ = kUnknown, step_time_ = kUnknown, peak_mib_ = kUnknown;
  Series strides_, gpu_flops_, allocated_mib_;
};

}  // namespace

bool has_training_log_lines(std::string_view text) { return holds(text, kMegatronTime) || holds(text, kNemoTime); }

std::unique_ptr<Source> open_log_source(tables::TextSource text) {
  return std::make_unique<LogSource>(std::move(text));
}

}  // namespace ranksweep::datasets
