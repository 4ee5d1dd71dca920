#include "core/search/columns.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "core/search/cells.hpp"
#include "core/search/column_list.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::search {
namespace {

std::string device_names(const hardware::Cluster& cluster) {
  std::string names;
  for (const hardware::Pool& pool : cluster.pools) names += (names.empty() ? "" : " + ") + pool.device.name;
  return names;
}

std::vector<std::string> distinct_device_names(const Sweep& sweep) {
  std::vector<std::string> names;
  for (const hardware::Cluster& cluster : sweep.clusters) {
    if (std::string name = device_names(cluster); std::ranges::find(names, name) == names.end())
      names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::string> texts_of(std::string_view column, const Sweep& sweep) {
  if (column == "device") return distinct_device_names(sweep);
  std::vector<std::string> texts;
  if (column == "model") {
    for (const model::Model& model : sweep.models) texts.push_back(model.name);
  } else if (column == "cluster") {
    for (const hardware::Cluster& cluster : sweep.clusters) texts.push_back(cluster.name);
  } else {
    for (const parallel::Split& split : splits_of(sweep)) {
      std::string& text = texts.emplace_back(split.kind == parallel::SplitKind::layers ? "" : name_of(split.kind));
      for (const int layers : split.layers) text += (text.empty() ? "" : ",") + std::to_string(layers);
    }
  }
  return texts;
}

template <typename T>
constexpr ResultType type_of() {
  if (std::is_same_v<T, bool>) return ResultType::flag;
  if (std::is_enum_v<T>) return ResultType::category;
  if (std::is_same_v<T, TextIndex> || std::is_same_v<T, parallel::Split>) return ResultType::text;
  if (std::is_same_v<T, double>) return ResultType::real;
  return sizeof(T) == 4 ? ResultType::int32 : ResultType::int64;
}

template <typename T>
T read_value(const std::byte* data, std::size_t row) {
  T value;
  std::memcpy(&value, data + row * sizeof(T), sizeof(T));
  return value;
}

// A column while it is being filled. It stays one value for as long as it can.
struct ColumnBuffer {
  std::unique_ptr<std::byte[]> bytes;  // not cleared, so that a constant or narrow column touches few pages
  bool constant = true;

  template <typename T>
  T* as() {
    return reinterpret_cast<T*>(bytes.get());
  }

  template <typename T>
  void fill(std::size_t row, std::size_t count, T value) {
    if (row == 0) {
      constant = true;
      *as<T>() = value;
      return;
    }
    if (constant) {
      // By their bytes, so that one unknown equals another.
      using Bytes = std::array<std::byte, sizeof(T)>;
      if (std::bit_cast<Bytes>(*as<T>()) == std::bit_cast<Bytes>(value)) return;
      constant = false;
      std::fill_n(as<T>(), row, T(*as<T>()));
    }
    std::fill_n(as<T>() + row, count, value);
  }
};

}  // namespace

std::vector<ResultColumn> result_columns(const Sweep& sweep) {
  std::vector<ResultColumn> columns;
  const auto declare = [&]<typename T>(std::string_view name, std::string_view unit, std::string_view meaning,
                                       const T& /*value*/) {
    ResultColumn& column =
        columns.emplace_back(ResultColumn{std::string(name), type_of<T>(), std::string(unit), std::string(meaning)});
    if constexpr (std::is_enum_v<T>) {
      for (const std::string_view each : names_of(T{})) column.names.emplace_back(each);
    }
    if (column.type == ResultType::text) column.names = texts_of(name, sweep);
  };
  const auto declare_key = [&](std::string_view key, std::string_view meaning, const auto& value) {
    declare(key, "", meaning, value);
  };
  const parallel::Layout layout;
  visit_setting_columns(declare, 0, sweep.setting(0), {});
  visit_grid_columns(declare, 0);
  parallel::visit_layout_keys(declare_key, layout);
  visit_figure_columns(declare, 0, {});
  visit_run_columns(declare, {});
  return columns;
}

double ResultValues::number(ResultType type, std::size_t row) const {
  if (constant) row = 0;
  if (type == ResultType::real) return read_value<double>(data, row);
  if (type == ResultType::int64) return static_cast<double>(read_value<std::int64_t>(data, row));
  return bytes_of(type) == 4 ? read_value<std::int32_t>(data, row) : read_value<std::uint8_t>(data, row);
}

class RowEvaluator::Rows {
 public:
  Rows(const Space& space, double headroom)
      : space_(space),
        headroom_(headroom),
        cells_(space.sweep()),
        devices_(distinct_device_names(space.sweep())),
        buffers_(result_columns(space.sweep()).size()),
        values_(buffers_.size()) {}

  void begin(std::size_t rows) {
    row_ = 0;
    for (ColumnBuffer& buffer : buffers_) {
      if (rows >= capacity_) buffer.bytes = std::unique_ptr<std::byte[]>(new std::byte[(rows + 1) * sizeof(double)]);
      buffer.constant = false;
    }
    capacity_ = std::max(capacity_, rows + 1);
  }

  void add(std::int64_t first, std::int64_t end) {
    while (first < end) {
      const std::int64_t number = space_.setting_of(first);
      const std::int64_t stop = std::min(end, space_.first_point(number + 1));
      add_setting(number, stop - first, [&](ColumnBuffer* columns) { return add_points(first, stop, columns); });
      first = stop;
    }
  }

  void add(std::span<const std::int64_t> numbers) {
    while (!numbers.empty()) {
      const std::int64_t number = space_.setting_of(numbers[0]);
      const auto elsewhere = [&](std::int64_t point) {
        return point < space_.first_point(number) || point >= space_.first_point(number + 1);
      };
      const std::ptrdiff_t count = std::ranges::find_if(numbers, elsewhere) - numbers.begin();
      add_setting(number, count, [&](ColumnBuffer* columns) {
        ColumnBuffer* next = columns;
        for (const std::int64_t point : numbers.first(count)) next = add_points(point, point + 1, columns);
        return next;
      });
      numbers = numbers.subspan(count);
    }
  }

  std::span<const ResultValues> finish() {
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
      values_[index] = {buffers_[index].as<std::byte>(), buffers_[index].constant};
    }
    return values_;
  }

 private:
  // Visitors that take the columns in their declared order, from `next` on.
  auto filler(ColumnBuffer*& next, std::size_t row, std::int64_t count) {
    return [&next, row, count](auto /*name*/, auto /*unit*/, auto /*meaning*/, auto value) {
      (next++)->fill(row, count, value);
    };
  }
  static auto writer(ColumnBuffer*& next, std::size_t row) {
    return [&next, row]<typename T>(auto /*name*/, auto /*unit*/, auto /*meaning*/, T value) {
      (next++)->as<T>()[row] = value;
    };
  }

  // `add_rows` fills the next `count` rows from the column that it is given, and returns the column after its last.
  template <typename AddRows>
  void add_setting(std::int64_t number, std::int64_t count, AddRows add_rows) {
    const Sweep& sweep = space_.sweep();
    const parallel::Setting setting = sweep.setting(number);
    if (number != listed_) {
      listed_ = number;
      cells_.list(number);
      estimator_.set_setting(setting);
    }
    const auto device = std::ranges::find(devices_, device_names(*setting.cluster)) - devices_.begin();
    const SettingNames names{{static_cast<std::int32_t>(sweep.model_index(number))},
                             {static_cast<std::int32_t>(sweep.cluster_index(number))},
                             {static_cast<std::int32_t>(device)}};
    ColumnBuffer* next = buffers_.data();
    const std::size_t first_row = row_;
    visit_setting_columns(filler(next, row_, count), number, setting, names);
    add_run_costs(training::RunRates(setting), first_row, add_rows(next));
  }

  // Of the listed setting.
  ColumnBuffer* add_points(std::int64_t first, std::int64_t end, ColumnBuffer* const after_setting) {
    const parallel::Setting setting = space_.sweep().setting(listed_);
    first -= space_.first_point(listed_);
    end -= space_.first_point(listed_);
    ColumnBuffer* next = after_setting;
    int tp = 0;
    std::int64_t padded_parameters = 0;
    for (const Cell* cell = &cells_.holding(first); first < end; ++cell) {
      const std::int64_t stop = std::min(end, cell->first + cell->size());
      if (cell->grid.tp != tp)
        padded_parameters =
            model::count_padded_parameters(*setting.model, setting.training->seq_len, tp = cell->grid.tp);
      next = after_setting;
      const auto fill = filler(next, row_, stop - first);
      visit_grid_columns(fill, padded_parameters);
      parallel::visit_grid_keys([&](auto key, auto meaning, auto value) { fill(key, "", meaning, value); }, cell->grid);
      next = add_cell(*cell, first - cell->first, stop - cell->first, next);
      first = stop;
    }
    return next;
  }

  // Returns the column after the figures.
  ColumnBuffer* add_cell(const Cell& cell, std::size_t first, std::size_t end, ColumnBuffer* options) {
    parallel::Layout layout = cell.grid;
    estimator_.set_grid(layout);
    std::int64_t number = space_.first_point(listed_) + cell.first + static_cast<std::int64_t>(first);
    std::size_t data = first % cell.data.size();
    std::size_t layer = first / cell.data.size() % cell.layers.size();
    ColumnBuffer* next = options;
    for (std::size_t pipeline = first / cell.data.size() / cell.layers.size(); first < end; ++pipeline, layer = 0) {
      cells_.apply(cell.pipelines[pipeline], layout);
      estimator_.set_pipeline(layout);
      const TextIndex split{cell.pipelines[pipeline].split};
      for (; layer < cell.layers.size() && first < end; ++layer, data = 0) {
        Cells::apply(cell.layers[layer], layout);
        for (; data < cell.data.size() && first < end; ++data, ++first, ++row_) {
          Cells::apply(cell.data[data], layout);
          const training::Estimate& estimate = estimator_.evaluate(layout, headroom_);
          next = options;
          const auto write = writer(next, row_);
          const auto write_key = [&]<typename T>(auto key, auto meaning, const T& value) {
            if constexpr (std::is_same_v<T, parallel::Split>) {
              write(key, "", meaning, split);
            } else {
              write(key, "", meaning, value);
            }
          };
          parallel::visit_option_keys(write_key, layout);
          visit_figure_columns(write, number++, estimate);
        }
      }
    }
    return next;
  }

  // Without tokens and prices, these columns are one unknown value.
  void add_run_costs(const training::RunRates& rates, std::size_t first_row, ColumnBuffer* columns) {
    if (std::isnan(rates.tokens) && std::isnan(rates.price)) {
      return visit_run_columns(filler(columns, first_row, static_cast<std::int64_t>(row_ - first_row)), {});
    }
    const double* tokens_per_s = buffers_[tokens_per_s_column_].as<double>();
    for (std::size_t row = first_row; row < row_; ++row) {
      ColumnBuffer* next = columns;
      visit_run_columns(filler(next, row, 1), rates.at(tokens_per_s[row]));
    }
  }

  static std::size_t column_named(const Sweep& sweep, std::string_view name) {
    const std::vector<ResultColumn> columns = result_columns(sweep);
    return std::ranges::find(columns, name, &ResultColumn::name) - columns.begin();
  }

  const Space& space_;
  double headroom_;
  Cells cells_;
  training::Estimator estimator_;
  std::vector<std::string> devices_;
  std::vector<ColumnBuffer> buffers_;
  std::vector<ResultValues> values_;
  std::size_t tokens_per_s_column_ = column_named(space_.sweep(), "tokens_per_s");
  std::int64_t listed_ = -1;
  std::size_t row_ = 0;
  std::size_t capacity_ = 0;
};

RowEvaluator::RowEvaluator(const Space& space, double headroom) : rows_(std::make_unique<Rows>(space, headroom)) {}
RowEvaluator::~RowEvaluator() = default;

std::span<const ResultValues> RowEvaluator::evaluate(std::int64_t first, std::size_t count) {
  rows_->begin(count);
  rows_->add(first, first + static_cast<std::int64_t>(count));
  return rows_->finish();
}

std::span<const ResultValues> RowEvaluator::evaluate(std::span<const std::int64_t> numbers) {
  rows_->begin(numbers.size());
  rows_->add(numbers);
  return rows_->finish();
}

}  // namespace ranksweep::search
