#include "core/search/result_rows.hpp"

#include "core/layers/kinds.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/search/column_buffer.hpp"
#include "core/search/column_list.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::search {

namespace {

bool spans_offload(const Sweep& sweep, std::int64_t setting) {
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    if (key.name.find("offload") == std::string_view::npos) continue;
    const Axis& axis = sweep.layout[key];
    for (const KeyValue& value : axis.automatic ? key.automatic_values(sweep.setting(setting)) : axis.values) {
      if (value != key.get(parallel::Layout{})) return true;
    }
  }
  return false;
}

}  // namespace

class ResultRows::Writer {
 public:
  explicit Writer(const Sweep& sweep)
      : sweep_(sweep), declared_(sweep), buffers_(declared_.columns.size()), values_(buffers_.size()), points_(sweep) {
    const auto index_of_column = [&](std::string_view name) {
      return static_cast<std::size_t>(std::ranges::find(declared_.columns, name, &Column::name) -
                                      declared_.columns.begin());
    };
    first_grid_column_ = index_of_column("padded_parameters");
    first_figure_column_ = index_of_column("point");
    tokens_per_s_column_ = index_of_column("tokens_per_s");
    first_run_column_ = index_of_column("train_days");
    first_host_column_ = index_of_column("time_host_link_s");
    for (const parallel::LayoutKey& key : parallel::layout_keys())
      key_columns_.push_back({.key = &key, .index = index_of_column(key.name)});
  }

  const DeclaredColumns& declared() const { return declared_; }

  void begin(std::size_t rows) {
    row_ = 0;
    for (ColumnBuffer& buffer : buffers_) buffer.begin(rows);
  }

  // `estimates` has those of the points, or is empty.
  void add(std::span<const ChosenPoint> chosen, std::span<const training::Estimate> estimates) {
    while (!chosen.empty()) {
      const std::int64_t setting = chosen[0].setting;
      const auto is_elsewhere = [&](const ChosenPoint& point) { return point.setting != setting; };
      const auto own = chosen.first(std::ranges::find_if(chosen, is_elsewhere) - chosen.begin());
      add_setting(setting, own.size(), [&] {
        may_offload_ = std::ranges::any_of(own, [](const ChosenPoint& point) { return point.layout.offloads(); });
        for (const ChosenPoint& point : own) {
          add_keys(point.layout);
          add_figures(point.number, estimates.empty() ? estimator().evaluate(point.layout, 0) : estimates[row_]);
        }
      });
      chosen = chosen.subspan(own.size());
    }
  }

  void add(const Space& space, std::int64_t first, std::int64_t end) {
    while (first < end) {
      const std::int64_t setting = space.setting_of(first);
      const std::int64_t base = space.first_point(setting);
      const std::int64_t stop = std::min(end, space.first_point(setting + 1));
      if (std::exchange(listed_, setting) != setting) points_.list(setting);
      forget_option_lists();
      add_setting(setting, static_cast<std::size_t>(stop - first), [&] {
        may_offload_ = spans_offload(sweep_, setting);
        for (const GridPoints* grid = &points_.holding(first - base); first < stop; ++grid) {
          const std::int64_t grid_base = base + grid->first;
          const std::int64_t grid_stop = std::min(stop, grid_base + grid->size());
          add_grid(*grid, grid_base, static_cast<std::size_t>(first - grid_base),
                   static_cast<std::size_t>(grid_stop - grid_base));
          first = grid_stop;
        }
      });
    }
  }

  std::span<const ColumnValues> finish() {
    for (std::size_t place = 0; place < values_.size(); ++place)
      values_[place] = buffers_[declared_.stored_order[place]].values();
    return values_;
  }

 private:
  // A layout key's column, with what it holds for each entry of one list of options.
  struct KeyColumn {
    const parallel::LayoutKey* key = nullptr;
    std::size_t index = 0;
    const void* list = nullptr;
    std::vector<double> numbers;  // one, if they are all the same
  };

  // A visitor for column_list.hpp that fills the columns from `next` on.
  auto filler(std::size_t& next, std::size_t row, std::size_t count) {
    return [this, &next, row, count](auto /*name*/, auto /*unit*/, auto /*meaning*/, auto value) {
      buffers_[next++].fill(row, count, value);
    };
  }

