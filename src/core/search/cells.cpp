#include "core/search/cells.hpp"

#include <map>
#include <set>

#include "core/parallel/launch.hpp"
#include "core/search/axis_values.hpp"

namespace ranksweep::search {
namespace {

// What became of the combinations of one kind of option on a grid.
struct OptionTally {
  std::size_t list = 0;
  std::int64_t legal = 0;
  std::int64_t all = 0;
  std::vector<std::pair<parallel::Rule, std::int64_t>> broken;  // the rest are duplicates
};

}  // namespace

class Cells::Lister {
 public:
  Lister(Cells& cells, const parallel::Setting& setting, Census* census, RuleExamples* examples)
      : cells_(cells),
        setting_(setting),
        axes_(axis_values(cells.sweep_.layout, setting)),
        census_(census),
        examples_(examples) {
    const auto note = [&](std::string_view key, std::string_view /*meaning*/, const auto& axis) {
      if (axis.automatic) automatic_keys_.push_back(key);
    };
    parallel::visit_layout_keys(note, axes_);
    const auto multiply = [&](std::string_view /*key*/, std::string_view /*meaning*/, const auto& axis) {
      option_combinations_ *= std::ssize(axis.values);
    };
    parallel::visit_option_keys(multiply, axes_);
  }

  void run() {
    setting_rule_ = parallel::check_setting(setting_);
    parallel::Layout raw;
    each(raw, &parallel::Layout::tp, axes_.tp, [&] {
      each(raw, &parallel::Layout::cp, axes_.cp, [&] {
        each(raw, &parallel::Layout::pp, axes_.pp, [&] {
          each(raw, &parallel::Layout::dp, axes_.dp, [&] {
            each(raw, &parallel::Layout::ep, axes_.ep, [&] {
              each(raw, &parallel::Layout::etp, axes_.etp, [&] {
                each(raw, &parallel::Layout::rank_order, axes_.rank_order,
                     [&] { each(raw, &parallel::Layout::placement, axes_.placement, [&] { add_grids(raw); }); });
              });
            });
          });
        });
      });
    });
  }

 private:
  template <typename T, typename Body>
  static void each(parallel::Layout& layout, T parallel::Layout::* member, const Axis<T>& axis, Body body) {
    for (const auto& value : axis.values) {
      layout.*member = value;
      body();
    }
  }

  // `auto` spans only what the stack can launch.
  bool is_offered(const parallel::Layout& layout) const {
    return std::ranges::all_of(automatic_keys_, [&](std::string_view key) {
      return parallel::stack_offers(setting_.training->stack, layout, key);
    });
  }

  void refuse(parallel::Rule rule, std::int64_t count, const parallel::Layout& layout) const {
    if (census_ != nullptr) census_->by_rule[index_of(rule)] += count;
    if (examples_ != nullptr && (*examples_)[index_of(rule)].empty()) {
      (*examples_)[index_of(rule)] = parallel::explain_rule(rule, setting_, layout);
    }
  }

  // One grid for each size of microbatch.
  void add_grids(const parallel::Layout& raw) {
    const std::int64_t combinations = option_combinations_ * std::ssize(axes_.micro_batch.values);
    parallel::Layout grid = raw;
    parallel::normalise(setting_, grid);
    const parallel::Rule rule =
        setting_rule_ != parallel::Rule::legal ? setting_rule_ : parallel::check_grid(setting_, grid);
    if (rule != parallel::Rule::legal) return refuse(rule, combinations, grid);
    if (!is_offered(grid)) return;
    const std::array<int, 7> key = {grid.tp,
                                    grid.cp,
                                    grid.pp,
                                    grid.ep,
                                    grid.etp,
                                    static_cast<int>(grid.rank_order),
                                    static_cast<int>(grid.placement)};
    if (!seen_grids_.insert(key).second) {
      if (census_ != nullptr) census_->duplicates += combinations;
      return;
    }
    each(grid, &parallel::Layout::micro_batch, axes_.micro_batch, [&] {
      const parallel::Rule batch_rule = parallel::check_batch(setting_, grid);
      batch_rule == parallel::Rule::legal ? add_cell(grid) : refuse(batch_rule, option_combinations_, grid);
    });
  }

  // Options are legal or not by a few facts about the grid, so most grids reuse a tally.
  void add_cell(const parallel::Layout& grid) {
    const bool interleaves = grid.pp > 1 && parallel::fills_interleaved_rounds(setting_, grid);
    const OptionTally& pipelines = remembered({0, grid.pp, interleaves}, [&] { return pipeline_tally(grid); });
    const OptionTally& layers =
        remembered({1 + (grid.ep == 1 && grid.etp == 1), grid.tp, grid.cp}, [&] { return layer_tally(grid); });
    const OptionTally& data =
        remembered({3, grid.pp == 1, static_cast<int>(grid.placement)}, [&] { return data_tally(grid); });
    if (census_ != nullptr) {
      count(pipelines, layers.all * data.all);
      count(layers, pipelines.legal * data.all);
      count(data, pipelines.legal * layers.legal);
      census_->by_rule[index_of(parallel::Rule::legal)] += pipelines.legal * layers.legal * data.legal;
    }
    if (pipelines.legal * layers.legal * data.legal == 0) return;
    cells_.cells_.push_back({grid, cells_.size(), cells_.pipeline_lists_[pipelines.list],
                             cells_.layer_lists_[layers.list], cells_.data_lists_[data.list]});
  }

