// Bounds on one grid's points, and a walk over those that the bounds do not rule out.
#pragma once

#include <functional>
#include <tuple>

#include "core/search/leaders.hpp"
#include "core/training/bounds.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::search {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

struct Limits {
  double seconds = kUnbounded;
  double memory_share = 1;
};

// Each thread needs its own, and should keep it: it caches what settings share.
class GridSearch {
 public:
  // It gets a point's number within its setting.
  using Take = std::function<void(std::int64_t, const training::Estimate&)>;

  // The later grids are of this setting.
  void set_setting(const parallel::Setting& setting) {
    estimator_.set_setting(setting);
    has_like_layers_ = estimator_.setting().pools() == 1 && estimator_.setting().pattern->kinds().size() == 1;
  }

  // Of the points that might keep within `memory_share`; kUnbounded when none can.
  double least_time(const GridPoints& points, double memory_share);
  double least_memory_share(const GridPoints& points);

  // Evaluates the points that might keep within `limits()`, which is asked again and again.
  void walk(const GridPoints& points, double headroom, const std::function<Limits()>& limits, const Take& take);

 private:
  void enter(const GridPoints& points);
  training::LeastState least_state(const GridPoints& points, const training::PipelineClass& pipeline);
  double least_passes(const training::PipelineClass& pipeline, const parallel::LayerOptions& layer);
  void order_options(const GridPoints& points);
  bool suits_packs(const GridPoints& points) const;
  void walk_in_packs(const GridPoints& points, double headroom, const std::function<Limits()>& limits,
                     const Take& take);

  training::Estimator estimator_;
  bool has_like_layers_ = false;  // on one kind of device
  std::vector<training::Estimate> estimates_;
  std::vector<parallel::LayerOptions> live_options_;  // of a batch, that the bounds leave
  std::vector<std::size_t> live_places_;
  training::Bounds bounds_;
  std::vector<training::PipelineClass> classes_;      // one for each schedule on the grid in hand
  std::vector<training::PipelineClass> own_classes_;  // one for each choice of its pipeline options
  std::vector<std::pair<double, std::size_t>> layer_order_;
  std::vector<std::tuple<bool, double, std::size_t>> pipeline_order_;
};

}  // namespace ranksweep::search
