#include "jobs/runner/merge.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/store/bytes.hpp"
#include "io/store/reader.hpp"
#include "io/store/writer.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/contest.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

// Reads the next block from the disk while the caller writes this one.
class ReadAhead {
 public:
  explicit ReadAhead(const BlockIndex& index) : index_(index) {}

  // Blocks must be asked for in order, and a record lasts until the next call.
  std::optional<BlockRecord> read(std::int64_t block, bool has_next) {
    const auto record = next_.valid() ? next_.get() : index_.read(index_.location(block), buffers_[block % 2]);
    if (has_next && index_.location(block + 1).pages * store::kPageBytes >= kSmallestUncachedRecord) {
      next_ = std::async(std::launch::async, &BlockIndex::read, &index_, index_.location(block + 1),
                         std::ref(buffers_[(block + 1) % 2]));
    }
    return record;
  }

 private:
  const BlockIndex& index_;
  std::array<store::PageBuffer, 2> buffers_;
  std::future<std::optional<BlockRecord>> next_;
};

}  // namespace

Merge::Merge(Parts& parts, const SavedPlan& plan, Reducer* reducer, std::vector<std::size_t> own_shards)
    : parts_(parts),
      plan_(plan.job),
      reducer_(reducer),
      index_(parts, plan),
      staged_(parts, plan),
      own_shards_(std::move(own_shards)),
      scratch_(parts.new_scratch_path()) {}

Merge::~Merge() {
  enter(Phase::abandoned);
  if (early_.valid()) early_.wait();
  unlink(scratch_.c_str());
}

void Merge::enter(Phase phase) {
  const std::scoped_lock lock(mutex_);
  phase_ = phase;
  phase_changed_.notify_one();
}

void Merge::start_early() {
  enter(Phase::computing);
  early_ = std::async(std::launch::async, [this] {
    try {
      return copy_blocks();
    } catch (...) {
      unlink(scratch_.c_str());  // On a full disk, the logs need the room more.
      throw;
    }
  });
}

bool Merge::wait_for(std::int64_t block) {
  constexpr double kShortestPause = 0.05;  // seconds
  constexpr double kLongestPause = 5;
  constexpr double kMaxScanShare = 0.02;  // of this thread's time
  while (phase_ != Phase::abandoned && !index_.has(block)) {
    std::unique_lock lock(mutex_);
    phase_changed_.wait_for(lock, std::chrono::duration<double>(std::max(pause_, kShortestPause)),
                            [&] { return phase_ != Phase::computing; });
    const bool is_last_scan = phase_ != Phase::computing;
    lock.unlock();
    const Stopwatch scan;
    index_.update();
    pause_ = std::min(scan.seconds() / kMaxScanShare, kLongestPause);
    if (is_last_scan) break;
  }
  return phase_ != Phase::abandoned && index_.has(block);
}

bool Merge::copy_range(std::int64_t first, std::int64_t end, const store::FileLayout& layout,
                       const std::function<void(std::string_view)>& take_note) {
  store::FileWriter file(scratch_, layout);
  ReadAhead blocks(index_);
  std::optional<Progress> progress;
  auto contest = std::ranges::upper_bound(plan_.contests, first, {}, &Contest::end_block);
  std::vector<ContestEntry> winners;
  for (std::int64_t block = first; block < end; ++block) {
    throw_if_stop_requested();
    if (!wait_for(block)) return false;
    const std::optional<BlockRecord> record = blocks.read(block, block + 1 < end);
    if (!record) return false;
    file.write_packed(record->pieces);
    if (contest == plan_.contests.end() || block < contest->first_block) {
      take_note(record->note);
    } else if (enter_contest(record->note, contest->winners, winners); block + 1 == contest->end_block) {
      for (const ContestEntry& winner : std::exchange(winners, {})) {
        file.write_packed(winner.pieces);
        take_note(winner.note);
      }
      ++contest;
    }
    if (!progress && phase_ == Phase::computed) progress.emplace("Merging", "blocks", block - first, end - first);
    if (progress) progress->advance(1);
  }
  file.close();
  return true;
}

bool Merge::copy_blocks() {
  if (plan_.shards.empty()) {
    return copy_range(0, plan_.blocks, plan_.layout, [&](std::string_view note) {
      if (reducer_ != nullptr) reducer_->add(note);
    });
  }
  return std::ranges::all_of(own_shards_, [&](std::size_t shard) {
    if (staged_.has(shard)) return true;
    std::string notes;
    const auto keep = [&](std::string_view note) { store::pack_text(notes, note); };
    if (!copy_range(plan_.first_block(shard), plan_.shards[shard].end_block, staged_.layout_of(shard), keep))
      return false;
    staged_.add(shard, scratch_, notes);
    return true;
  });
}

void Merge::end_own_shards() {
  enter(Phase::computed);
  early_.valid() ? early_.get() : copy_blocks();
}

bool Merge::finish(bool force) {
  enter(Phase::computed);
  try {
    if (!plan_.shards.empty()) {
      own_shards_.resize(plan_.shards.size());
      std::iota(own_shards_.begin(), own_shards_.end(), 0);
    }
    const bool is_whole = early_.valid() ? early_.get() : copy_blocks();
    if (!is_whole) {
      index_.update();
      index_.invalidate_damaged();
      return false;
    }
    const std::int64_t size =
        plan_.shards.empty() ? store::DiskFile(scratch_, O_RDONLY).size() : staged_.publish(reducer_, scratch_, force);
    parts_.publish(scratch_, force);
    const std::string shards =
        plan_.shards.empty() ? "" : " and its " + text::counted(std::ssize(plan_.shards), "shard");
    announce(fmt::format("Wrote {}{} ({})", parts_.output(), shards, text::human_bytes(size)));
    return true;
  } catch (const text::RunError& error) {
    index_.update();
    throw text::RunError(
        fmt::format("{}\nThe finished blocks are kept, and the merge needs room for about {} more. Repeat "
                    "the command, or use 'ranksweep merge {}'.",
                    error.what(), text::human_bytes(index_.bytes()), text::shell_word(parts_.output())));
  }
}

bool remove_parts_if_published(Parts& parts) {
  if (!parts.is_published()) return false;
  parts.remove();
  announce(fmt::format("{} was already whole; its parts are now removed", parts.output()));
  return true;
}

void merge_parts(const std::string& output, bool force) {
  catch_stop_signals();
  Parts parts(output);
  if (parts.exists()) {
    parts.check_output(true);  // Whether it needs --force is known only under the lock.
    parts.lock();
  }
  if (remove_parts_if_published(parts)) return;
  if (!parts.exists() && store::looks_like_hdf5(output) && store::ResultFile(output).is_sharded())
    throw text::InputError(fmt::format("{} is finished; to join its shards, name the one file with -o", output));
  const SavedPlan plan = parts.required_plan();
  parts.refuse_other_job({.job = plan.job});
  parts.check_output(force);
  StagedShards(parts, plan).check_names(force);
  parts.remove_scratch();

  Merge merge(parts, plan, nullptr);
  if (merge.index().blocks_missing() == 0 && merge.finish(force)) return;
  throw text::RunError(fmt::format(
      "{} cannot be merged, with {} of {} missing or damaged; repeat the 'run' or 'trace' "
      "command, which computes only those",
      output, text::with_commas(BlockIndex(parts, plan).blocks_missing()), text::counted(plan.job.blocks, "block")));
}

}  // namespace ranksweep::runner
