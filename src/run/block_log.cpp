#include "run/block_log.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstddef>

#include "run/signals.hpp"
#include "store/bytes.hpp"

namespace ranksweep {
namespace {

constexpr std::string_view kMark = "rs-block";
constexpr double kSecondsBetweenSyncs = 30;

struct RecordHeader {
  std::array<char, kMark.size()> mark{};
  std::int64_t block = 0;
  std::int64_t items = 0;
  std::int64_t pieces_size = 0;
  std::int64_t note_size = 0;
  double log_started = 0;
  double written = 0;
  std::uint32_t body_checksum = 0;
  std::uint32_t own_checksum = 0;  // seeded with the plan's digest, so another job's records never pass

  std::int64_t record_size() const { return static_cast<std::int64_t>(sizeof *this) + pieces_size + note_size; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  std::uint32_t signature(std::uint32_t digest) const {
    return checksum(bytes().substr(0, offsetof(RecordHeader, own_checksum)), digest);
  }
};

double seconds_since_epoch() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<RecordHeader> header_at(const DiskFile& file, std::int64_t offset, std::uint32_t digest) {
  std::string bytes;
  file.read_at(offset, sizeof(RecordHeader), bytes);
  if (bytes.size() < sizeof(RecordHeader) || !bytes.starts_with(kMark)) return std::nullopt;
  const auto header = Unpacker(bytes).next<RecordHeader>();
  return header.own_checksum == header.signature(digest) ? std::optional(header) : std::nullopt;
}

// Finds where the next record may start, so that damage costs one block and not the rest of the log.
std::int64_t next_mark(const DiskFile& file, std::int64_t from, std::int64_t size) {
  constexpr std::int64_t kWindow = 1 << 18;
  std::string bytes;
  for (; from < size; from += kWindow) {
    file.read_at(from, kWindow + kMark.size(), bytes);
    if (const std::size_t found = bytes.find(kMark); found != std::string::npos) return from + found;
  }
  return size;
}

}  // namespace

LogWriter::LogWriter(const Parts& parts, std::uint32_t plan_digest)
    : path_(parts.new_log_path()), digest_(plan_digest), started_(seconds_since_epoch()), synced_(started_) {}

void LogWriter::append(std::int64_t block, std::int64_t items, const BlockRecord& record) {
  RecordHeader header{.block = block,
                      .items = items,
                      .pieces_size = std::ssize(record.pieces),
                      .note_size = std::ssize(record.note),
                      .log_started = started_,
                      .written = seconds_since_epoch(),
                      .body_checksum = checksum(record.note, checksum(record.pieces))};
  kMark.copy(header.mark.data(), kMark.size());
  header.own_checksum = header.signature(digest_);

  std::unique_lock lock(mutex_);
  if (!file_) file_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
  std::int64_t end = size_;
  for (const std::string_view bytes : {header.bytes(), record.pieces, record.note}) {
    file_->write_at(end, bytes);
    end += std::ssize(bytes);
  }
  size_ = end;
  if (header.written - synced_ < kSecondsBetweenSyncs) return;
  synced_ = header.written;
  lock.unlock();
  file_->sync();
}

void LogWriter::close(bool sync) {
  if (!file_) return;
  if (sync) file_->sync();
  file_->close();
}

BlockIndex::BlockIndex(const Parts& parts, const SavedPlan& plan) : digest_(plan.digest()), places_(plan.job.blocks) {
  for (const std::string& path : parts.logs()) {
    if (const std::optional<DiskFile> file = DiskFile::open_if_present(path, O_RDONLY)) scan(*file);
  }
}

void BlockIndex::scan(const DiskFile& file) {
  Log& log = logs_.emplace_back(Log{file.path()});
  const std::int64_t size = file.size();
  for (std::int64_t offset = 0; offset < size;) {
    const std::optional<RecordHeader> header = header_at(file, offset, digest_);
    if (!header || offset + header->record_size() > size || header->block < 0 || header->block >= blocks()) {
      offset = next_mark(file, offset + 1, size);
      continue;
    }
    if (!has(header->block)) {
      places_[header->block] = {std::ssize(logs_) - 1, offset};
      ++blocks_done_;
      items_done_ += header->items;
      bytes_ += header->record_size();
    }
    ++log.blocks;
    log.started = header->log_started;
    log.ended = header->written;
    offset += header->record_size();
  }
}

double BlockIndex::blocks_per_s() const {
  double last_start = 0;
  for (const Log& log : logs_) last_start = std::max(last_start, log.started);
  double rate = 0;
  for (const Log& log : logs_) {
    if (log.ended >= last_start && log.ended > log.started) rate += log.blocks / (log.ended - log.started);
  }
  return rate;
}

std::optional<BlockRecord> BlockIndex::read(std::int64_t block) {
  const auto [log, offset] = places_[block];
  if (!open_log_ || open_log_->path() != logs_[log].path) open_log_.emplace(logs_[log].path, O_RDONLY);
  const std::optional<RecordHeader> header = header_at(*open_log_, offset, digest_);
  if (!header) return std::nullopt;
  open_log_->read_at(offset + std::ssize(header->bytes()), header->pieces_size + header->note_size, buffer_);
  const std::string_view body = buffer_;
  if (checksum(body) != header->body_checksum) return std::nullopt;
  return BlockRecord{body.substr(0, header->pieces_size), body.substr(header->pieces_size)};
}

std::int64_t BlockIndex::strike_damaged() {
  std::int64_t damaged = 0;
  for (std::int64_t block = 0; block < blocks(); ++block) {
    throw_if_stop_requested();
    if (!has(block) || read(block)) continue;
    ++damaged;
    DiskFile(logs_[places_[block].log].path, O_WRONLY).write_at(places_[block].offset, "damaged!");
  }
  return damaged;
}

}  // namespace ranksweep