  void fill_key(std::size_t index, std::size_t count, const KeyValue& value) {
    visit_column_type(declared_.columns[index].type, [&]<typename T>(T /*tag*/) {
      buffers_[index].fill(row_, count, static_cast<T>(declared_.number_of(index, value)));
    });
  }

  training::Estimator& estimator() {
    if (std::exchange(planned_, setting_) != setting_) estimator_.set_setting(sweep_.setting(setting_));
    return estimator_;
  }

  // `add_points` adds the setting's next `count` rows.
  template <typename AddPoints>
  void add_setting(std::int64_t number, std::size_t count, AddPoints add_points) {
    const parallel::Setting setting = sweep_.setting(number);
    if (std::exchange(setting_, number) != number) {
      parameters_ = layers::count_parameters(*setting.model, setting.training->seq_len);
    }
    const std::size_t cluster = sweep_.cluster_index(number);
    const SettingNames names{.model = {static_cast<std::int32_t>(sweep_.model_index(number))},
                             .cluster = {static_cast<std::int32_t>(cluster)},
                             .device = {declared_.cluster_devices[cluster]}};
    std::size_t next = 0;
    visit_setting_columns(filler(next, row_, count), number, setting, names);
    const model::Model model = model_as_trained(setting);
    for (const auto& key : layers::model_keys()) fill_key(next++, count, key.get(model));
    for (const auto& key : parallel::training_keys()) fill_key(next++, count, key.get(*setting.training));

    const std::size_t first_row = row_;
    add_points();
    add_run_costs(training::RunRates(setting), first_row);
    next = first_host_column_;
    if (!may_offload_) visit_host_columns(filler(next, first_row, count), {});
  }

  // The grid's points from `first` up to `end`. Its point 0 has the number `base`.
  void add_grid(const GridPoints& points, std::int64_t base, std::size_t first, std::size_t end) {
    add_keys(points, first, end - first);
    const std::size_t batch_size = points.batch_size();
    estimates_.resize(batch_size);
    while (first < end) {
      const bool is_whole_batch = first % batch_size == 0 && first + batch_size <= end;
      if (is_whole_batch) {
        const training::Batch batch{points.grid, points.pipeline_options[first / batch_size], points.layer_options,
                                    points.data_options};
        estimator().evaluate(batch, 0, estimates_.data());
      } else {
        estimates_[0] = estimator().evaluate(points.layout_at(first), 0);
      }
      const std::size_t count = is_whole_batch ? batch_size : 1;
      for (std::size_t index = 0; index < count; ++index)
        add_figures(base + static_cast<std::int64_t>(first++), estimates_[index]);
    }
  }

  void add_grid_columns(const parallel::Grid& grid, std::size_t count) {
    std::size_t next = first_grid_column_;
    visit_grid_columns(filler(next, row_, count),
                       parameters_ + layers::count_padding(*sweep_.setting(setting_).model, grid.tp));
  }

  void add_keys(const parallel::Layout& layout) {
    add_grid_columns(layout, 1);
    for (const KeyColumn& column : key_columns_) fill_key(column.index, 1, column.key->get(layout));
  }

  void add_keys(const GridPoints& points, std::size_t first, std::size_t count) {
    add_grid_columns(points.grid, count);
    parallel::part_of<parallel::Grid>(layout_) = points.grid;
    for (KeyColumn& column : key_columns_) {
      switch (column.key->group) {
        case parallel::KeyGroup::grid:
        case parallel::KeyGroup::batch: fill_key(column.index, count, column.key->get(layout_)); break;
        case parallel::KeyGroup::pipeline:
          fill_options(column, points.pipeline_options, points.batch_size(), first, count);
          break;
        case parallel::KeyGroup::layer:
          fill_options(column, points.layer_options, points.data_options.size(), first, count);
          break;
        case parallel::KeyGroup::data: fill_options(column, points.data_options, 1, first, count); break;
      }
    }
  }

