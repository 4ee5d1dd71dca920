// A log is a run of records, one for each block: this header, the block's packed pieces, its note, and zeros up to a
// whole page. Whole pages can bypass the page cache, and after damage the next record is on some later page.
#pragma once

#include <cstddef>

#include "core/base/arithmetic.hpp"
#include "io/store/bytes.hpp"
#include "io/store/disk_file.hpp"

namespace ranksweep::runner {

// Logs are written once and read once, so caching a large record only costs time and memory. A small one is not worth
// a wait for the disk.
inline constexpr std::int64_t kSmallestUncachedRecord = 64 * store::kPageBytes;

struct RecordHeader {
  std::int64_t block = 0;
  std::int64_t items = 0;
  std::int64_t pieces_size = 0;
  std::int64_t note_size = 0;
  double log_started = 0;  // seconds since 1970, as is `written`
  double written = 0;
  std::uint32_t body_checksum = 0;
  std::uint32_t header_checksum = 0;

  std::int64_t record_size() const {
    return round_up(std::ssize(bytes()) + pieces_size + note_size, store::kPageBytes);
  }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  // Seeded with the plan's digest, so another job's records never pass.
  std::uint32_t keyed_checksum(std::uint32_t digest) const {
    return store::checksum(bytes().substr(0, offsetof(RecordHeader, header_checksum)), digest);
  }
};

// A record's place in its log. It travels between ranks as raw bytes.
struct LoggedBlock {
  std::int64_t block = 0;
  std::int64_t items = 0;
  std::uint32_t first_page = 0;
  std::uint32_t pages = 0;

  static LoggedBlock at(std::int64_t offset, const RecordHeader& header) {
    return {.block = header.block,
            .items = header.items,
            .first_page = static_cast<std::uint32_t>(offset / store::kPageBytes),
            .pages = static_cast<std::uint32_t>(header.record_size() / store::kPageBytes)};
  }
};

struct BlockRecord {
  std::string_view pieces;
  std::string_view note;
};

}  // namespace ranksweep::runner
