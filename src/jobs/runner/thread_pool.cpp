#include "jobs/runner/thread_pool.hpp"

#include <system_error>

#include "io/store/piece_packer.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

class BlockBuffer final : public BlockOutput {
 public:
  explicit BlockBuffer(const std::vector<store::TableSchema>& schemas) : packer_(schemas) {}

  void write(const store::TablePiece& piece, std::span<const ColumnValues> columns) override {
    packer_.pack_piece(piece, columns, pieces_);
  }
  void count(std::int64_t items) override { items_ += items; }
  void note(std::string_view bytes) override { note_ += bytes; }

  // Appends the block to the log, empties this buffer, and returns the block's number of items.
  std::int64_t move_to(LogWriter& log, std::int64_t block) {
    log.append(block, items_, {.pieces = pieces_, .note = note_});
    pieces_.clear();
    note_.clear();
    return std::exchange(items_, 0);
  }

 private:
  store::PiecePacker packer_;
  std::string pieces_;
  std::string note_;
  std::int64_t items_ = 0;
};

}  // namespace

ThreadPool::ThreadPool(const Job& job, LogWriter& log, int threads)
    : job_(job), log_(log), load_{.idle_threads = threads} {
  try {
    for (int index = 0; index < threads; ++index) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error& error) {
    // Kept as a thread's failure and not thrown, so that this rank still tells rank 0 that it has ended.
    const std::scoped_lock lock(mutex_);
    failure_ = std::make_exception_ptr(std::system_error(error.code(), "cannot start a thread; lower --threads"));
  }
}

ThreadPool::~ThreadPool() { join(); }

std::optional<std::int64_t> ThreadPool::take_block() {
  std::unique_lock lock(mutex_);
  block_queued_.wait(lock, [&] { return ending_ || !queue_.empty(); });
  if (ending_ || failure_) return std::nullopt;
  const std::int64_t block = queue_.front();
  queue_.pop_front();
  --load_.idle_threads;
  return block;
}

void ThreadPool::work() {
  try {
    std::optional<BlockBuffer> buffer;
    std::unique_ptr<Worker> worker;
    while (const std::optional<std::int64_t> block = take_block()) {
      throw_if_stop_requested();
      if (!worker) {
        buffer.emplace(job_.plan().layout.schemas);
        worker = job_.make_worker();
      }
      worker->compute(*block, *buffer);
      const std::int64_t items = buffer->move_to(log_, *block);
      const std::scoped_lock lock(mutex_);
      load_.items_done += items;
      ++load_.blocks_done;
      ++load_.idle_threads;
      has_update_ = true;
      block_ended_.notify_one();
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    has_update_ = true;
    block_ended_.notify_one();
  }
}

void ThreadPool::add(const BlockBatch& batch) {
  const std::scoped_lock lock(mutex_);
  for (std::int64_t block = batch.first; block < batch.first + batch.count; ++block) queue_.push_back(block);
  block_queued_.notify_all();
}

void ThreadPool::clear_queue() {
  const std::scoped_lock lock(mutex_);
  queue_.clear();
}

PoolLoad ThreadPool::load() {
  const std::scoped_lock lock(mutex_);
  load_.queued = std::ssize(queue_);
  load_.halted = failure_ != nullptr || stop_requested();
  return load_;
}

void ThreadPool::wait(std::chrono::microseconds longest) {
  std::unique_lock lock(mutex_);
  block_ended_.wait_for(lock, longest, [&] { return has_update_; });
  has_update_ = false;
}

bool ThreadPool::is_idle() {
  const std::scoped_lock lock(mutex_);
  return queue_.empty() && load_.idle_threads == std::ssize(threads_);
}

void ThreadPool::join() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
    block_queued_.notify_all();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void ThreadPool::finish() {
  join();
  if (failure_) std::rethrow_exception(failure_);
  throw_if_stop_requested();
}

}  // namespace ranksweep::runner