  // Each entry of `list` stands for `run` rows in turn.
  template <typename Options>
  void fill_options(KeyColumn& column, std::span<const Options> list, std::size_t run, std::size_t first,
                    std::size_t count) {
    if (column.list == list.data() && column.numbers.size() == 1 && row_ > 0 && buffers_[column.index].is_constant())
      return;
    if (column.list != list.data()) {
      column.list = list.data();
      column.numbers.clear();
      for (const Options& options : list) {
        parallel::part_of<Options>(layout_) = options;
        column.numbers.push_back(declared_.number_of(column.index, column.key->get(layout_)));
      }
      if (std::ranges::count(column.numbers, column.numbers[0]) == std::ssize(list)) column.numbers.resize(1);
    }
    visit_column_type(declared_.columns[column.index].type, [&]<typename T>(T /*tag*/) {
      buffers_[column.index].fill_in_turn<T>(row_, count, column.numbers, run, first);
    });
  }

  // Another list may now be at the address of an earlier one.
  void forget_option_lists() {
    for (KeyColumn& column : key_columns_) column.list = nullptr;
  }

  void add_figures(std::int64_t number, const training::Estimate& estimate) {
    ColumnBuffer* next = &buffers_[first_figure_column_];
    const auto write = [&next, row = row_++]<typename T>(auto /*name*/, auto /*unit*/, auto /*meaning*/, T value) {
      (next++)->write(row, value);
    };
    visit_figure_columns(write, number, estimate);
    std::size_t host_column = first_host_column_;
    if (may_offload_) visit_host_columns(filler(host_column, row_ - 1, 1), estimate);
  }

  void add_run_costs(const training::RunRates& rates, std::size_t first_row) {
    // Without tokens and prices, these columns are one unknown value.
    if (std::isnan(rates.tokens) && std::isnan(rates.price)) {
      std::size_t next = first_run_column_;
      return visit_run_columns(filler(next, first_row, row_ - first_row), {});
    }
    const double* tokens_per_s = buffers_[tokens_per_s_column_].rows<double>();
    for (std::size_t row = first_row; row < row_; ++row) {
      std::size_t next = first_run_column_;
      visit_run_columns(filler(next, row, 1), rates.at(tokens_per_s[row]));
    }
  }

  const Sweep& sweep_;
  DeclaredColumns declared_;
  std::vector<ColumnBuffer> buffers_;  // as they are declared
  std::vector<ColumnValues> values_;   // as they are stored
  std::size_t first_grid_column_ = 0;
  std::size_t first_figure_column_ = 0;
  std::size_t tokens_per_s_column_ = 0;
  std::size_t first_run_column_ = 0;
  std::size_t first_host_column_ = 0;
  bool may_offload_ = false;  // in the setting in hand; else its host columns are filled at once
  std::vector<KeyColumn> key_columns_;
  std::size_t row_ = 0;

  std::int64_t listed_ = -1;  // the setting that `points_` has
  SettingPoints points_;
  std::int64_t setting_ = -1;  // the one in hand, whose model has `parameters_`
  std::int64_t planned_ = -1;  // the one that the estimator has
  training::Estimator estimator_;
  std::int64_t parameters_ = 0;
  std::vector<training::Estimate> estimates_;
  parallel::Layout layout_;  // to read keys from
};

ResultRows::ResultRows(const Sweep& sweep) : writer_(std::make_unique<Writer>(sweep)) {}
ResultRows::~ResultRows() = default;

const DeclaredColumns& ResultRows::declared() const { return writer_->declared(); }

std::span<const ColumnValues> ResultRows::evaluate(std::span<const ChosenPoint> points) { return emit(points, {}); }

std::span<const ColumnValues> ResultRows::emit(std::span<const ChosenPoint> points,
                                               std::span<const training::Estimate> estimates) {
  writer_->begin(points.size());
  writer_->add(points, estimates);
  return writer_->finish();
}

std::span<const ColumnValues> ResultRows::evaluate(const Space& space, std::int64_t first, std::size_t count) {
  writer_->begin(count);
  writer_->add(space, first, first + static_cast<std::int64_t>(count));
  return writer_->finish();
}

}  // namespace ranksweep::search
