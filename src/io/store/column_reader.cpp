#include <algorithm>
#include <cstring>

#include "io/store/chunk_decoder.hpp"
#include "io/store/column_type.hpp"
#include "io/store/damage.hpp"
#include "io/store/shard_set.hpp"

namespace ranksweep::store {
namespace {

template <typename Stored, typename Wanted>
void widen(const char* bytes, std::span<Wanted> values) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    Stored value;
    std::memcpy(&value, bytes + index * sizeof value, sizeof value);
    values[index] = static_cast<Wanted>(value);  // NOLINT(bugprone-signed-char-misuse): int8_t holds a number here.
  }
}

template <typename Wanted>
void convert(ColumnType type, const char* bytes, std::span<Wanted> values) {
  constexpr std::array kByType{widen<std::int8_t, Wanted>,   widen<std::int8_t, Wanted>,   widen<std::uint8_t, Wanted>,
                               widen<std::int16_t, Wanted>,  widen<std::uint16_t, Wanted>, widen<std::int32_t, Wanted>,
                               widen<std::uint32_t, Wanted>, widen<std::int64_t, Wanted>,  widen<std::uint64_t, Wanted>,
                               widen<float, Wanted>,         widen<double, Wanted>};
  kByType.at(static_cast<std::size_t>(type))(bytes, values);
}

bool has_shuffle_then_deflate(hid_t creation) {
  const auto filter = [&](unsigned index) {
    return H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  };
  return H5Pget_nfilters(creation) == 2 && filter(0) == H5Z_FILTER_SHUFFLE && filter(1) == H5Z_FILTER_DEFLATE;
}

}  // namespace

struct ColumnReader::State {
  std::shared_ptr<h5::OpenFile> file;
  std::string path;
  h5::Handle dataset;
  h5::Handle memory_type;
  Column info;
  std::int64_t rows = 0;
  std::int64_t chunk_rows = kDefaultChunkRows;
  bool chunked = false;
  bool direct = false;            // the chunks are as this program writes them, and ISA-L can inflate them
  std::optional<double> implied;  // every row's value, when there is no dataset
  std::int64_t loaded = -1;
  std::vector<char> values;
  std::int64_t added = 0;  // to each value
  // In place of a dataset: all the shards, and the reader of one.
  std::shared_ptr<const ShardSet> shards;
  std::unique_ptr<ColumnReader> in_shard;
  std::size_t shard = 0;

  void open() {
    dataset = h5::Handle(H5Dopen2(file->handle, path.c_str(), H5P_DEFAULT));
    info = h5::describe_column(file->handle, dataset, path.substr(path.rfind('/') + 1));
    rows = h5::length_of(dataset);
    const h5::Handle type(H5Dget_type(dataset));
    memory_type = h5::Handle(H5Tget_native_type(type, H5T_DIR_ASCEND));
    const h5::Handle creation(H5Dget_create_plist(dataset));
    chunked = H5Pget_layout(creation) == H5D_CHUNKED;
    if (chunked) {
      hsize_t size = 0;
      h5::check(H5Pget_chunk(creation, 1, &size));
      chunk_rows = static_cast<std::int64_t>(size);
      direct = has_shuffle_then_deflate(creation) && H5Tequal(type, memory_type) > 0;
      h5::cache_indexes(file->handle, file.use_count());  // Each open column holds the file.
    } else if (rows > 0 && H5Dget_storage_size(dataset) == 0) {
      throw h5::Error("its rows were never written");
    }
  }

  bool load_directly(hsize_t first, hsize_t stored_bytes) {
    thread_local std::vector<char> stored;
    stored.resize(stored_bytes);
    std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = stored.size();
    h5::check(H5Dread_chunk2(dataset, H5P_DEFAULT, &first, &skipped_filters, stored.data(), &room));
#else
    h5::check(H5Dread_chunk(dataset, H5P_DEFAULT, &first, &skipped_filters, stored.data()));
#endif
    if ((skipped_filters & ~kShuffleSkipped) != 0) return false;
    const Chunk chunk{{stored.data(), stored.size()}, skipped_filters == 0};
    if (!decode_chunk(chunk, width_of(info.type), values)) {
      throw h5::Error(fmt::format("the chunk from row {} fails its checksum", first));
    }
    return true;
  }

