// Where each finished block is in the logs. It reads only headers: a block's own checksum is checked when it is read.
#pragma once

#include <map>
#include <vector>

#include "jobs/runner/parts.hpp"
#include "jobs/runner/record_format.hpp"

namespace ranksweep::runner {

// It stays valid as long as its index.
struct BlockPlace {
  const std::string* log = nullptr;
  std::uint32_t first_page = 0;
  std::uint32_t pages = 0;
};

class BlockIndex {
 public:
  BlockIndex(const Parts& parts, const SavedPlan& plan);
  BlockIndex(const BlockIndex&) = delete;
  BlockIndex& operator=(const BlockIndex&) = delete;

  // Takes in what has been written since.
  void update();

  bool has(std::int64_t block) const { return places_[block].log != nullptr; }
  BlockPlace place(std::int64_t block) const { return places_[block]; }
  std::int64_t blocks_done() const { return blocks_done_; }
  std::int64_t blocks_missing() const { return std::ssize(places_) - blocks_done_; }
  std::int64_t items_done() const { return items_done_; }
  std::int64_t bytes() const { return bytes_; }
  // Of the ranks that were at work when the last one started.
  double blocks_per_s() const;

  // Nothing when the block is damaged. Any thread may call it, also during an update.
  std::optional<BlockRecord> read(BlockPlace place, store::PageBuffer& buffer) const;
  // Reads every block, and strikes the damaged ones from their logs, so that a later index lacks them.
  std::int64_t strike_damaged() const;

 private:
  struct Log {
    std::int64_t scanned = 0;
    std::int64_t blocks = 0;
    double started = 0;
    double ended = 0;
  };
  void scan(const std::string& path, Log& log);
  std::optional<RecordHeader> header_in(std::string_view bytes) const;

  const Parts& parts_;
  std::uint32_t digest_;
  std::map<std::string, Log> logs_;
  std::vector<BlockPlace> places_;
  std::int64_t blocks_done_ = 0;
  std::int64_t items_done_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace ranksweep::runner
