#include "jobs/runner/block_index.hpp"

#include <fcntl.h>

#include <algorithm>

#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {

BlockIndex::BlockIndex(const Parts& parts, const SavedPlan& plan)
    : parts_(parts), digest_(plan.digest()), locations_(plan.job.blocks) {
  update();
}

void BlockIndex::update() {
  for (const std::string& path : parts_.logs()) scan(path, logs_[path]);
}

void BlockIndex::add(const std::string& log, const LoggedBlock& logged) {
  if (has(logged.block)) return;
  locations_[logged.block] = {
      .log = &logs_.try_emplace(log).first->first, .first_page = logged.first_page, .pages = logged.pages};
  ++blocks_done_;
  items_done_ += logged.items;
  bytes_ += logged.pages * store::kPageBytes;
}

std::optional<RecordHeader> BlockIndex::header_in(std::string_view bytes) const {
  if (bytes.size() < sizeof(RecordHeader)) return std::nullopt;
  const auto header = store::Unpacker(bytes).next<RecordHeader>();
  const bool is_valid = header.header_checksum == header.keyed_checksum(digest_) && header.written > 0 &&
                        header.block >= 0 && header.block < std::ssize(locations_) && header.pieces_size >= 0 &&
                        header.note_size >= 0;
  return is_valid ? std::optional(header) : std::nullopt;
}

void BlockIndex::scan(const std::string& path, Log& log) {
  const std::optional<store::DiskFile> file = store::DiskFile::open_if_present(path, O_RDONLY);
  if (!file) return;
  file->expect_scattered_reads();
  const std::int64_t size = file->size();
  std::array<char, sizeof(RecordHeader)> bytes{};
  for (std::int64_t offset = log.scanned; offset < size;) {
    const std::optional<RecordHeader> header = header_in(file->read_at(offset, bytes));
    if (!header) {
      offset += store::kPageBytes;
      continue;
    }
    // A record that runs past the end of the file is torn, or is still being written.
    if (offset + header->record_size() > size) return;
    add(path, LoggedBlock::at(offset, *header));
    offset += header->record_size();
    log = {.scanned = offset, .blocks = log.blocks + 1, .started = header->log_started, .ended = header->written};
  }
}

double BlockIndex::blocks_per_s() const {
  double last_start = 0;
  for (const auto& [path, log] : logs_) last_start = std::max(last_start, log.started);
  double rate = 0;
  for (const auto& [path, log] : logs_) {
    if (log.ended >= last_start && log.ended > log.started) rate += log.blocks / (log.ended - log.started);
  }
  return rate;
}

std::optional<BlockRecord> BlockIndex::read(BlockLocation location, store::PageBuffer& buffer) const {
  const std::optional<store::DiskFile> file = store::DiskFile::open_if_present(*location.log, O_RDONLY);
  if (!file) return std::nullopt;
  const std::int64_t size = location.pages * store::kPageBytes;
  file->pass_cache_by(size >= kSmallestUncachedRecord);
  const std::string_view bytes = file->read_at(location.first_page * store::kPageBytes, buffer.resize(size));
  const std::optional<RecordHeader> header = header_in(bytes);
  if (!header || header->record_size() != std::ssize(bytes)) return std::nullopt;
  const std::string_view body = bytes.substr(sizeof(RecordHeader), header->pieces_size + header->note_size);
  if (store::checksum(body) != header->body_checksum) return std::nullopt;
  return BlockRecord{.pieces = body.substr(0, header->pieces_size), .note = body.substr(header->pieces_size)};
}

std::int64_t BlockIndex::invalidate_damaged() const {
  std::int64_t damaged = 0;
  store::PageBuffer buffer;
  for (const BlockLocation& location : locations_) {
    throw_if_stop_requested();
    if (location.log == nullptr || read(location, buffer)) continue;
    ++damaged;
    if (const std::optional<store::DiskFile> file = store::DiskFile::open_if_present(*location.log, O_WRONLY)) {
      file->write_at(location.first_page * store::kPageBytes, RecordHeader().bytes());
    }
  }
  return damaged;
}

}  // namespace ranksweep::runner
