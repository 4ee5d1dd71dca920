#include "jobs/runner/runner.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/output/rules.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/coordinator.hpp"
#include "jobs/runner/merge.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

constexpr std::int64_t kMaxThreads = 4096;
constexpr int kMaxMergeTries = 4;

// --task I/N: the share of the blocks that one task of an array computes.
struct TaskShare {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

TaskShare parse_task(const std::string& text) {
  if (text.empty()) return {};
  const auto number = [](std::string_view word) -> std::int64_t {
    int value = -1;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    return error == std::errc() && end == word.data() + word.size() ? value : -1;
  };
  const std::vector<std::string> words = text::split(text, '/');
  const TaskShare share{.index = number(text::trimmed(words.front())),
                        .count = words.size() == 2 ? number(text::trimmed(words.back())) : -1};
  if (share.index < 0 || share.index >= share.count) {
    throw text::InputError(fmt::format("--task: '{}' will not do; give I/N with I from 0 to N - 1, such as 0/4", text));
  }
  return share;
}

// The logs and the merged file exist side by side in the end. An estimate can be off, so only half is demanded.
void require_room(const Job& job, const std::string& output, double bytes_saved) {
  struct statvfs disk{};
  // Some file systems give no size.
  if (statvfs(output::folder_of(output).c_str(), &disk) != 0 || disk.f_blocks == 0) return;
  const double free_bytes = static_cast<double>(disk.f_bavail) * disk.f_frsize;
  const double size = job.estimate_bytes();
  if (free_bytes >= size - bytes_saved) return;
  throw text::RunError(
      fmt::format("{}: not enough disk space: {} is free, but the file will be about {}, and needs twice "
                  "that until it is merged. Narrow the spec, or choose another disk.",
                  output, text::human_bytes(free_bytes), text::human_bytes(size)));
}

void require_agreement(const World& world, std::uint32_t digest) {
  const std::int64_t root_digest = world.broadcast(digest);
  world.run_on_all_ranks([&] {
    if (root_digest == digest) return;
    throw text::InputError("its spec, profile or program differs from rank 0's; every node must see the same files");
  });
}

class LoneMaker final : public SharedMaker {
 public:
  explicit LoneMaker(const JobMaker& make_job) : make_job_(make_job) {}

  std::uint32_t load() override { return 0; }
  std::string survey(const Seat& /*seat*/) override { return ""; }
  std::unique_ptr<Job> make(const std::vector<std::string>& /*shares*/) override { return make_job_(); }

 private:
  const JobMaker& make_job_;
};

// One try at a job, as each rank sees it. Only rank 0 locks the parts and makes the output.
class Attempt {
 public:
  Attempt(const RunOptions& options, const World& world, std::unique_ptr<Job> job)
      : options_(options),
        world_(world),
        job_(std::move(job)),
        plan_{.job = job_->plan()},
        digest_(plan_.digest()),
        share_(parse_task(options.task)),
        threads_(thread_count(options.threads)),
        parts_(options.output),
        queue_(world.size()) {}

  void run() {
    require_agreement(world_, digest_);
    bool has_work = true;
    world_.run_on_all_ranks([&] { has_work = !world_.is_root() || prepare(); });
    if (world_.broadcast(has_work ? 1 : 0) == 0) return;
    world_.run_on_all_ranks([&] {
      start_merge();
      compute(&world_);
    });
    if (!plan_.job.shards.empty()) {
      if (merges_shards() && !world_.is_on_one_node()) tell_shards_mergers();
      world_.run_on_all_ranks([&] {
        if (merge_) merge_->end_own_shards();
      });
    }
    world_.run_on_all_ranks([&] {
      if (world_.is_root()) merge_and_summarise();
    });
  }

 private:
  bool merges() const { return options_.task.empty() && !options_.no_merge; }

  // Locks the parts and queues the missing blocks. False when an earlier run has already made the output.
  bool prepare() {
    // Beside parts, an existing output may be this job's own, which only the lock's holder can tell.
    parts_.check_output(options_.force || parts_.exists());
    const std::optional<std::int64_t> task = options_.task.empty() ? std::nullopt : std::optional(share_.index);
    parts_.lock(task);
    if (parts_.is_published()) {
      const std::optional<SavedPlan> finished = parts_.saved_plan();
      remove_parts_if_published(parts_);
      if (finished && finished->digest() == digest_) return false;
      parts_.lock(task);
    }
    try {
      parts_.check_output(options_.force);
      parts_.refuse_other_job(plan_);
      StagedShards(parts_, plan_).check_names(options_.force);
      if (!task) parts_.remove_scratch();
      const BlockIndex index(parts_, plan_);
      require_room(*job_, options_.output, index.bytes());
      parts_.save_plan(plan_);
      queue_missing_blocks(index);
    } catch (...) {
      if (!task && parts_.logs().empty() && !parts_.saved_plan()) parts_.remove();
      throw;
    }
    announce(opening_line());
    return true;
  }