  void load(std::int64_t chunk) {
    if (chunk == loaded) return;
    loaded = -1;
    const hsize_t first = chunk * chunk_rows;
    values.resize(chunk_rows * width_of(info.type));
    hsize_t stored_bytes = 0;
    // HDF5 would read a chunk that was never written as zeros.
    if (chunked) h5::check(H5Dget_chunk_storage_size(dataset, &first, &stored_bytes));
    if (chunked && stored_bytes == 0) throw h5::Error(fmt::format("the chunk from row {} is missing", first));
    if (!direct || !load_directly(first, stored_bytes)) {
      const hsize_t count = std::min<hsize_t>(chunk_rows, rows - first);
      const h5::Handle space(H5Dget_space(dataset));
      h5::check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
      h5::check(H5Dread(dataset, memory_type, h5::vector_space(count), space, H5P_DEFAULT, values.data()));
    }
    loaded = chunk;
  }

  template <typename Wanted>
  void check_categories(std::span<Wanted> wanted) const {
    const auto count = static_cast<Wanted>(info.categories.size());
    int outside = 0;
    for (const Wanted value : wanted) outside |= static_cast<int>(value < 0) | static_cast<int>(value >= count);
    if (outside != 0) throw h5::Error("a category has no name");
  }

  template <typename Wanted>
  void read_shards(std::int64_t first, std::span<Wanted> wanted) {
    while (!wanted.empty()) {
      const std::size_t next = shards->shard_of_row(first);
      if (!in_shard || next != shard) {
        in_shard = std::make_unique<ColumnReader>(shards->open(next).result_column(info.name));
        in_shard->add_to_each(shards->offset_of(next, info.name));
        shard = next;
      }
      const bool is_last = shard + 1 == shards->size();
      const std::int64_t count =
          is_last ? std::ssize(wanted) : std::min(std::ssize(wanted), shards->first_row(shard + 1) - first);
      in_shard->read(first - shards->first_row(shard), wanted.first(count));
      wanted = wanted.subspan(count);
      first += count;
    }
  }

  template <typename Wanted>
  void read(std::int64_t first, std::span<Wanted> wanted) {
    if (shards) return read_shards(first, wanted);
    reading(file->path, path, [&] {
      const std::int64_t end = first + std::ssize(wanted);
      if (first < 0 || end > rows) throw h5::Error(fmt::format("rows {} to {} of {} are wanted", first, end, rows));
      if (implied) return std::fill(wanted.begin(), wanted.end(), static_cast<Wanted>(*implied));
      for (std::int64_t row = first; row < end;) {
        const std::int64_t offset = row % chunk_rows;
        const std::int64_t count = std::min(chunk_rows - offset, end - row);
        load(row / chunk_rows);
        convert(info.type, &values[offset * width_of(info.type)], wanted.subspan(row - first, count));
        row += count;
      }
      if (!info.categories.empty()) check_categories(wanted);
      if (added == 0) return;
      for (Wanted& value : wanted) value += static_cast<Wanted>(added);
    });
  }
};

ColumnReader::ColumnReader(std::shared_ptr<h5::OpenFile> file, const std::string& path)
    : state_(new State{.file = std::move(file), .path = path}) {
  reading(state_->file->path, path, [&] { state_->open(); });
}

ColumnReader::ColumnReader(std::shared_ptr<h5::OpenFile> file, Column info, std::int64_t rows, double value)
    : state_(new State{
          .file = std::move(file), .path = info.name, .info = std::move(info), .rows = rows, .implied = value}) {}

ColumnReader::ColumnReader(std::shared_ptr<const ShardSet> shards, Column info)
    : state_(new State{.path = info.name,
                       .info = std::move(info),
                       .rows = shards->first_row(shards->size()),
                       .shards = std::move(shards)}) {}

void ColumnReader::add_to_each(std::int64_t offset) { state_->added = offset; }

ColumnReader::ColumnReader(ColumnReader&&) noexcept = default;
ColumnReader& ColumnReader::operator=(ColumnReader&&) noexcept = default;
ColumnReader::~ColumnReader() = default;

const Column& ColumnReader::info() const { return state_->info; }
std::int64_t ColumnReader::rows() const { return state_->rows; }
std::int64_t ColumnReader::chunk_rows() const { return state_->chunk_rows; }

void ColumnReader::read(std::int64_t first, std::span<double> values) { state_->read(first, values); }

void ColumnReader::read(std::int64_t first, std::span<std::int64_t> values) {
  if (is_real(info().type) && !state_->shards) {
    throw text::InputError(
        fmt::format("{}: {} holds fractions where whole numbers belong", state_->file->path, state_->path));
  }
  state_->read(first, values);
}

std::vector<double> ColumnReader::all_reals() {
  std::vector<double> values(rows());
  read(0, values);
  return values;
}

std::vector<std::int64_t> ColumnReader::all_integers() {
  std::vector<std::int64_t> values(rows());
  read(0, values);
  return values;
}

}  // namespace ranksweep::store
