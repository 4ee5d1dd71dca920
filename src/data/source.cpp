#include "data/source.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "data/input_files.hpp"
#include "store/reader.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

// The first character that is not blank, in a comment or in a Markdown fence.
char first_sign(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (!line.empty() && !line.starts_with("//") && !line.starts_with("```")) return line[0];
  }
  return '\0';
}

}  // namespace

bool is_result_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && looks_like_hdf5(path);
}

std::string extension_of(std::string_view path) {
  std::string name = lower_case(path.substr(path.rfind('/') + 1));
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

std::unique_ptr<Source> open_source(const std::string& path, const SourceOptions& options) {
  const std::string extension = extension_of(path);
  if (is_result_file(path) || extension == "h5" || extension == "hdf5") {
    return open_stored_source(ResultFile(path), options);
  }
  return open_text_source(TextSource(path), options);
}

std::unique_ptr<Source> open_text_source(TextSource text, const SourceOptions& options) {
  const std::string extension = extension_of(text.name());
  const char sign = first_sign(text.block());
  if (sign == '\0' && text.is_last_block() && trimmed(text.block()).empty()) {
    throw NothingToRead(text.name() + ": the file is empty");
  }
  if (extension == "json" || extension == "jsonl" || extension == "ndjson") return open_json_source(std::move(text));
  if (extension == "csv" || extension == "tsv") return open_csv_source(std::move(text), options);
  if (has_training_log_lines(text.block())) return open_log_source(std::move(text));
  const bool named_as_log = extension == "log" || extension == "out" || extension == "err";
  if (sign == '{' || (sign == '[' && !named_as_log)) return open_json_source(std::move(text));
  return named_as_log ? open_log_source(std::move(text)) : open_csv_source(std::move(text), options);
}

std::optional<std::size_t> first_field(const std::vector<Field>& fields, Aliases names) {
  for (const std::string_view name : names) {
    if (const auto field = find_field(fields, name)) return field;
  }
  return std::nullopt;
}

std::optional<std::size_t> time_field(const Source& source) {
  if (const auto field = first_field(source.fields, {"latency_ms", "step_time_s"})) return field;
  for (const std::string_view stem : {"latency", "latencies", "step_time", "iteration_time", "duration", "time"}) {
    for (const std::string_view unit : {"ms", "s", "us", "ns", "sec", "seconds"}) {
      if (const auto field = find_field(source.fields, fmt::format("{}_{}", stem, unit))) return field;
    }
  }
  return std::nullopt;
}

std::size_t obvious_field(const Source& source, const std::vector<std::string>& group_by) {
  const std::vector<Field>& fields = source.fields;
  if (!source.usual_column.empty()) return find_field(fields, source.usual_column).value();
  if (const auto field = time_field(source)) return *field;
  if (const auto field = first_field(fields, {"latency", "step_time", "duration", "value"})) return *field;

  std::vector<std::string> candidates;
  for (const Field& field : fields) {
    const auto is_this = [&](std::string_view name) { return same_column(name, field.name); };
    const bool counts_rows = std::ranges::any_of(kIterationNames, is_this) ||
                             std::ranges::any_of(Aliases{"id", "index", "group", "rank", "timestamp"}, is_this);
    if (field.kind == CellKind::number && !counts_rows && std::ranges::none_of(group_by, is_this)) {
      candidates.push_back(field.name);
    }
  }
  if (candidates.size() == 1) return *find_field(fields, candidates[0]);
  if (candidates.empty()) throw NothingToRead(source.name + ": no column holds measurements" + source.hint);
  constexpr std::size_t kMostNamed = 30;
  if (candidates.size() > kMostNamed) candidates.resize(kMostNamed), candidates.emplace_back("...");
  throw NothingToRead(fmt::format("{}: no column stands out; choose one with --column: {}{}", source.name,
                                  joined(candidates), source.hint));
}

Cell cell_of_text(Source& source, std::size_t field, Use use, std::string_view text, std::size_t line) {
  if (is_missing(text)) return kUnknown;
  if (use != Use::number) return source.words.cell(trimmed(text));
  if (const auto flag = parse_flag(text)) return *flag ? 1 : 0;
  const bool ambiguous = source.kind == SourceKind::csv && parse_number(text, DecimalMark::point);
  throw InputError(fmt::format(
      "{}{}: {}: {}; {}", source.name, line > 0 ? fmt::format(":{}", line) : "", source.fields[field].name,
      why_not_a_number(text),
      ambiguous ? "pass --decimal comma or --decimal point" : "correct it, or leave it empty to count it as missing"));
}

}  // namespace ranksweep