  // An array's tasks take whole shards, if there are enough.
  bool takes_whole_shards() const { return std::ssize(plan_.job.shards) >= share_.count; }
  std::int64_t first_shard(std::int64_t task) const {
    return share_start(std::ssize(plan_.job.shards), task, share_.count);
  }
  std::int64_t first_block(std::int64_t task) const {
    return takes_whole_shards() ? plan_.job.first_block(first_shard(task)) : plan_.job.blocks * task / share_.count;
  }

  bool merges_shards() const { return takes_whole_shards() && !options_.no_merge; }

  // The ranks take the shards in turn.
  void start_merge() {
    std::vector<std::size_t> shards;
    if (merges_shards()) {
      for (std::int64_t shard = first_shard(share_.index) + world_.rank(); shard < first_shard(share_.index + 1);
           shard += world_.size())
        shards.push_back(shard);
    }
    const bool makes_output = world_.is_root() && merges();
    if (shards.empty() && !makes_output) return;
    merge_.emplace(parts_, plan_, makes_output ? job_->start_reducer() : nullptr, std::move(shards));
    if (world_.is_on_one_node()) merge_->start_early();
  }

  // Tells each rank where its shards' blocks are, so that none has to scan the logs of all the others.
  void tell_shards_mergers() {
    const std::vector<Shard>& shards = plan_.job.shards;
    std::vector<std::string> outgoing(world_.size());
    for (const LoggedBlock& logged : log_->blocks()) {
      const auto shard = std::ranges::upper_bound(shards, logged.block, {}, &Shard::end_block) - shards.begin();
      std::string& bytes = outgoing[(shard - first_shard(share_.index)) % world_.size()];
      if (bytes.empty()) store::pack_text(bytes, log_->path());
      store::pack(bytes, logged);
    }
    for (const std::string& bytes : world_.exchange(outgoing)) {
      if (bytes.empty() || !merge_) continue;
      store::Unpacker unread(bytes);
      for (const std::string log(unread.next_text()); !unread.done();) merge_->learn(log, unread.next<LoggedBlock>());
    }
  }

  void queue_missing_blocks(const BlockIndex& index) {
    const std::int64_t first = first_block(share_.index);
    const std::int64_t end = first_block(share_.index + 1);
    for (std::int64_t block = first; block < end; ++block) {
      if (!index.has(block)) queue_.add(block);
    }
    own_blocks_ = end - first;
    items_done_ = index.items_done();
  }

  std::string opening_line() const {
    const JobPlan& job = plan_.job;
    const std::int64_t done = own_blocks_ - queue_.waiting();
    std::string line = done > 0 ? "Resuming " : "Computing ";
    if (job.items > 0) line += fmt::format("{} {} in ", text::with_commas(job.items), job.item_name);
    line += text::counted(job.blocks, "block");
    if (!options_.task.empty()) {
      line += fmt::format(", of which task {} has {},", options_.task, text::with_commas(own_blocks_));
    }
    line += fmt::format(" on {} of {}", text::counted(world_.size(), "rank"), text::counted(threads_, "thread"));
    if (done > 0)
      line += fmt::format(": {} done, {} to go", text::with_commas(done), text::with_commas(queue_.waiting()));
    return line;
  }

  void coordinate(LogWriter& log, const World* other_ranks) {
    const JobPlan& job = plan_.job;
    if (job.items == 0) {
      Progress progress("Computing", "blocks", own_blocks_ - queue_.waiting(), own_blocks_);
      return run_coordinator(*job_, log, threads_, queue_, progress, other_ranks);
    }
    // A task's share of the items is known only roughly.
    const std::int64_t total = job.items / share_.count;
    const double share_done = 1 - static_cast<double>(queue_.waiting()) / std::max<std::int64_t>(own_blocks_, 1);
    const std::int64_t done = share_.count == 1 ? items_done_ : static_cast<std::int64_t>(share_done * total);
    Progress progress("Computing", job.item_name, done, total);
    run_coordinator(*job_, log, threads_, queue_, progress, other_ranks);
  }

