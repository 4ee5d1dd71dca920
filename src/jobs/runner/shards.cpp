#include "jobs/runner/shards.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "io/output/rules.hpp"
#include "io/store/bytes.hpp"
#include "io/store/file_copy.hpp"
#include "io/store/shard_names.hpp"
#include "io/store/writer.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

void check_shard_count(std::int64_t shards) {
  if (shards > kMostShards)
    throw text::InputError(fmt::format("--shards: {} will not do; give 1 to {}", shards, kMostShards));
}

// A run that died while it moved its shards has left some of them there.
bool StagedShards::is_in_place(std::size_t shard) const {
  const std::string path = store::shard_path(parts_.output(), shard, plan_.shards.size());
  return file_exists(parts_.staged_notes(digest_, shard)) && !file_exists(parts_.staged_shard(digest_, shard)) &&
         store::is_shard(path, digest_, shard);
}

void StagedShards::check_names(bool force) const {
  for (std::size_t shard = 0; shard < plan_.shards.size(); ++shard)
    output::check_file(store::shard_path(parts_.output(), shard, plan_.shards.size()), force || is_in_place(shard));
}

store::FileLayout StagedShards::layout_of(std::size_t shard) const {
  store::FileLayout layout = plan_.layout;
  for (const auto& own : plan_.shards[shard].attributes)
    std::ranges::replace_if(
        layout.attributes, [&](const auto& attribute) { return attribute.first == own.first; }, own);
  store::mark_as_shard(layout, digest_, shard, plan_.shards.size());
  return layout;
}

bool StagedShards::has(std::size_t shard) const {
  return (file_exists(parts_.staged_shard(digest_, shard)) && file_exists(parts_.staged_notes(digest_, shard))) ||
         is_in_place(shard);
}

void StagedShards::add(std::size_t shard, const std::string& scratch, std::string_view notes) const {
  const std::string notes_scratch = parts_.write_scratch(notes);
  for (const std::string& path : {scratch, notes_scratch}) store::DiskFile(path, O_RDWR).sync();
  output::move_into_place(scratch, parts_.staged_shard(digest_, shard), true);
  output::move_into_place(notes_scratch, parts_.staged_notes(digest_, shard), true);
}

std::int64_t StagedShards::publish(Reducer* reducer, const std::string& scratch, bool force) const {
  store::FileWriter(scratch, store::index_layout(plan_.layout, digest_, parts_.output(), plan_.shards.size())).close();
  std::int64_t bytes = 0;
  for (std::size_t shard = 0; shard < plan_.shards.size(); ++shard) {
    const std::string notes = store::DiskFile(parts_.staged_notes(digest_, shard), O_RDONLY).read_all();
    for (store::Unpacker unread(notes); reducer != nullptr && !unread.done();) reducer->add(unread.next_text());
    const std::string path = store::shard_path(parts_.output(), shard, plan_.shards.size());
    if (const std::string staged = parts_.staged_shard(digest_, shard); file_exists(staged))
      output::move_into_place(staged, path, force);
    bytes += store::DiskFile(path, O_RDONLY).size();
  }
  return bytes;
}

void join_shards(const std::string& sharded, const std::string& output, bool force) {
  catch_stop_signals();
  const store::ResultFile file(sharded);
  if (!file.is_sharded())
    throw text::InputError(fmt::format("{} is one file already; -o joins the shards of a run with --shards", sharded));
  Parts parts(output);
  parts.check_output(force);
  if (parts.exists())
    throw text::InputError(fmt::format("{} holds unfinished work; choose another output", parts.folder()));
  parts.lock();
  try {
    const std::string scratch = parts.new_scratch_path();
    store::copy_tables(file, scratch, throw_if_stop_requested);
    parts.publish(scratch, force);
  } catch (...) {
    parts.remove();
    throw;
  }
  announce(fmt::format("Wrote {} ({})", output, text::human_bytes(store::DiskFile(output, O_RDONLY).size())));
}

}  // namespace ranksweep::runner
