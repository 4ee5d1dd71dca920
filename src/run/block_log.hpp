// A log is a run of records, one for each block: a checksummed header, the block's packed pieces, and its note.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include "run/parts.hpp"

namespace ranksweep {

struct BlockRecord {
  std::string_view pieces;
  std::string_view note;
};

// Appends one rank's blocks, from any of its threads, to a new log.
class LogWriter {
 public:
  LogWriter(const Parts& parts, std::uint32_t plan_digest);

  void append(std::int64_t block, std::int64_t items, const BlockRecord& record);
  // Syncing can wait when a merge follows at once: the logs may then be deleted before they ever reach the disk.
  void close(bool sync);

 private:
  std::string path_;
  std::uint32_t digest_;
  double started_;
  double synced_;
  std::mutex mutex_;
  std::optional<DiskFile> file_;  // made by the first block
  std::int64_t size_ = 0;
};

// Where each finished block is. It reads only headers: a block's own checksum is checked when it is read.
class BlockIndex {
 public:
  BlockIndex(const Parts& parts, const SavedPlan& plan);

  std::int64_t blocks() const { return static_cast<std::int64_t>(places_.size()); }
  bool has(std::int64_t block) const { return places_[block].log >= 0; }
  std::int64_t blocks_done() const { return blocks_done_; }
  std::int64_t items_done() const { return items_done_; }
  std::int64_t bytes() const { return bytes_; }
  // Of the ranks that were at work when the last one started.
  double blocks_per_s() const;

  // Nothing when the block is damaged. The record lasts until the next call.
  std::optional<BlockRecord> read(std::int64_t block);
  // Reads every block, and strikes the damaged ones from their logs, so that a later index lacks them.
  std::int64_t strike_damaged();

 private:
  struct Place {
    std::int64_t log = -1;
    std::int64_t offset = 0;
  };
  struct Log {
    std::string path;
    std::int64_t blocks = 0;
    double started = 0;
    double ended = 0;
  };
  void scan(const DiskFile& file);

  std::uint32_t digest_;
  std::vector<Log> logs_;
  std::vector<Place> places_;
  std::int64_t blocks_done_ = 0;
  std::int64_t items_done_ = 0;
  std::int64_t bytes_ = 0;
  std::optional<DiskFile> open_log_;
  std::string buffer_;
};

}  // namespace ranksweep
