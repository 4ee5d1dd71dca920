// One file of any kind, as columns that can be streamed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/datasets/dataset.hpp"
#include "io/store/reader.hpp"
#include "io/tables/cell_text.hpp"
#include "io/tables/cells.hpp"
#include "io/tables/text_source.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::datasets {

// The file is sound, but holds none of the measurements that were asked for.
struct NothingToRead : text::InputError {
  using text::InputError::InputError;
};

// What a scan needs of a column. With `number`, a text is an error. With `label`, digits too many for a double stay
// text.
enum class Use : std::uint8_t { none, label, any, number };

enum class SourceKind : std::uint8_t { csv, json, json_lines, log, sweep, trace };
constexpr std::array<std::string_view, 6> names_of(SourceKind /*tag*/) {
  return {"csv", "json", "jsonl", "log", "sweep", "trace"};
}

inline constexpr std::size_t kBatchRows = 4096;

class Source {
 public:
  using Visit = std::function<void(tables::Batch&)>;

  Source(std::string file_name, SourceKind file_kind) : name(std::move(file_name)), kind(file_kind) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Visits every row, once in the source's life. `uses` has an entry for each field, and `visit` may add columns.
  virtual void scan(const std::vector<Use>& uses, const Visit& visit) = 0;
  // Where `fields` comes from the first rows only, this reads the rest for more. Returns whether it found any.
  virtual bool find_later_fields() { return false; }

  std::string name;
  SourceKind kind;
  std::vector<tables::Field> fields;
  std::string usual_column;  // where the kind of file settles it
  std::string usual_group;   // a column that parts runs which must not be averaged
  bool has_header = true;
  std::int64_t traces = 0;
  std::size_t first_trace_field = 0;  // from here on, fields hold for a whole trace
  std::string hint;                   // for an error about a missing column
  tables::Words words;
  // A scan may add to these.
  RunFacts facts;
  Notes notes;
};

struct SourceOptions {
  tables::DecimalMark mark = tables::DecimalMark::unknown;
  std::string column;
  std::vector<std::string> group_by;
  std::string table;
  std::optional<std::int64_t> trace;
};

// Tells the kind of file from its content and its extension. All of these throw InputError.
std::unique_ptr<Source> open_source(const std::string& path, const SourceOptions& options = {});
std::unique_ptr<Source> open_text_source(tables::TextSource text, const SourceOptions& options = {});
std::unique_ptr<Source> open_csv_source(tables::TextSource text, const SourceOptions& options);
std::unique_ptr<Source> open_json_source(tables::TextSource text);
std::unique_ptr<Source> open_log_source(tables::TextSource text);
std::unique_ptr<Source> open_stored_source(const store::ResultFile& file, const SourceOptions& options = {});

tables::Field field_of(const Column& column);

bool has_training_log_lines(std::string_view text);

// "csv" for "Run.CSV.gz".
std::string extension_of(std::string_view path);

// The column of step times or latencies, if there is one.
std::optional<std::size_t> time_field(const Source& source);
// The column to analyse when the user names none. Throws NothingToRead when none stands out.
std::size_t obvious_field(const Source& source, const std::vector<std::string>& group_by = {});
std::optional<std::size_t> first_field(const std::vector<tables::Field>& fields, Aliases names);

inline const Aliases kIterationNames{"iter", "iteration", "step", "global_step"};
inline const Aliases kTimestampNames{"timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"};

// The cell for `text`, which has been found not to be a number. Throws InputError when a number is needed.
tables::Cell cell_of_text(Source& source, std::size_t field, Use use, std::string_view text, std::size_t line);

}  // namespace ranksweep::datasets
