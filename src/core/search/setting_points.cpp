#include "core/search/setting_points.hpp"

#include <algorithm>
#include <set>

#include "core/training/legality.hpp"

namespace ranksweep::search {
namespace {

// The axes of one group of keys in one setting, with `auto` written out.
class GroupAxes {
 public:
  GroupAxes(parallel::KeyGroup group, const LayoutAxes& axes, const parallel::Setting& setting) : setting_(setting) {
    for (const parallel::LayoutKey& key : parallel::layout_keys()) {
      const Axis& axis = axes[key];
      if (key.group != group || (!axis.automatic && axis.values.empty())) continue;
      const auto place =
          std::ranges::upper_bound(axes_, key.nesting, {}, [](const Written& each) { return each.key->nesting; });
      axes_.insert(place, {&key, axis.automatic ? key.automatic_values(setting) : axis.values, axis.automatic});
    }
  }

  std::int64_t combinations() const {
    std::int64_t product = 1;
    for (const Written& axis : axes_) product *= std::ssize(axis.values);
    return product;
  }

  // Calls `visit` with `layout` set to each combination.
  template <typename Visit>
  void for_each(parallel::Layout& layout, Visit&& visit, std::size_t depth = 0) const {
    if (depth == axes_.size()) return visit();
    for (const KeyValue& value : axes_[depth].values) {
      axes_[depth].key->set(layout, value);
      for_each(layout, visit, depth + 1);
    }
  }

  // `auto` spans only what the stack can launch.
  bool spans(const parallel::Layout& layout) const {
    return std::ranges::all_of(
        axes_, [&](const Written& axis) { return !axis.automatic || axis.key->is_spanned(setting_, layout); });
  }

 private:
  struct Written {
    const parallel::LayoutKey* key = nullptr;
    std::vector<KeyValue> values;
    bool automatic = false;
  };

  parallel::Setting setting_;
  std::vector<Written> axes_;  // the slowest first
};

}  // namespace

class SettingPoints::Lister {
 public:
  Lister(SettingPoints& points, const parallel::Setting& setting, Census* census, RuleExamples* examples)
      : points_(points), setting_(setting), census_(census), examples_(examples) {}

  void run() {
    parallel::Layout layout;
    grid_axes_.for_each(layout, [&] { add_grids(layout); });
  }

 private:
  GroupAxes axes_of(parallel::KeyGroup group) const { return {group, points_.sweep_.layout, setting_}; }

  void refuse(const Rule* rule, std::int64_t count, const parallel::Layout& layout, Census* census) const {
    if (census != nullptr) census->add(rule, count);
    if (examples_ != nullptr && !examples_->contains(rule))
      (*examples_)[rule] = training::explain_rule(*rule, setting_, layout);
  }

  // One grid for each size of microbatch.
  void add_grids(const parallel::Grid& raw) {
    const std::int64_t combinations = option_combinations_ * micro_batches_;
    parallel::Layout layout{raw};
    parallel::normalise(setting_, layout);
    if (const Rule* broken = legality_.check(layout)) return refuse(broken, combinations, layout, census_);
    if (!grid_axes_.spans(layout)) return;
    if (!seen_grids_.insert(layout).second) {
      if (census_ != nullptr) census_->duplicates += combinations;
      return;
    }
    batch_axes_.for_each(layout, [&] {
      if (const Rule* broken = parallel::check_batch(setting_, layout))
        return refuse(broken, option_combinations_, layout, census_);
      add_grid(layout);
    });
  }

  void add_grid(const parallel::Grid& grid) {
    const auto& pipeline = tally(points_.pipeline_tallies_, pipeline_axes_, grid);
    const auto& layer = tally(points_.layer_tallies_, layer_axes_, grid);
    const auto& data = tally(points_.data_tallies_, data_axes_, grid);
    count(pipeline.refused, layer.all * data.all);
    count(layer.refused, std::ssize(pipeline.legal) * data.all);
    count(data.refused, std::ssize(pipeline.legal) * std::ssize(layer.legal));

    const GridPoints points{.grid = grid,
                            .first = points_.size(),
                            .pipeline_options = pipeline.legal,
                            .layer_options = layer.legal,
                            .data_options = data.legal};
    if (points.size() > 0) points_.grids_.push_back(points);
  }

  void count(const Census& refused, std::int64_t times) const {
    if (census_ == nullptr) return;
    for (const Census::Broken& broken : refused.illegal) census_->add(broken.rule, times * broken.points);
    census_->duplicates += times * refused.duplicates;
  }

  template <typename Facts, typename Options>
  const Tally<Facts, Options>& tally(std::vector<Tally<Facts, Options>>& tallies, const GroupAxes& axes,
                                     const parallel::Grid& grid) {
    const Facts facts = Facts::of(setting_, grid);
    const auto known =
        std::find_if(tallies.rbegin(), tallies.rend(), [&](const auto& each) { return each.facts == facts; });
    if (known != tallies.rend()) return *known;

    Tally<Facts, Options>& made = tallies.emplace_back();
    made.facts = facts;
    parallel::Layout raw{grid};
    parallel::Layout layout{grid};
    Options& options = layout;
    axes.for_each(raw, [&] {
      if (!axes.spans(raw)) return;
      ++made.all;
      options = raw;
      parallel::normalise(facts, options);
      if (const Rule* broken = legality_.check(facts, options)) return refuse(broken, 1, layout, &made.refused);
      if (std::ranges::count(made.legal, options) == 0) {
        made.legal.push_back(options);
      } else {
        ++made.refused.duplicates;
      }
    });
    return made;
  }

  SettingPoints& points_;
  parallel::Setting setting_;
  Census* census_;
  RuleExamples* examples_;
  training::Legality legality_{setting_};
  GroupAxes grid_axes_ = axes_of(parallel::KeyGroup::grid);
  GroupAxes batch_axes_ = axes_of(parallel::KeyGroup::batch);
  GroupAxes pipeline_axes_ = axes_of(parallel::KeyGroup::pipeline);
  GroupAxes layer_axes_ = axes_of(parallel::KeyGroup::layer);
  GroupAxes data_axes_ = axes_of(parallel::KeyGroup::data);
  std::int64_t micro_batches_ = batch_axes_.combinations();
  std::int64_t option_combinations_ =
      pipeline_axes_.combinations() * layer_axes_.combinations() * data_axes_.combinations();
  std::set<parallel::Grid> seen_grids_;
};

void SettingPoints::list(std::int64_t setting_number, Census* census, RuleExamples* examples) {
  grids_.clear();
  pipeline_tallies_.clear();
  layer_tallies_.clear();
  data_tallies_.clear();
  Lister(*this, sweep_.setting(setting_number), census, examples).run();
}

const GridPoints& SettingPoints::holding(std::int64_t point) const {
  return *(std::ranges::upper_bound(grids_, point, {}, &GridPoints::first) - 1);
}

parallel::Layout SettingPoints::layout_of(std::int64_t point) const {
  const GridPoints& points = holding(point);
  return points.layout_at(static_cast<std::size_t>(point - points.first));
}

}  // namespace ranksweep::search