  template <typename Make>
  const OptionTally& remembered(const std::array<int, 3>& key, Make make) {
    const auto found = tallies_.find(key);
    return found != tallies_.end() ? found->second : tallies_.emplace(key, make()).first->second;
  }

  void count(const OptionTally& tally, std::int64_t times) const {
    std::int64_t duplicates = tally.all - tally.legal;
    for (const auto& [rule, broken] : tally.broken) {
      census_->by_rule[index_of(rule)] += times * broken;
      duplicates -= broken;
    }
    census_->duplicates += times * duplicates;
  }

  // `for_each` calls its argument with every combination; `read` takes the option out of a normalised layout.
  template <typename Option, typename ForEach, typename Read>
  OptionTally tally(std::vector<std::vector<Option>>& lists,
                    parallel::Rule (*check)(const parallel::Setting&, const parallel::Layout&), ForEach for_each,
                    Read read) {
    OptionTally result{lists.size()};
    std::vector<Option>& list = lists.emplace_back();
    for_each([&](parallel::Layout layout) {
      if (!is_offered(layout)) return;
      ++result.all;
      parallel::normalise(setting_, layout);
      if (const parallel::Rule rule = check(setting_, layout); rule != parallel::Rule::legal) {
        refuse(rule, 0, layout);
        if (result.broken.empty() || result.broken.back().first != rule) result.broken.emplace_back(rule, 0);
        ++result.broken.back().second;
      } else if (const Option option = read(layout); std::ranges::find(list, option) == list.end()) {
        list.push_back(option);
      }
    });
    result.legal = std::ssize(list);
    return result;
  }

  OptionTally pipeline_tally(parallel::Layout raw) {
    const auto for_each = [&](auto visit) {
      each(raw, &parallel::Layout::split, axes_.split, [&] {
        each(raw, &parallel::Layout::schedule, axes_.schedule, [&] {
          each(raw, &parallel::Layout::ends_as_layers, axes_.ends_as_layers,
               [&] { each(raw, &parallel::Layout::vpp, axes_.vpp, [&] { visit(raw); }); });
        });
      });
    };
    return tally(
        cells_.pipeline_lists_, parallel::check_pipeline_options, for_each, [&](const parallel::Layout& layout) {
          return PipelineOption{layout.vpp, layout.schedule, layout.ends_as_layers, cells_.split_index(layout.split)};
        });
  }

  OptionTally layer_tally(parallel::Layout raw) {
    const auto for_each = [&](auto visit) {
      each(raw, &parallel::Layout::sequence_parallel, axes_.sequence_parallel, [&] {
        each(raw, &parallel::Layout::tp_overlap, axes_.tp_overlap, [&] {
          each(raw, &parallel::Layout::cp_comm, axes_.cp_comm, [&] {
            each(raw, &parallel::Layout::moe_dispatcher, axes_.moe_dispatcher,
                 [&] { each(raw, &parallel::Layout::recompute, axes_.recompute, [&] { visit(raw); }); });
          });
        });
      });
    };
    return tally(cells_.layer_lists_, parallel::check_layer_options, for_each, [](const parallel::Layout& layout) {
      return LayerOption{layout.sequence_parallel, layout.tp_overlap, layout.cp_comm, layout.moe_dispatcher,
                         layout.recompute};
    });
  }

  OptionTally data_tally(parallel::Layout raw) {
    const auto for_each = [&](auto visit) {
      each(raw, &parallel::Layout::zero, axes_.zero,
           [&] { each(raw, &parallel::Layout::dp_overlap, axes_.dp_overlap, [&] { visit(raw); }); });
    };
    return tally(cells_.data_lists_, parallel::check_data_options, for_each,
                 [](const parallel::Layout& layout) { return DataOption{layout.zero, layout.dp_overlap}; });
  }

  Cells& cells_;
  parallel::Setting setting_;
  LayoutAxes axes_;
  Census* census_;
  RuleExamples* examples_;
  std::vector<std::string_view> automatic_keys_;
  std::int64_t option_combinations_ = 1;
  parallel::Rule setting_rule_ = parallel::Rule::legal;
  std::set<std::array<int, 7>> seen_grids_;
  std::map<std::array<int, 3>, OptionTally> tallies_;
};

std::vector<parallel::Split> splits_of(const Sweep& sweep) {
  std::vector<parallel::Split> splits = {parallel::Split{parallel::SplitKind::even},
                                         parallel::Split{parallel::SplitKind::balanced}};
  for (const parallel::Split& split : sweep.layout.split.values) {
    if (std::ranges::find(splits, split) == splits.end()) splits.push_back(split);
  }
  return splits;
}

void Cells::list(std::int64_t setting_number, Census* census, RuleExamples* examples) {
  cells_.clear();
  pipeline_lists_.clear();
  layer_lists_.clear();
  data_lists_.clear();
  Lister(*this, sweep_.setting(setting_number), census, examples).run();
}

const Cell& Cells::holding(std::int64_t point) const {
  return *(std::ranges::upper_bound(cells_, point, {}, &Cell::first) - 1);
}

parallel::Layout Cells::layout_of(std::int64_t point) const {
  const Cell& cell = holding(point);
  const auto index = static_cast<std::size_t>(point - cell.first);
  parallel::Layout layout = cell.grid;
  apply(cell.data[index % cell.data.size()], layout);
  apply(cell.layers[index / cell.data.size() % cell.layers.size()], layout);
  apply(cell.pipelines[index / cell.data.size() / cell.layers.size()], layout);
  return layout;
}

}  // namespace ranksweep::search
