#include "io/store/file_copy.hpp"

#include <algorithm>
#include <cstring>

#include "io/store/shard_names.hpp"
#include "io/store/writer.hpp"

namespace ranksweep::store {
namespace {

// The rows of every column are in memory at once.
constexpr std::int64_t kCopiedChunkRows = 16384;

std::string schema_name_of(const std::string& table) { return table.substr(table.rfind('/') + 1); }

FileLayout layout_of(const ResultFile& file, const std::vector<std::string>& tables) {
  FileLayout layout{file.kind()};
  for (const auto& attribute : file.attributes()) {
    const std::string& name = attribute.first;
    const bool is_the_writers = name.starts_with("format") || name.starts_with("program_") || name == "kind";
    if (!is_the_writers && name != kShardCountAttribute && name != kJobAttribute)
      layout.attributes.push_back(attribute);
  }
  for (const std::string& name : file.text_names()) {
    if (name != kShardNamesText) layout.texts.emplace_back(name, file.text(name).value_or(""));
  }
  for (const std::string& table : tables) {
    if (std::ranges::count(layout.schemas, schema_name_of(table), &TableSchema::name) > 0) continue;
    layout.schemas.push_back({schema_name_of(table), file.table(table).columns(),
                              table == "/results" ? kCopiedChunkRows : kDefaultChunkRows});
  }
  return layout;
}

// In the column's own type.
void read_packed(ColumnReader& reader, std::int64_t first, std::int64_t rows, std::vector<char>& bytes) {
  visit_column_type(reader.info().type, [&]<typename Stored>(Stored /*tag*/) {
    std::vector<std::conditional_t<std::is_floating_point_v<Stored>, double, std::int64_t>> wide(rows);
    reader.read(first, wide);
    bytes.resize(rows * sizeof(Stored));
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto value = static_cast<Stored>(wide[row]);
      std::memcpy(&bytes[row * sizeof value], &value, sizeof value);
    }
  });
}

}  // namespace

void copy_tables(const ResultFile& file, const std::string& path, const std::function<void()>& now_and_then) {
  const std::vector<std::string> tables = file.tables();
  const FileLayout layout = layout_of(file, tables);
  FileWriter writer(path, layout);
  for (const std::string& name : tables) {
    const StoredTable table = file.table(name);
    const auto schema = std::ranges::find(layout.schemas, schema_name_of(name), &TableSchema::name);
    std::vector<ColumnReader> readers;
    readers.reserve(schema->columns.size());
    for (const Column& column : schema->columns) readers.push_back(table.column(column.name));
    std::vector<std::vector<char>> bytes(readers.size());
    std::vector<ColumnValues> values(readers.size());
    for (std::int64_t first = 0; first == 0 || first < table.rows(); first += schema->chunk_rows) {
      now_and_then();
      const std::int64_t rows = std::min(schema->chunk_rows, table.rows() - first);
      for (std::size_t column = 0; column < readers.size(); ++column) {
        read_packed(readers[column], first, rows, bytes[column]);
        values[column] = {bytes[column].data()};
      }
      writer.write({name, static_cast<std::size_t>(schema - layout.schemas.begin()), table.rows(), first, rows},
                   values);
    }
  }
  writer.close();
}

}  // namespace ranksweep::store
