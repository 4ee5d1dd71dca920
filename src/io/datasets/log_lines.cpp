#include "io/datasets/log_lines.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "io/tables/cell_text.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

std::string_view between(std::string_view line, std::string_view before, std::string_view after) {
  const std::size_t start = line.find(before);
  if (start == kAbsent) return {};
  line.remove_prefix(start + before.size());
  return line.substr(0, line.find(after));
}

double number_of(std::string_view text) { return leading_number(text).value_or(kUnknown); }

// "Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]", or "... with parallelism: pp=1, dp_shard=4, tp=2".
void add_mesh(std::string_view line, RunFacts& facts) {
  std::vector<std::string> names = text::split(between(line, "with [", "]"), ',');
  std::vector<std::string> sizes = text::split(between(line, "], [", "]"), ',');
  if (holds(line, "parallelism:")) {
    names = sizes = text::split(between(line, "parallelism:", "\n"), ',');
    for (std::string& name : names) name.resize(std::min(name.size(), name.find('=')));
    for (std::string& size : sizes) size.erase(0, size.find('=') + 1);
  }
  double gpus = 1;
  for (std::size_t index = 0; index < std::min(names.size(), sizes.size()); ++index) {
    const std::string name = tables::column_key(names[index]);
    facts.add("mesh_" + name, number_of(sizes[index]));
    if (name != "ep" && name != "etp") gpus *= number_of(sizes[index]);
  }
  facts.add("world_size", gpus);
}

}  // namespace

std::optional<double> leading_number(std::string_view text) {
  text = text::trimmed(text);
  std::string_view word = text.substr(0, text.find_first_of(" /|]"));
  if (word.ends_with(',')) word.remove_suffix(1);
  return tables::parse_number(word, tables::DecimalMark::point);
}

double number_after(std::string_view line, std::string_view words) {
  const std::size_t at = line.find(words);
  return at == kAbsent ? kUnknown : number_of(line.substr(at + words.size()));
}

double clock_of(std::string_view line) {
  constexpr std::size_t kLongestPrefix = 120;
  for (std::size_t at = 0; (at = line.find("20", at)) < kLongestPrefix; ++at) {
    std::string stamp(line.substr(at, 32));
    std::ranges::replace(stamp, 'T', ' ');
    std::tm time{};
    const char* rest = strptime(stamp.c_str(), "%Y-%m-%d %H:%M:%S", &time);
    if (rest == nullptr) continue;
    const double fraction =
        *rest == ',' || *rest == '.' ? std::strtod(("0." + std::string(rest + 1)).c_str(), nullptr) : 0;
    return static_cast<double>(timegm(&time)) + fraction;
  }
  return kUnknown;
}

std::optional<BriefStep> bridge_step(std::string_view line) {
  const double seconds = number_of(between(line, "Step Time :", "s"));
  if (std::isnan(seconds)) return std::nullopt;
  const std::string_view rate = between(line, "GPU utilization:", "TFLOP");
  return BriefStep{.seconds = seconds, .tflops = number_of(rate.substr(0, rate.find("MODEL")))};
}

std::optional<BriefStep> titan_step(std::string_view line) {
  if (!holds(line, "step:") || holds(line, "validate step:")) return std::nullopt;
  const BriefStep step{.iteration = number_after(line, "step:"),
                       .clock = clock_of(line),
                       .tflops = number_after(line, "tflops:"),
                       .tokens_per_s = number_after(line, holds(line, "wps:") ? "wps:" : "tps:"),
                       .reserved_gib = number_of(between(line, "memory:", "GiB")),
                       .loss = number_after(line, "loss:")};
  return step.iteration >= 0 && step.tokens_per_s > 0 ? std::optional(step) : std::nullopt;
}

std::optional<BriefStep> bar_step(std::string_view line) {
  const std::size_t bar = line.find("%|");
  if (bar == kAbsent) return std::nullopt;
  const std::string title = text::lower_case(line.substr(0, bar));
  const std::size_t tag_end = title.rfind(']');
  const bool has_title = title.find_first_of("abcdefghijklmnopqrstuvwxyz", tag_end == kAbsent ? 0 : tag_end) != kAbsent;
  if (has_title && !holds(title, "epoch") && !holds(title, "train") && !holds(title, "step")) return std::nullopt;
  const std::string_view rest = between(line.substr(bar + 2), "|", "]");
  BriefStep step{.iteration = number_of(rest), .clock = 0, .total = number_after(rest, "/")};
  for (const std::string& part : text::split(between(rest, "[", "<"), ':'))
    step.clock = 60 * step.clock + number_of(part);
  const std::string_view rate = between(rest, ",", ",");
  if (holds(rate, "s/it")) step.seconds = number_of(rate.substr(0, rate.find("s/it")));
  if (holds(rate, "it/s")) step.seconds = 1 / number_of(rate.substr(0, rate.find("it/s")));
  return step.iteration > 0 && step.total > 0 ? std::optional(step) : std::nullopt;
}

std::string as_nemo_line(std::string line) {
  if (!line.starts_with("DLLL ")) return line;
  const std::string step(between(line, "\"step\":", ","));
  std::string data(between(line, "\"data\": {", "}"));
  std::erase(data, '"');
  std::ranges::replace(data, ',', '|');
  return "iteration " + step + " | " + data + " |";
}

void add_log_facts(std::string_view line, RunFacts& facts) {
  facts.add("world_size", number_after(line, "using world size:"));
  if (holds(line, "using world size:")) {
    for (const std::string& part : text::split(line, ',')) {
      if (const std::size_t colon = part.find(':');
          holds(part, "parallel") && !holds(part, "world") && colon != kAbsent)
        facts.add(part.substr(0, colon), number_after(part, ":"));
    }
  }
  if (holds(line, "device mesh with")) add_mesh(line, facts);
  if (holds(line, " capacity: ")) facts.add("device_name", between(line, " capacity: ", " with "));
  if (holds(line, "activation checkpointing to")) facts.add("recompute", between(line, "Applied ", " "));
  if (holds(line, "torch.compile")) facts.add("compile", "true");
  if (holds(line, "Float8 ") && holds(line, "active")) facts.add("fp8", "true");
  if (holds(line, "local batch size")) {
    facts.add("local_batch", number_after(line, "local batch size"));
    facts.add("global_batch", number_after(line, "global batch size"));
    facts.add("seq_len", number_after(line, "sequence length"));
  }
  facts.add("global_batch", number_after(line, "distributed & accumulation) ="));
  facts.add("model_parallel_size", number_after(line, "and model-parallel size:"));

  // Megatron lists its arguments as "seq_length ...... 1024".
  const std::size_t dots = line.find(" ...");
  const std::size_t value = dots == kAbsent ? dots : line.find_first_not_of('.', dots + 1);
  if (value == kAbsent) return;
  const std::string_view before = line.substr(0, dots);
  facts.add(before.substr(before.find_last_of(" :") + 1), line.substr(value));
}

}  // namespace ranksweep::datasets
