#include "io/store/shard_names.hpp"

#include <fmt/core.h>

#include "io/store/h5.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::store {

std::string shard_path(const std::string& output, std::size_t shard, std::size_t shards) {
  if (output.find('\n', output.rfind('/') + 1) != std::string::npos)
    throw text::InputError(fmt::format("'{}' cannot have shards; give a name of one line", text::printable(output)));
  const std::string_view stem = std::string_view(output).substr(0, output.size() - (output.ends_with(".h5") ? 3 : 0));
  return fmt::format("{}.shard-{:0{}}.h5", stem, shard, std::to_string(shards - 1).size());
}

void mark_as_shard(FileLayout& layout, std::int64_t job, std::size_t shard, std::size_t shards) {
  layout.attributes.emplace_back(kShardAttribute, static_cast<std::int64_t>(shard));
  layout.attributes.emplace_back(kShardCountAttribute, static_cast<std::int64_t>(shards));
  layout.attributes.emplace_back(kJobAttribute, job);
}

FileLayout index_layout(FileLayout layout, std::int64_t job, const std::string& output, std::size_t shards) {
  std::vector<std::string> names(shards);
  for (std::size_t shard = 0; shard < shards; ++shard)
    names[shard] = shard_path(output.substr(output.rfind('/') + 1), shard, shards);
  layout.schemas.clear();
  layout.attributes.emplace_back(kShardCountAttribute, static_cast<std::int64_t>(shards));
  layout.attributes.emplace_back(kJobAttribute, job);
  layout.texts.emplace_back(kShardNamesText, text::joined(names, "\n"));
  return layout;
}

// Not through ResultFile, which would make the file an input of the command.
bool is_shard(const std::string& path, std::int64_t job, std::size_t shard) {
  try {
    const h5::Handle access = h5::file_access();
    const h5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
    return h5::read_attribute(file, std::string(kJobAttribute)) == AttributeValue(job) &&
           h5::read_attribute(file, std::string(kShardAttribute)) == AttributeValue(static_cast<std::int64_t>(shard));
  } catch (const h5::Error&) {
    return false;
  }
}

}  // namespace ranksweep::store
