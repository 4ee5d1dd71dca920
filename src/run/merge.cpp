#include "run/merge.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>

#include "run/progress.hpp"
#include "run/signals.hpp"
#include "store/writer.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

// False at the first damaged block.
bool write_blocks(const std::string& path, const JobPlan& plan, BlockIndex& index, Reducer* reducer) {
  FileWriter file(path, plan.layout);
  Progress progress("Merging", "blocks", 0, plan.blocks);
  for (std::int64_t block = 0; block < plan.blocks; ++block) {
    throw_if_stop_requested();
    const std::optional<BlockRecord> record = index.read(block);
    if (!record) return false;
    file.write_packed(record->pieces);
    if (reducer != nullptr && !record->note.empty()) reducer->add(record->note);
    progress.advance(1);
  }
  file.close();
  return true;
}

}  // namespace

void require_free_space(const std::string& output, double bytes, const std::string& need) {
  struct statvfs disk{};
  // Some file systems give no size.
  if (statvfs(folder_of(output).c_str(), &disk) != 0 || disk.f_blocks == 0) return;
  const double free_bytes = static_cast<double>(disk.f_bavail) * disk.f_frsize;
  if (free_bytes >= bytes) return;
  throw RunError(fmt::format("{}: not enough disk space: {} is free, and {}", output, human_bytes(free_bytes), need));
}

std::int64_t merge_blocks(Parts& parts, const JobPlan& plan, BlockIndex& index, Reducer* reducer, bool force) {
  const Stopwatch stopwatch;
  parts.remove_scratch();
  const std::string scratch = parts.new_scratch_path();
  try {
    if (!write_blocks(scratch, plan, index, reducer)) {
      parts.remove_scratch();
      return std::max<std::int64_t>(index.strike_damaged(), 1);
    }
    const std::int64_t size = DiskFile(scratch, O_RDONLY).size();
    parts.publish(scratch, force);
    announce(fmt::format("Wrote {} ({}; the merge took {})", parts.output(), human_bytes(size),
                         human_seconds(stopwatch.seconds())));
    return 0;
  } catch (const RunError& error) {
    parts.remove_scratch();
    throw RunError(
        fmt::format("{}\nEvery block is saved, and the merge needs room for about {} more. Repeat the "
                    "command, or use 'ranksweep merge {}'.",
                    error.what(), human_bytes(index.bytes()), shell_word(parts.output())));
  } catch (...) {
    parts.remove_scratch();
    throw;
  }
}

bool tidy_after_published(Parts& parts) {
  if (!parts.is_published()) return false;
  parts.remove();
  announce(fmt::format("{} was already whole; its parts are now removed", parts.output()));
  return true;
}

void merge_parts(const std::string& output, bool force) {
  catch_stop_signals();
  Parts parts(output);
  if (parts.exists()) parts.lock();
  if (tidy_after_published(parts)) return;
  const SavedPlan plan = parts.required_plan();
  parts.refuse_other_job({plan.job});
  parts.refuse_existing_output(force);

  BlockIndex index(parts, plan);
  constexpr std::string_view kRemedy = "repeat the 'run' or 'trace' command, which computes only those";
  if (const std::int64_t missing = plan.job.blocks - index.blocks_done(); missing > 0) {
    throw RunError(fmt::format("{} cannot be merged yet, with {} of {} missing; {}", output, with_commas(missing),
                               counted(plan.job.blocks, "block"), kRemedy));
  }
  const std::int64_t damaged = merge_blocks(parts, plan.job, index, nullptr, force);
  if (damaged > 0) {
    throw RunError(fmt::format("{} cannot be merged, with {} damaged; {}", output, counted(damaged, "block"), kRemedy));
  }
}

}  // namespace ranksweep
