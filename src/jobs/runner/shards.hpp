// A job's shards on their way from the parts folder to their names beside the output.
#pragma once

#include "jobs/runner/parts.hpp"

namespace ranksweep::runner {

inline constexpr std::int64_t kMostShards = 100'000;

// Refuses a --shards beyond that.
void check_shard_count(std::int64_t shards);

class StagedShards {
 public:
  // Both must outlive it.
  StagedShards(const Parts& parts, const SavedPlan& plan) : parts_(parts), plan_(plan.job), digest_(plan.digest()) {}

  // Throws InputError when a shard's name is taken by something that may not be replaced.
  void check_names(bool force) const;

  store::FileLayout layout_of(std::size_t shard) const;
  bool has(std::size_t shard) const;
  // Takes a whole file.
  void add(std::size_t shard, const std::string& scratch, std::string_view notes) const;

  // Once it has them all: hands their notes to the reducer, if there is one, moves them into place, and writes the file
  // that names them at `scratch`. Returns their bytes.
  std::int64_t publish(Reducer* reducer, const std::string& scratch, bool force) const;

 private:
  bool is_in_place(std::size_t shard) const;

  const Parts& parts_;
  const JobPlan& plan_;
  std::uint32_t digest_;
};

// Runs `merge OUT.h5 -o ONE.h5`.
void join_shards(const std::string& sharded, const std::string& output, bool force);

}  // namespace ranksweep::runner
