// Where each finished block is in the logs. It reads only headers: a block's own checksum is checked when it is read.
#pragma once

#include <map>
#include <vector>

#include "jobs/runner/log_record.hpp"
#include "jobs/runner/parts.hpp"

namespace ranksweep::runner {

// Where a block's record lies. It points into its index, and is valid as long as that is.
struct BlockLocation {
  const std::string* log = nullptr;
  std::uint32_t first_page = 0;
  std::uint32_t pages = 0;
};

class BlockIndex {
 public:
  BlockIndex(const Parts& parts, const SavedPlan& plan);
  BlockIndex(const BlockIndex&) = delete;
  BlockIndex& operator=(const BlockIndex&) = delete;

  // Adds the records that were written since the last update.
  void update();
  // Takes the word of the log's writer, and reads nothing.
  void add(const std::string& log, const LoggedBlock& logged);

  bool has(std::int64_t block) const { return locations_[block].log != nullptr; }
  BlockLocation location(std::int64_t block) const { return locations_[block]; }
  std::int64_t blocks_done() const { return blocks_done_; }
  std::int64_t blocks_missing() const { return std::ssize(locations_) - blocks_done_; }
  std::int64_t items_done() const { return items_done_; }
  std::int64_t bytes() const { return bytes_; }
  // The summed rate of the ranks that were still writing when the last rank started, which leaves out earlier attempts.
  double blocks_per_s() const;

  // Reads a block into `buffer`; nullopt when it is damaged. Any thread may call it, also during an update.
  std::optional<BlockRecord> read(BlockLocation location, store::PageBuffer& buffer) const;
  // Reads every block, and zeroes the headers of the damaged ones so that a later index lacks them. Returns how many.
  std::int64_t invalidate_damaged() const;

 private:
  struct Log {
    std::int64_t scanned = 0;  // bytes
    std::int64_t blocks = 0;
    double started = 0;  // seconds since 1970, as is `ended`
    double ended = 0;
  };
  void scan(const std::string& path, Log& log);
  std::optional<RecordHeader> header_in(std::string_view bytes) const;

  const Parts& parts_;
  std::uint32_t digest_;
  std::map<std::string, Log> logs_;
  std::vector<BlockLocation> locations_;
  std::int64_t blocks_done_ = 0;
  std::int64_t items_done_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace ranksweep::runner
