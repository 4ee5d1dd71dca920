#include "jobs/sweep/chosen_job.hpp"

#include <algorithm>
#include <utility>

#include "core/parallel/training_keys.hpp"
#include "jobs/sweep/results_table.hpp"

namespace ranksweep::sweep {
namespace {

constexpr double kBytesOfSmallFile = 1 << 18;

template <typename T, typename Same>
std::size_t place_in(std::vector<T>& values, const T& value, Same is_same) {
  const auto found = std::ranges::find_if(values, is_same);
  if (found != values.end()) return found - values.begin();
  values.push_back(value);
  return values.size() - 1;
}

class ChosenJob final : public runner::Job {
 public:
  ChosenJob(spec::Spec spec, const std::vector<EstimatedPoint>& points) : spec_(std::move(spec)) {
    search::Sweep& sweep = spec_.sweep;
    add_batches(points);
    for (const auto& [point, detail] : points) {
      const std::string& name = point.cluster.name;
      place_in(sweep.clusters, point.cluster, [&](const hardware::Cluster& each) { return each.name == name; });
    }
    sweep.layout = {};
    for (const EstimatedPoint& each : points) add(each);
    sweep.keep_best = static_cast<int>(points.size());
    spec::write_texts(spec_);
    const std::int64_t rows = std::ssize(points);
    plan_ = {.layout = {.kind = store::FileKind::sweep,
                        .attributes = {{"legal_points", rows},
                                       {"illegal_points", std::int64_t{0}},
                                       {"duplicate_points", std::int64_t{0}},
                                       {"settings", sweep.setting_count()},
                                       {"keep_best", rows}},
                        .texts = stored_texts(spec_),
                        .schemas = {results_schema(sweep, rows)}},
             .blocks = 1,
             .item_name = "points",
             .items = rows};
  }

  const runner::JobPlan& plan() const override { return plan_; }
  std::unique_ptr<runner::Worker> make_worker() const override { return std::make_unique<Writer>(*this); }
  double estimate_bytes() const override { return kBytesOfSmallFile; }
  std::string describe(format::Format /*format*/) const override { return ""; }
  std::string summarise(const std::string& /*path*/, format::Format /*format*/) const override { return ""; }

 private:
  class Writer final : public runner::Worker {
   public:
    explicit Writer(const ChosenJob& job) : job_(job) {}

    void compute(std::int64_t /*block*/, runner::BlockOutput& output) override {
      const std::int64_t rows = job_.plan_.items;
      search::ResultRows columns(job_.spec_.sweep);
      output.write({"/results", 0, rows, 0, rows}, columns.emit(job_.chosen_, job_.estimates_));
      output.count(rows);
    }

   private:
    const ChosenJob& job_;
  };

  // A spec's trainings are a product of axes, so a moved batch joins every one of them.
  void add_batches(const std::vector<EstimatedPoint>& points) {
    for (const EstimatedPoint& each : points) {
      const int batch = each.point.training.global_batch;
      std::vector<parallel::Training>& trainings = spec_.sweep.trainings;
      if (std::ranges::count(trainings, batch, &parallel::Training::global_batch) > 0) continue;
      for (parallel::Training training : std::vector(trainings)) {
        if (std::exchange(training.global_batch, batch) == trainings[0].global_batch) trainings.push_back(training);
      }
    }
    spec::write_texts(spec_);
    spec_ = spec::load_spec_text(spec_.resolved_text, "the plan's spec");
  }

  void add(const EstimatedPoint& estimated) {
    search::Sweep& sweep = spec_.sweep;
    const parallel::Point& point = estimated.point;
    parallel::Layout layout = point.layout;
    // Balanced again without the headroom, it would be another split.
    const parallel::Arrangement& arrangement = estimated.detail.arrangement;
    if (layout.split.kind == parallel::SplitKind::balanced && std::ranges::is_sorted(arrangement.pool_order) &&
        layout.method().copies == 1)
      layout.split = {parallel::SplitKind::layers, arrangement.chunk_layers};
    for (const parallel::LayoutKey& key : parallel::layout_keys()) {
      const KeyValue value = key.get(layout);
      const bool is_unsaid = key.measure == Measure::text && value == key.get(parallel::Layout{});
      if (!is_unsaid) place_in(sweep.layout[key].values, value, [&](const KeyValue& each) { return each == value; });
    }
    const auto is_same_training = [&](const parallel::Training& each) {
      return std::ranges::all_of(parallel::training_keys(), [&](const parallel::TrainingKey& key) {
        return cell_text(key, key.get(each)) == cell_text(key, key.get(point.training));
      });
    };
    const auto model = std::ranges::find(sweep.models, point.model.name, &model::Model::name) - sweep.models.begin();
    const auto cluster =
        std::ranges::find(sweep.clusters, point.cluster.name, &hardware::Cluster::name) - sweep.clusters.begin();
    const auto training = std::ranges::find_if(sweep.trainings, is_same_training) - sweep.trainings.begin();
    chosen_.push_back({sweep.setting_number(model, cluster, training), std::ssize(chosen_), layout});
    estimates_.push_back(estimated.detail.estimate);
  }

  spec::Spec spec_;
  runner::JobPlan plan_;
  std::vector<search::ChosenPoint> chosen_;
  std::vector<training::Estimate> estimates_;
};

}  // namespace

std::unique_ptr<runner::Job> make_chosen_job(spec::Spec spec, const std::vector<EstimatedPoint>& points) {
  return std::make_unique<ChosenJob>(std::move(spec), points);
}

}  // namespace ranksweep::sweep
