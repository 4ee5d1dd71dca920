// The shards behind a sharded file, and where each of its tables is. Private to the store.
#pragma once

#include "io/store/reader.hpp"

namespace ranksweep::store {

class ShardSet {
 public:
  // Throws InputError unless every shard is there, and is that shard of this job.
  explicit ShardSet(const ResultFile& index);

  std::size_t size() const { return paths_.size(); }
  // Of /results. `first_row(size())` is their number.
  std::int64_t first_row(std::size_t shard) const { return first_rows_[shard]; }
  std::size_t shard_of_row(std::int64_t row) const;
  // Only the last one that was asked for stays open, since there may be more than a process can open.
  const ResultFile& open(std::size_t shard) const;

  struct Place {
    std::size_t shard = 0;
    std::string path;
  };
  // Of an object below /traces/N or /scenarios/N. Any other is taken from the first shard.
  Place place_of(const std::string& path) const;
  // Of "/", "/traces" and "/scenarios", which no one shard has whole.
  std::optional<std::vector<std::string>> joint_members(const std::string& group) const;
  // What a shard's column lacks of the whole file's: a shard counts its own traces and scenarios from 0.
  std::int64_t offset_of(std::size_t shard, std::string_view column) const;

 private:
  std::string index_path_;
  bool has_traces_;
  std::int64_t jobs_ = 0;  // in a scenario; 0 without a fabric
  std::vector<std::string> paths_;
  std::vector<std::int64_t> first_rows_{0};
  AttributeValue job_;
  mutable std::unique_ptr<ResultFile> open_;
  mutable std::size_t opened_ = 0;
};

}  // namespace ranksweep::store
