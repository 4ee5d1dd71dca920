#include "io/store/shard_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "io/store/shard_names.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::store {

ShardSet::ShardSet(const ResultFile& index)
    : index_path_(index.path()),
      has_traces_(index.kind() == FileKind::trace),
      job_(index.attribute(kJobAttribute).value_or("")) {
  const AttributeValue jobs = index.attribute("jobs").value_or("");
  if (const auto* count = std::get_if<std::int64_t>(&jobs)) jobs_ = std::max<std::int64_t>(*count, 0);
  // The shards lie beside the file itself, and not beside a link to it.
  const std::filesystem::path folder =
      (std::filesystem::is_symlink(index_path_) ? std::filesystem::canonical(index_path_)
                                                : std::filesystem::path(index_path_))
          .parent_path();
  for (const std::string& name : text::split(index.text(std::string(kShardNamesText)).value_or(""), '\n'))
    paths_.push_back(folder / name);
  if (index.attribute(kShardCountAttribute) != AttributeValue(static_cast<std::int64_t>(size())))
    throw text::InputError(fmt::format("{}: the file is damaged: it does not name all of its shards", index_path_));
  for (std::size_t shard = 0; shard < size(); ++shard)
    first_rows_.push_back(first_rows_.back() + open(shard).result_rows());
}

std::size_t ShardSet::shard_of_row(std::int64_t row) const {
  return std::min<std::size_t>(std::ranges::upper_bound(first_rows_, row) - first_rows_.begin(), size()) - 1;
}

const ResultFile& ShardSet::open(std::size_t shard) const {
  if (open_ && opened_ == shard) return *open_;
  open_.reset();
  std::unique_ptr<ResultFile> file;
  try {
    file = std::make_unique<ResultFile>(paths_[shard], ResultFile::Alone{});
  } catch (const text::InputError& error) {
    throw text::InputError(
        fmt::format("{} needs all {} of its shards beside it: {}", index_path_, size(), error.what()));
  }
  if (file->attribute(kJobAttribute) != job_ ||
      file->attribute(kShardAttribute) != AttributeValue(static_cast<std::int64_t>(shard))) {
    throw text::InputError(
        fmt::format("{} is not shard {} of the job that wrote {}; put that shard back, or run the job again",
                    paths_[shard], shard, index_path_));
  }
  opened_ = shard;
  return *(open_ = std::move(file));
}

ShardSet::Place ShardSet::place_of(const std::string& path) const {
  for (const auto& [group, traces] :
       {std::pair<std::string_view, std::int64_t>("/traces/", 1), {"/scenarios/", jobs_}}) {
    std::int64_t number = -1;
    if (!path.starts_with(group) || traces == 0) continue;
    const char* const rest = std::from_chars(path.data() + group.size(), path.data() + path.size(), number).ptr;
    if (number < 0 || number >= first_rows_.back()) continue;
    const std::size_t shard = shard_of_row(number * traces);
    return {shard, fmt::format("{}{}{}", group, number - first_row(shard) / traces, rest)};
  }
  return {0, path};
}

std::optional<std::vector<std::string>> ShardSet::joint_members(const std::string& group) const {
  std::vector<std::string> names;
  if (group == "/") {
    names = {"inputs", "results"};
    if (has_traces_) names.emplace_back("traces");
    if (jobs_ > 0) names.emplace_back("scenarios");
    return names;
  }
  if (!(group == "/traces" && has_traces_) && !(group == "/scenarios" && jobs_ > 0)) return std::nullopt;
  const std::int64_t count = first_rows_.back() / (group == "/traces" ? 1 : jobs_);
  for (std::int64_t number = 0; number < count; ++number) names.push_back(std::to_string(number));
  return names;
}

std::int64_t ShardSet::offset_of(std::size_t shard, std::string_view column) const {
  if (column == "trace" && has_traces_) return first_row(shard);
  return column == "scenario" && jobs_ > 0 ? first_row(shard) / jobs_ : 0;
}

}  // namespace ranksweep::store
