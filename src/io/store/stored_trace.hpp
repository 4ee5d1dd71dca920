// Reads one trace of a trace file, a rank's step at a time. Every call throws InputError when the file is damaged.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/timeline/tables.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::store {

// The traces in a file. Throws InputError when it holds a sweep.
std::int64_t count_traces(const ResultFile& file);

class StoredTrace {
 public:
  // Throws InputError when the file has no such trace.
  StoredTrace(const ResultFile& file, std::int64_t number);
  ~StoredTrace();

  std::int64_t number() const { return number_; }
  int steps() const { return steps_; }
  const timeline::RankRows& ranks() const { return ranks_; }
  const std::string& device_of(int rank) const { return device_names_[ranks_.device[rank]]; }
  bool is_written(int rank) const { return ranks_.compute_count[rank] > 0; }
  // The members of each group, by group_id, in ascending order.
  const std::vector<std::vector<int>>& groups() const { return groups_; }

  // Fast when ranks and steps rise from call to call. The rows' ranks and group ids have been checked.
  void read(int rank, int step, timeline::StepEvents& events);
  // The messages alone. Each `cursor` keeps its own place in the file, for callers that follow several ranks at once.
  void read_messages(int rank, int step, std::size_t cursor, timeline::MessageRows& messages);

 private:
  struct Readers;

  std::int64_t number_;
  int steps_ = 0;
  timeline::RankRows ranks_;
  std::vector<std::string> device_names_;
  std::vector<std::vector<int>> groups_;
  std::unique_ptr<Readers> readers_;
};

}  // namespace ranksweep::store
