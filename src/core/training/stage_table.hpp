// What a stage costs with so many layers. In a model with one kind of layer, that does not depend on the other stages,
// so a balancer's trials, the like stages of a pipeline and neighbouring points all share the rows.
#pragma once

#include <deque>

#include "core/training/step_time.hpp"

namespace ranksweep::training {

class StageTable {
 public:
  // Of every stage of one kind.
  struct Row {
    StageGroup group;
    std::vector<int> slot_layers;
    int layers_in_each_chunk = 0;  // -1 when the chunks differ
    std::uint64_t options = 0;     // what the next two are for
    GroupPasses<double> passes;
    std::vector<double> slot_seconds;  // empty until they are asked for
    std::uint64_t point = 0;           // what the next two are for
    const StageState* state = nullptr;
    StepEndWaits<double> waits;
  };

  // Of one stage. It repeats what every trial reads, so that a trial touches little memory.
  struct Cell {
    std::uint64_t point = 0;
    int layers = 0;
    int microbatches = 0;  // that the memory is for
    double memory_share = 0;
    double seconds = 0;  // of a microbatch
    double delay = 0;    // of the later stages' start and of its own end, as it hands on the first and the last
    double update = 0;
    Row* row = nullptr;
  };

  static bool serves(const PipelineCut& cut);

  // The later calls are about this point, with the cut's order of the pools. All three must outlive them.
  void begin(const PipelineCut& cut, const parallel::LayerOptions& layer, StatePlan& state);

  // `place` counts the stages by lane. A cell lasts until the next call for its place.
  Cell& cell(int place, int layers) {
    Cell& found = cells_[place * kCellsOfAStage + layers % kCellsOfAStage];
    if (found.point != point_ || found.layers != layers) fill(place, layers, found);
    return found;
  }
  double memory_share(int place, Cell& cell, int microbatches) const {
    if (cell.microbatches != microbatches) weigh(place, cell, microbatches);
    return cell.memory_share;
  }
  // The forward and backward pass of each of the stage's chunks.
  const double* slot_seconds(int place, Row& row) {
    if (row.slot_seconds.empty()) time_slots(place, row);
    return row.slot_seconds.data();
  }

 private:
  static constexpr unsigned kCellsOfAStage = 16;

  // What the rows' passes are for.
  struct Key {
    std::uint64_t grid = 0;
    parallel::LayerOptions layer;
    parallel::StateTraffic traffic;

    bool operator==(const Key&) const = default;
  };

  // All that tells two stages with as many layers apart.
  struct Kind {
    std::array<int, 3> pools{};  // of the previous stage, of this one and of the next
    std::array<parallel::Hop, 2> hops{};
    bool is_first = false;
    bool is_last = false;

    bool operator==(const Kind&) const = default;
  };

  int kind_of(int lane, int stage);
  model::PieceCounts pieces_in(const Row& row, int stage, int slot) const;
  Row& row(int place, int layers);
  void time_passes(int place, Row& row);
  void fill(int place, int layers, Cell& cell);
  void weigh(int place, Cell& cell, int microbatches) const;
  void time_slots(int place, Row& row);

  const PipelineCut* cut_ = nullptr;
  StatePlan* state_ = nullptr;
  std::pair<std::uint64_t, const schedules::ChunkMap*> shape_;  // the family of grids and the map that the rows are for
  Key key_;
  std::uint64_t options_ = 1;  // this and the next count changes
  std::uint64_t point_ = 0;
  std::array<const layers::PieceCosts*, hardware::kMostPools> pool_pieces_{};
  std::vector<Kind> kinds_;
  std::vector<int> place_kinds_;
  std::vector<Row*> kind_rows_;  // by kind, then by layers
  std::deque<Row> rows_;
  std::size_t used_rows_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace ranksweep::training
