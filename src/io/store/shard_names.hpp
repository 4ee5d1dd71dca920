// How a sharded file and its shards name and know each other. See docs/files.md.
#pragma once

#include "io/store/schema.hpp"

namespace ranksweep::store {

inline constexpr std::string_view kShardAttribute = "shard";
inline constexpr std::string_view kShardCountAttribute = "shards";
inline constexpr std::string_view kJobAttribute = "job_digest";
inline constexpr std::string_view kShardNamesText = "shards";

// "out.shard-03.h5" for "out.h5".
std::string shard_path(const std::string& output, std::size_t shard, std::size_t shards);

void mark_as_shard(FileLayout& layout, std::int64_t job, std::size_t shard, std::size_t shards);
// Of the file at `output`, which has no tables.
FileLayout index_layout(FileLayout layout, std::int64_t job, const std::string& output, std::size_t shards);

// False for anything else, also for what cannot be read.
bool is_shard(const std::string& path, std::int64_t job, std::size_t shard);

}  // namespace ranksweep::store
