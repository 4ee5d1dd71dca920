#include "io/store/reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/base/enum_names.hpp"
#include "core/search/columns.hpp"
#include "io/store/column_type.hpp"
#include "io/store/damage.hpp"
#include "io/store/shard_names.hpp"
#include "io/store/shard_set.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"

namespace ranksweep::store {
namespace {

constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";

// Nothing when the file cannot be read, and errno then says why.
std::optional<std::string> first_bytes(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return std::nullopt;
  std::string bytes(kSignature.size(), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
  const int failure = std::ferror(file) != 0 ? errno : 0;
  std::fclose(file);
  errno = failure;
  return failure != 0 ? std::nullopt : std::optional(bytes);
}

h5::Handle open_to_read(const std::string& path) {
  text::note_input(path);
  const std::optional<std::string> start = first_bytes(path);
  if (!start) {
    const std::string reason = std::strerror(errno);
    const bool unfinished = first_bytes(path + ".parts/plan").has_value();
    throw text::InputError(fmt::format(
        "{}: cannot read: {}{}", path, reason,
        unfinished ? fmt::format("; its run is unfinished, see 'ranksweep status {}'", text::shell_word(path)) : ""));
  }
  if (start->empty()) throw text::InputError(fmt::format("{}: the file is empty", path));
  if (!kSignature.starts_with(*start)) {
    throw text::InputError(
        fmt::format("{}: not an HDF5 file, or damaged at its start; give a file that 'ranksweep run' or "
                    "'ranksweep trace' wrote",
                    path));
  }
  try {
    const h5::Handle access = h5::file_access();
    return h5::Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  } catch (const h5::Error& error) {
    throw text::InputError(
        fmt::format("{}: the file is truncated or damaged ({}); copy it again, or make it again", path, error.what()));
  }
}

std::string child_of(const std::string& group, const std::string& name) {
  return (group == "/" ? "" : group) + "/" + name;
}

void find_tables(const ResultFile& file, const std::string& group, std::vector<std::string>& found) {
  for (const std::string& name : file.members(group)) {
    const std::string path = child_of(group, name);
    if (path == "/inputs" || path == "/names") continue;
    if (file.has_table(path)) {
      found.push_back(path);
    } else {
      find_tables(file, path, found);
    }
  }
}

}  // namespace

bool looks_like_hdf5(const std::string& path) { return first_bytes(path) == kSignature; }

ResultFile::ResultFile(const std::string& path) : ResultFile(path, Alone{}) {
  if (attribute(kShardCountAttribute) && !attribute(kShardAttribute)) shards_ = std::make_shared<ShardSet>(*this);
}

ResultFile::ResultFile(const std::string& path, Alone /*tag*/)
    : file_(std::make_shared<h5::OpenFile>(h5::OpenFile{path, open_to_read(path)})) {
  reading(path, "its root", [&] {
    for (const std::string& name : h5::attribute_names(file_->handle)) {
      if (auto value = h5::read_attribute(file_->handle, name)) attributes_.emplace_back(name, *std::move(value));
    }
  });
  if (attribute("format") != AttributeValue("ranksweep")) {
    throw text::InputError(
        fmt::format("{}: an HDF5 file, but not one of ranksweep's, or damaged: its 'format' attribute is "
                    "not 'ranksweep'",
                    path));
  }
  const AttributeValue version = attribute("format_version").value_or(0.0);
  if (!std::holds_alternative<std::int64_t>(version) || std::get<std::int64_t>(version) < 1) {
    throw text::InputError(
        fmt::format("{}: the file is damaged: its 'format_version' is not a whole number from 1", path));
  }
  if (std::get<std::int64_t>(version) > kFormatVersion) {
    throw text::InputError(
        fmt::format("{}: the file has format version {}, and this release reads up to {}; use a newer "
                    "ranksweep",
                    path, std::get<std::int64_t>(version), kFormatVersion));
  }
  const AttributeValue kind = attribute("kind").value_or("");
  const auto* kind_name = std::get_if<std::string>(&kind);
  if (kind_name == nullptr || !enum_named<FileKind>(*kind_name)) {
    throw text::InputError(fmt::format("{}: the file is damaged: its 'kind' is neither 'sweep' nor 'trace'", path));
  }
  kind_ = *enum_named<FileKind>(*kind_name);
}

const std::string& ResultFile::path() const { return file_->path; }

std::optional<AttributeValue> ResultFile::attribute(std::string_view name) const {
  for (const auto& [key, value] : attributes_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::vector<std::string> ResultFile::text_names() const { return members("/inputs"); }

std::optional<std::string> ResultFile::text(const std::string& name) const {
  const std::string dataset = "/inputs/" + name;
  return reading(path(), dataset, [&]() -> std::optional<std::string> {
    if (!h5::exists(file_->handle, dataset)) return std::nullopt;
    return text::joined(h5::read_strings(file_->handle, dataset), "\n");
  });
}

std::int64_t ResultFile::result_rows() const { return result_column("point").rows(); }

ColumnReader ResultFile::result_column(const std::string& name) const {
  if (shards_) return {shards_, shards_->open(0).result_column(name).info()};
  return {file_, "/results/" + name};
}

bool ResultFile::has_table(const std::string& path) const {
  if (shards_) {
    const ShardSet::Place place = shards_->place_of(path);
    return !shards_->joint_members(path) && shards_->open(place.shard).has_table(place.path);
  }
  const std::vector<std::string> names = members(path);
  return !names.empty() &&
         reading(file_->path, path, [&] { return !h5::is_group(file_->handle, child_of(path, names.front())); });
}

StoredTable ResultFile::table(const std::string& path) const {
  if (!has_table(path)) throw text::InputError(fmt::format("{}: there is no table {}", file_->path, path));
  if (shards_) {
    const ShardSet::Place place = shards_->place_of(path);
    StoredTable stored = shards_->open(place.shard).table(place.path);
    stored.shards_ = shards_;
    if (path == "/results") {
      stored.rows_ = shards_->first_row(shards_->size());
    } else {
      stored.shard_ = place.shard;
    }
    return stored;
  }
  StoredTable stored(file_, path);
  if (path == "/results" && text("spec")) stored.imply_later_keys();
  return stored;
}

std::vector<std::string> ResultFile::members(const std::string& group) const {
  if (shards_ && group != "/inputs") {
    if (std::optional<std::vector<std::string>> names = shards_->joint_members(group)) return *std::move(names);
    const ShardSet::Place place = shards_->place_of(group);
    return shards_->open(place.shard).members(place.path);
  }
  return reading(path(), group, [&] {
    return h5::is_group(file_->handle, group) ? h5::members(file_->handle, group) : std::vector<std::string>{};
  });
}

std::vector<std::string> ResultFile::tables() const {
  std::vector<std::string> found;
  find_tables(*this, "/", found);
  return found;
}

void ResultFile::verify() const {
  for (const std::string& name : text_names()) text(name);
  for (const std::string& table_path : tables()) {
    const StoredTable stored = table(table_path);
    for (const Column& column : stored.columns()) {
      ColumnReader reader = stored.column(column.name);
      std::vector<double> values;
      for (std::int64_t first = 0; first < reader.rows(); first += reader.chunk_rows()) {
        values.resize(std::min(reader.chunk_rows(), reader.rows() - first));
        reader.read(first, values);
      }
    }
  }
}

StoredTable::StoredTable(std::shared_ptr<h5::OpenFile> file, std::string path)
    : file_(std::move(file)), path_(std::move(path)) {
  reading(file_->path, path_, [&] {
    for (const std::string& name : h5::members(file_->handle, path_)) {
      const h5::Handle dataset(H5Dopen2(file_->handle, child_of(path_, name).c_str(), H5P_DEFAULT));
      const std::int64_t length = h5::length_of(dataset);
      if (!columns_.empty() && length != rows_) {
        throw h5::Error(fmt::format("'{}' has {} rows and '{}' has {}", columns_.front().name, rows_, name, length));
      }
      rows_ = length;
      columns_.push_back(h5::describe_column(file_->handle, dataset, name));
    }
  });
}

void StoredTable::imply_later_keys() {
  for (search::LaterColumn& later : search::later_columns()) {
    if (find(later.column.name) != nullptr) continue;
    columns_.push_back(std::move(later.column));
    implied_.push_back(later.implied);
  }
}

const Column* StoredTable::find(std::string_view name) const {
  for (const Column& column : columns_) {
    if (column.name == name) return &column;
  }
  return nullptr;
}

ColumnReader StoredTable::column(std::string_view name) const {
  if (const Column* found = find(name)) {
    const std::ptrdiff_t implied = (found - columns_.data()) - (std::ssize(columns_) - std::ssize(implied_));
    if (implied >= 0) return {file_, *found, rows_, implied_[implied]};
    if (shards_ && !shard_) return {shards_, *found};
    ColumnReader reader(file_, child_of(path_, std::string(name)));
    if (shard_) reader.add_to_each(shards_->offset_of(*shard_, name));
    return reader;
  }
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  throw text::InputError(
      fmt::format("{}: {} has no column '{}'; {}", file_->path, path_, name, text::suggestion(name, names)));
}

}  // namespace ranksweep::store
