// Which of a source's columns a command needs, and those that are derived from them.
#pragma once

#include <optional>
#include <vector>

#include "io/datasets/input_files.hpp"
#include "io/datasets/source.hpp"
#include "io/tables/where.hpp"

namespace ranksweep::datasets {

class ReadPlan {
 public:
  using Position = std::optional<std::size_t>;

  // Throws NothingToRead when the source lacks the column, and InputError for the other options.
  ReadPlan(Source& source, const InputFile& file, const InputOptions& options);

  // Fills the derived columns that are in use.
  void derive(tables::Batch& batch) const;

  std::vector<tables::Field> fields;  // the source's, then the derived ones
  std::vector<Use> uses;
  std::size_t value = 0;
  std::vector<std::size_t> groups;
  bool grouped_by_trace = false;  // unasked, to keep a file's traces apart
  std::optional<tables::Where> where;
  Position time, throughput, iteration, timestamp, model, device, batch_size, seq_len, gpus;
  double seconds_per_unit = kUnknown;  // of `time`

 private:
  Position find_or_add(Source& source, const InputFile& file, Aliases names, tables::CellKind kind,
                       std::optional<std::int64_t> given = {});
  void plan_throughput(const Source& source, const InputOptions& options);
  void plan_groups(const Source& source, const InputOptions& options);
  void use(Position field, Use how);

  std::vector<std::pair<std::size_t, tables::Cell>> constants_;
  bool derives_throughput_ = false;
  Position clock_;  // the times that it is derived from
};

// Whether more of it is better.
bool is_rate_column(std::string_view name);

}  // namespace ranksweep::datasets
