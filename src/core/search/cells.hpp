// A setting's legal points, as cells: a rank grid with the product of the options that are legal on it.
#pragma once

#include <span>
#include <vector>

#include "core/search/space.hpp"

namespace ranksweep::search {

struct PipelineOption {
  int vpp = 1;
  parallel::Schedule schedule = parallel::Schedule::one_f_one_b;
  bool ends_as_layers = false;
  int split = 0;  // index into the setting's splits

  bool operator==(const PipelineOption&) const = default;
};

struct LayerOption {
  bool sequence_parallel = false;
  bool tp_overlap = false;
  parallel::CpComm cp_comm = parallel::CpComm::p2p;
  parallel::Dispatcher moe_dispatcher = parallel::Dispatcher::alltoall;
  parallel::Recompute recompute = parallel::Recompute::none;

  bool operator==(const LayerOption&) const = default;
};

struct DataOption {
  int zero = 0;
  bool dp_overlap = false;

  bool operator==(const DataOption&) const = default;
};

// Its points are numbered with the pipeline option varying slowest and the data option fastest.
struct Cell {
  parallel::Layout grid;
  std::int64_t first = 0;  // counted within the setting
  std::span<const PipelineOption> pipelines;
  std::span<const LayerOption> layers;
  std::span<const DataOption> data;

  std::int64_t number(std::size_t pipeline, std::size_t layer, std::size_t data_option) const {
    return first + static_cast<std::int64_t>((pipeline * layers.size() + layer) * data.size() + data_option);
  }
  std::int64_t size() const { return static_cast<std::int64_t>(pipelines.size() * layers.size() * data.size()); }
};

// A layout that breaks each rule, for messages.
using RuleExamples = std::array<std::string, parallel::kRuleCount>;

// The splits that a sweep's points can have, in the order of the `split` column's names.
std::vector<parallel::Split> splits_of(const Sweep& sweep);

class Cells {
 public:
  explicit Cells(const Sweep& sweep) : sweep_(sweep), splits_(splits_of(sweep)) {}

  // Replaces the cells with those of a setting. `census` and `examples` are added to, and may be null.
  void list(std::int64_t setting_number, Census* census = nullptr, RuleExamples* examples = nullptr);

  const std::vector<Cell>& all() const { return cells_; }
  std::int64_t size() const { return cells_.empty() ? 0 : cells_.back().first + cells_.back().size(); }
  const Cell& holding(std::int64_t point) const;
  parallel::Layout layout_of(std::int64_t point) const;
  int split_index(const parallel::Split& split) const {
    return static_cast<int>(std::ranges::find(splits_, split) - splits_.begin());
  }

  void apply(const PipelineOption& option, parallel::Layout& layout) const {
    layout.vpp = option.vpp;
    layout.schedule = option.schedule;
    layout.ends_as_layers = option.ends_as_layers;
    layout.split = splits_[option.split];
  }
  static void apply(const LayerOption& option, parallel::Layout& layout) {
    layout.sequence_parallel = option.sequence_parallel;
    layout.tp_overlap = option.tp_overlap;
    layout.cp_comm = option.cp_comm;
    layout.moe_dispatcher = option.moe_dispatcher;
    layout.recompute = option.recompute;
  }
  static void apply(const DataOption& option, parallel::Layout& layout) {
    layout.zero = option.zero;
    layout.dp_overlap = option.dp_overlap;
  }

 private:
  class Lister;

  const Sweep& sweep_;
  std::vector<parallel::Split> splits_;
  std::vector<Cell> cells_;
  // Cells that have the same options share a list.
  std::vector<std::vector<PipelineOption>> pipeline_lists_;
  std::vector<std::vector<LayerOption>> layer_lists_;
  std::vector<std::vector<DataOption>> data_lists_;
};

}  // namespace ranksweep::search
