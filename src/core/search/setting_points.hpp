// A setting's legal points, grid by grid.
#pragma once

#include <map>
#include <span>

#include "core/search/space.hpp"

namespace ranksweep::search {

// A rank grid with the product of the options that are legal on it. Its points are numbered with the pipeline options
// varying slowest and the data options fastest.
struct GridPoints {
  parallel::Grid grid;
  std::int64_t first = 0;  // counted within the setting
  std::span<const parallel::PipelineOptions> pipeline_options;
  std::span<const parallel::LayerOptions> layer_options;
  std::span<const parallel::DataOptions> data_options;

  // The points of one choice of the pipeline options.
  std::size_t batch_size() const { return layer_options.size() * data_options.size(); }
  std::int64_t size() const { return static_cast<std::int64_t>(pipeline_options.size() * batch_size()); }
  std::int64_t number(std::size_t pipeline, std::size_t layer, std::size_t data) const {
    return first + static_cast<std::int64_t>(pipeline * batch_size() + layer * data_options.size() + data);
  }
  // `index` counts from this grid's first point.
  parallel::Layout layout_at(std::size_t index) const {
    return {grid, pipeline_options[index / batch_size()], layer_options[index % batch_size() / data_options.size()],
            data_options[index % data_options.size()]};
  }
};

// For each rule, its text with the figures of a layout that breaks it.
using RuleExamples = std::map<const Rule*, std::string>;

class SettingPoints {
 public:
  explicit SettingPoints(const Sweep& sweep) : sweep_(sweep) {}

  // Replaces the points with those of a setting. `census` and `examples` are added to, and may be null.
  void list(std::int64_t setting_number, Census* census = nullptr, RuleExamples* examples = nullptr);

  const std::vector<GridPoints>& grids() const { return grids_; }
  std::int64_t size() const { return grids_.empty() ? 0 : grids_.back().first + grids_.back().size(); }
  const GridPoints& holding(std::int64_t point) const;
  parallel::Layout layout_of(std::int64_t point) const;

 private:
  class Lister;

  // What became of the combinations of one group of options, on the grids that have the same facts.
  template <typename Facts, typename Options>
  struct Tally {
    Facts facts;
    std::vector<Options> legal;
    std::int64_t all = 0;
    Census refused;
  };

  const Sweep& sweep_;
  std::vector<GridPoints> grids_;
  std::vector<Tally<parallel::PipelineFacts, parallel::PipelineOptions>> pipeline_tallies_;
  std::vector<Tally<parallel::LayerFacts, parallel::LayerOptions>> layer_tallies_;
  std::vector<Tally<parallel::DataFacts, parallel::DataOptions>> data_tallies_;
};

}  // namespace ranksweep::search
