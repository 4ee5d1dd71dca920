#include "io/datasets/source.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "io/datasets/input_files.hpp"
#include "io/store/reader.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

// The first character that is not blank, in a comment or in a Markdown fence.
char first_sign(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text::trimmed(tables::take_line(text));
    if (!line.empty() && !line.starts_with("//") && !line.starts_with("```")) return line[0];
  }
  return '\0';
}

}  // namespace

bool is_result_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && store::looks_like_hdf5(path);
}

std::string extension_of(std::string_view path) {
  std::string name = text::lower_case(path.substr(path.rfind('/') + 1));
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

std::unique_ptr<Source> open_source(const std::string& path, const SourceOptions& options) {
  const std::string extension = extension_of(path);
  if (is_result_file(path) || extension == "h5" || extension == "hdf5") {
    return open_stored_source(store::ResultFile(path), options);
  }
  return open_text_source(tables::TextSource(path), options);
}

std::unique_ptr<Source> open_text_source(tables::TextSource text, const SourceOptions& options) {
  const std::string extension = extension_of(text.name());
  const char sign = first_sign(text.block());
  if (sign == '\0' && text.is_last_block() && text::trimmed(text.block()).empty()) {
    throw NothingToRead(text.name() + ": the file is empty");
  }
  if (text.block().starts_with("DLLL ")) return open_log_source(std::move(text));
  if (extension == "json" || extension == "jsonl" || extension == "ndjson") return open_json_source(std::move(text));
  if (extension == "csv" || extension == "tsv") return open_csv_source(std::move(text), options);
  if (has_training_log_lines(text.block())) return open_log_source(std::move(text));
  const bool named_as_log = extension == "log" || extension == "out" || extension == "err";
  if (sign == '{' || (sign == '[' && !named_as_log)) return open_json_source(std::move(text));
  return named_as_log ? open_log_source(std::move(text)) : open_csv_source(std::move(text), options);
}

std::optional<std::size_t> first_field(const std::vector<tables::Field>& fields, Aliases names) {
  for (const std::string_view name : names) {
    if (const auto field = tables::find_field(fields, name)) return field;
  }
  return std::nullopt;
}

std::optional<std::size_t> time_field(const Source& source) {
  if (const auto field = first_field(source.fields, {"latency_ms", "step_time_s"})) return field;
  for (const std::string_view stem : {"latency", "latencies", "step_time", "iteration_time", "duration", "time"}) {
    for (const std::string_view unit : {"ms", "s", "us", "ns", "sec", "seconds"}) {
      if (const auto field = tables::find_field(source.fields, fmt::format("{}_{}", stem, unit))) return field;
    }
  }
  return std::nullopt;
}

std::size_t obvious_field(const Source& source, const std::vector<std::string>& group_by) {
  const std::vector<tables::Field>& fields = source.fields;
  if (!source.usual_column.empty()) return tables::find_field(fields, source.usual_column).value();
  if (const auto field = time_field(source)) return *field;
  if (const auto field = first_field(fields, {"latency", "step_time", "duration", "value"})) return *field;

  std::vector<std::string> candidates;
  for (const tables::Field& field : fields) {
    const auto is_this = [&](std::string_view name) { return tables::same_column(name, field.name); };
    const bool counts_rows = std::ranges::any_of(kIterationNames, is_this) ||
                             std::ranges::any_of(Aliases{"id", "index", "group", "rank", "timestamp"}, is_this);
    // W&B exports a column together with its least and greatest.
    const bool is_bound = (field.name.ends_with("_min") || field.name.ends_with("_max")) &&
                          tables::find_field(fields, field.name.substr(0, field.name.size() - 4));
    if (field.kind == tables::CellKind::number && !counts_rows && !is_bound &&
        std::ranges::none_of(group_by, is_this)) {
      candidates.push_back(field.name);
    }
  }
  if (candidates.size() == 1) return *tables::find_field(fields, candidates[0]);
  if (candidates.empty()) throw NothingToRead(source.name + ": no column holds measurements" + source.hint);
  constexpr std::size_t kMostNamed = 30;
  if (candidates.size() > kMostNamed) candidates.resize(kMostNamed), candidates.emplace_back("...");
  throw NothingToRead(fmt::format("{}: no column stands out; choose one with --column: {}{}", source.name,
                                  text::joined(candidates), source.hint));
}

tables::Cell cell_of_text(Source& source, std::size_t field, Use use, std::string_view text, std::size_t line) {
  if (tables::is_missing(text)) return kUnknown;
  if (use != Use::number) return source.words.cell(text::trimmed(text));
  if (const auto flag = tables::parse_flag(text)) return *flag ? 1 : 0;
  const bool ambiguous = source.kind == SourceKind::csv && tables::parse_number(text, tables::DecimalMark::point);
  throw text::InputError(fmt::format(
      "{}{}: {}: {}; {}", source.name, line > 0 ? fmt::format(":{}", line) : "", source.fields[field].name,
      tables::why_not_a_number(text),
      ambiguous ? "pass --decimal comma or --decimal point" : "correct it, or leave it empty to count it as missing"));
}

}  // namespace ranksweep::datasets