  void compute(const World* other_ranks) {
    LogWriter& log = log_.emplace(parts_, digest_);
    try {
      if (world_.is_root()) coordinate(log, other_ranks);
      const bool halted = world_.is_root() ? queue_.is_halted() : run_worker_rank(*job_, log, threads_, world_);
      log.close(halted || !merges());
    } catch (const text::Stopped&) {
      log.close(true);
      throw;
    } catch (const text::RunError& error) {
      throw text::RunError(
          fmt::format("{}\nThe finished blocks are kept, and the same command resumes.", error.what()));
    }
  }

  void merge_and_summarise() {
    if (!merges()) {
      return announce(fmt::format("The blocks are in {}; 'ranksweep merge {}' makes the file once all are there",
                                  parts_.folder(), text::shell_word(options_.output)));
    }
    for (int tries = 0; tries < kMaxMergeTries; ++tries) {
      if (!merge_) merge_.emplace(parts_, plan_, job_->start_reducer());
      if (merge_->finish(options_.force)) return format::print(job_->summarise(options_.output, options_.format));
      merge_.reset();
      // Damage is rare and small, so rank 0 mends it alone.
      queue_ = WorkQueue(1);
      queue_missing_blocks(BlockIndex(parts_, plan_));
      if (queue_.waiting() == 0) continue;
      text::warn(fmt::format("{} holds damaged parts; computing {} again", parts_.folder(),
                             text::counted(queue_.waiting(), "block")));
      compute(nullptr);
    }
    throw text::RunError(fmt::format("{} keeps losing blocks; check its disk", parts_.folder()));
  }

  const RunOptions& options_;
  const World& world_;
  std::unique_ptr<Job> job_;
  SavedPlan plan_;
  std::uint32_t digest_;
  TaskShare share_;
  int threads_;
  Parts parts_;
  WorkQueue queue_;
  std::optional<LogWriter> log_;
  // The merge overlaps the computing only on one node: across nodes, reading logs that grow would slow their writers.
  std::optional<Merge> merge_;
  std::int64_t own_blocks_ = 0;  // in this task's share, done or not
  std::int64_t items_done_ = 0;
};

}  // namespace

int thread_count(std::int64_t threads) {
  if (threads > kMaxThreads)
    throw text::InputError(fmt::format("--threads: {} will not do; give 1 to {}", threads, kMaxThreads));
  return threads > 0 ? static_cast<int>(threads) : default_thread_count();
}

void check_can_run(const Job& job, const std::string& output, bool force) {
  const Parts parts(output);
  const SavedPlan plan{.job = job.plan()};
  parts.check_output(force);
  parts.refuse_other_job(plan);
  StagedShards(parts, plan).check_names(force);
  require_room(job, output, BlockIndex(parts, plan).bytes());
}

void run_job(const RunOptions& options, const JobMaker& make_job) {
  LoneMaker maker(make_job);
  run_job(options, maker);
}

void run_job(const RunOptions& options, SharedMaker& maker) {
  if (!options.dry_run) catch_stop_signals();
  const World world;
  if (!world.is_root()) {
    text::silence_warnings();
    silence_progress();
  }
  Seat seat{.rank = world.rank(), .ranks = world.size()};
  std::uint32_t digest = 0;
  world.run_on_all_ranks([&] {
    if (options.output.empty() && !options.dry_run)
      throw text::InputError("name the file to write, as in -o results.h5, or pass --dry-run");
    // A dry run takes any --threads.
    seat.threads = thread_count(options.dry_run ? std::min(options.threads, kMaxThreads) : options.threads);
    digest = store::checksum(model_digest(), maker.load());
  });
  require_agreement(world, digest);
  std::string share;
  world.run_on_all_ranks([&] { share = maker.survey(seat); });
  std::vector<std::string> shares = world.gather(std::exchange(share, {}));
  std::optional<Attempt> attempt;
  world.run_on_all_ranks([&] {
    if (!options.dry_run) attempt.emplace(options, world, maker.make(shares));
    if (options.dry_run && world.is_root()) format::print(maker.make(shares)->describe(options.format));
  });
  shares.clear();
  if (attempt) attempt->run();
}

}  // namespace ranksweep::runner
