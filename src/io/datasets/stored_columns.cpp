#include "io/datasets/stored_columns.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/datasets/source.hpp"
#include "io/text/host.hpp"

namespace ranksweep::datasets {
namespace {

std::vector<tables::Field> fields_of_table(const store::StoredTable& table) {
  std::vector<tables::Field> fields;
  fields.reserve(table.columns().size());
  for (const Column& column : table.columns()) fields.push_back(field_of(column));
  return fields;
}

}  // namespace

StoredColumns::StoredColumns(store::StoredTable table, const std::optional<std::vector<std::string>>& names,
                             std::string_view where)
    : table_(std::move(table)) {
  const std::vector<tables::Field> fields = fields_of_table(table_);
  if (!where.empty()) where_.emplace(where, fields);
  if (!names) {
    columns_ = table_.columns();
    return;
  }
  for (const std::string& name : *names) {
    const std::optional<std::size_t> field = tables::find_field(fields, name);
    if (!field) throw text::InputError(tables::no_such_field(fields, name));
    columns_.push_back(table_.columns()[*field]);
  }
}

std::int64_t StoredColumns::select(std::int64_t first, std::int64_t end) {
  first_ = first;
  passed_.clear();
  if (!where_) return count_ = end - first;

  tables::Words words;
  std::map<std::size_t, std::pair<store::ColumnReader, std::vector<tables::Cell>>> tested;
  for (const std::size_t field : where_->fields()) {
    const Column& column = table_.columns()[field];
    std::vector<tables::Cell> categories;
    categories.reserve(column.categories.size());
    for (const std::string& category : column.categories) categories.push_back(words.cell(category));
    tested.try_emplace(field, table_.column(column.name), std::move(categories));
  }
  tables::Batch batch{0, std::vector<std::vector<tables::Cell>>(table_.columns().size())};
  for (std::int64_t start = first; start < end; start += kBatchRows) {
    text::stop_if_host_asks();
    batch.rows = std::min<std::size_t>(kBatchRows, end - start);
    for (auto& [field, source] : tested) {
      auto& [reader, categories] = source;
      batch.columns[field].resize(batch.rows);
      reader.read(start, batch.columns[field]);
      for (tables::Cell& cell : batch.columns[field])
        cell = !categories.empty() ? categories[static_cast<std::size_t>(cell)] : std::isfinite(cell) ? cell : kUnknown;
    }
    const std::vector<std::uint8_t> kept = where_->select(batch, words);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (kept[row] != 0) passed_.push_back(start + static_cast<std::int64_t>(row));
    }
  }
  return count_ = std::ssize(passed_);
}

template <typename Stored, typename Wide>
void StoredColumns::read_as(store::ColumnReader& reader, std::span<Stored> values) const {
  const auto row_at = [&](std::int64_t place) { return where_ ? passed_[place] : first_ + place; };
  std::vector<Wide> wide;
  for (std::int64_t place = 0; place < count_;) {
    text::stop_if_host_asks();
    const std::int64_t start = row_at(place);
    const std::int64_t end = std::min(round_up(start + 1, reader.chunk_rows()), row_at(count_ - 1) + 1);
    wide.resize(end - start);
    reader.read(start, std::span(wide));
    if (where_) {
      for (; place < count_ && passed_[place] < end; ++place)
        values[place] = static_cast<Stored>(wide[passed_[place] - start]);
    } else {
      std::ranges::transform(wide, &values[place], [](Wide value) { return static_cast<Stored>(value); });
      place += end - start;
    }
  }
}

void StoredColumns::read(std::size_t column, std::span<std::byte> values) {
  const Column& info = columns_.at(column);
  if (values.size() != count_ * width_of(info.type)) throw std::logic_error("a column's memory has the wrong size");
  store::ColumnReader reader = table_.column(info.name);
  visit_column_type(info.type, [&]<typename T>(T /*tag*/) {
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
    read_as<T, Wide>(reader, {reinterpret_cast<T*>(values.data()), values.size() / sizeof(T)});
  });
}

}  // namespace ranksweep::datasets
