// Appends one rank's blocks, from any of its threads, to a new log.
#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "jobs/runner/log_record.hpp"
#include "jobs/runner/parts.hpp"

namespace ranksweep::runner {

class LogWriter {
 public:
  LogWriter(const Parts& parts, std::uint32_t plan_digest);

  // Returns while the disk is still at work, so a failed write is thrown by the next call.
  void append(std::int64_t block, std::int64_t items, const BlockRecord& record);
  // `sync` waits for the disk, which is needless when a merge follows at once.
  void close(bool sync);

  // Call these once it is closed.
  const std::string& path() const { return path_; }
  const std::vector<LoggedBlock>& blocks() const { return blocks_; }

 private:
  void write_record(std::span<const char> record, double now);

  std::string path_;
  std::uint32_t digest_;
  double started_;
  double synced_;
  std::mutex mutex_;
  std::optional<store::DiskFile> file_;  // made by the first block
  std::int64_t size_ = 0;
  std::vector<LoggedBlock> blocks_;
  store::PageBuffer buffer_;
  std::future<void> writing_;  // last, because it uses the others until it is destroyed
};

}  // namespace ranksweep::runner
