#include "jobs/runner/log_writer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>

namespace ranksweep::runner {
namespace {

constexpr double kSecondsBetweenSyncs = 30;

double seconds_since_epoch() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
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
                      .body_checksum = store::checksum(record.note, store::checksum(record.pieces))};
  header.header_checksum = header.keyed_checksum(digest_);

  const std::scoped_lock lock(mutex_);
  if (writing_.valid()) writing_.get();
  blocks_.push_back(LoggedBlock::at(size_, header));
  const std::span<char> pages = buffer_.resize(header.record_size());
  char* end = pages.data();
  for (const std::string_view bytes : {header.bytes(), record.pieces, record.note}) {
    end += bytes.copy(end, bytes.size());
  }
  std::fill(end, pages.data() + pages.size(), '\0');
  if (header.record_size() < kSmallestUncachedRecord) return write_record(pages, header.written);
  writing_ = std::async(std::launch::async, &LogWriter::write_record, this, pages, header.written);
}

void LogWriter::write_record(std::span<const char> record, double now) {
  if (!file_) file_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
  file_->pass_cache_by(std::ssize(record) >= kSmallestUncachedRecord);
  file_->write_at(size_, {record.data(), record.size()});
  size_ += std::ssize(record);
  if (now - synced_ < kSecondsBetweenSyncs) return;
  synced_ = now;
  file_->sync();
}

void LogWriter::close(bool sync) {
  if (writing_.valid()) writing_.get();
  if (!file_) return;
  if (sync) file_->sync();
  file_->close();
}

}  // namespace ranksweep::runner
