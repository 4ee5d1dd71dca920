#include "core/training/stage_table.hpp"

namespace ranksweep::training {

bool StageTable::serves(const PipelineCut& cut) {
  return cut.method->closed_form && cut.setting().pattern->has_one_kind_of_layer() && !cut.has_mean_pieces() &&
         cut.mtp_chunk < 0;
}

void StageTable::begin(const PipelineCut& cut, const parallel::LayerOptions& layer, StatePlan& state) {
  cut_ = &cut;
  state_ = &state;
  ++point_;
  if (const Key key{cut.grid->number(), layer, state.policy.each_microbatch()}; std::exchange(key_, key) != key)
    ++options_;
  if (const std::pair shape(cut.grid->family(), cut.map); std::exchange(shape_, shape) != shape) {
    kinds_.clear();
    kind_rows_.clear();
    used_rows_ = 0;
  }
  for (int pool = 0; pool < cut.setting().pools(); ++pool)
    pool_pieces_[pool] = &state.pieces[pool]->costs(cut.piece_options(layer));
  place_kinds_.clear();
  for (int lane = 0; lane < cut.grid->lanes(); ++lane) {
    for (int stage = 0; stage < cut.pp(); ++stage) place_kinds_.push_back(kind_of(lane, stage));
  }
  kind_rows_.resize(kinds_.size() * (cut.setting().model->layers + 1));
  cells_.resize(std::max(cells_.size(), place_kinds_.size() * kCellsOfAStage));
}

int StageTable::kind_of(int lane, int stage) {
  const StageSite& site = cut_->site(lane, stage);
  Kind kind{.pools = {0, site.pool, 0}, .is_first = stage == 0, .is_last = stage == cut_->pp() - 1};
  if (cut_->pp() > 1) {
    const Boundary& previous = cut_->links->boundaries[site.previous];
    const Boundary& next = cut_->links->boundaries[site.next];
    kind.pools = {previous.pool, site.pool, next.next_pool};
    kind.hops = {previous.hop, next.hop};
  }
  const auto index = std::ranges::find(kinds_, kind) - kinds_.begin();
  if (index == std::ssize(kinds_)) kinds_.push_back(kind);
  return static_cast<int>(index);
}

model::PieceCounts StageTable::pieces_in(const Row& row, int stage, int slot) const {
  const model::LayerPattern& pattern = *cut_->setting().pattern;
  model::PieceCounts counts = pattern.layers_between(0, row.slot_layers[slot]);
  if (stage == 0 && slot == 0) counts[model::kEmbedding] = 1;
  if (stage == cut_->pp() - 1 && slot == cut_->vpp() - 1) {
    counts[pattern.head()] = 1;
    if (pattern.has_mtp()) counts[pattern.mtp()] = 1;
  }
  return counts;
}

StageTable::Row& StageTable::row(int place, int layers) {
  const model::Model& model = *cut_->setting().model;
  Row*& known = kind_rows_[place_kinds_[place] * (model.layers + 1) + layers];
  if (known != nullptr) return *known;
  if (used_rows_ == rows_.size()) rows_.emplace_back();
  Row& made = *(known = &rows_[used_rows_++]);

  const int stage = place % cut_->pp();
  std::vector<int>& slots = made.slot_layers;
  parallel::spread_over_slots(layers, *cut_->map, stage, model.mtp_layers, slots);
  made.group = stage_alone(
      *cut_, place / cut_->pp(), stage, [&](int slot) { return slots[slot]; },
      [&](int slot) { return pieces_in(made, stage, slot); });
  made.layers_in_each_chunk = std::ranges::count(slots, slots[0]) == cut_->vpp() ? slots[0] : -1;
  made.options = made.point = 0;
  return made;
}

void StageTable::time_passes(int place, Row& row) {
  row.options = options_;
  row.group.site = cut_->links->sites[place];
  row.passes.pieces = {pool_pieces_[row.group.site.pool]->data()};
  row.passes.leading_rounds = row.passes.trailing_rounds = cut_->round();
  MicrobatchTimer<double>::time(*cut_, row.group, row.passes.pieces, OptionsOfPoints<double>::of({&key_.layer}),
                                row.passes.microbatch);
  row.slot_seconds.clear();
}

void StageTable::fill(int place, int layers, Cell& cell) {
  Row& own = row(place, layers);
  if (own.options != options_) time_passes(place, own);
  if (own.point != point_) {
    own.point = point_;
    own.state = &state_of(*cut_, own.group, *state_);
    own.waits = step_end_waits<double>(*cut_, state_->policy, own.group, *own.state, own.passes,
                                       OptionsOfPoints<double>::of({&key_.layer}));
  }
  const schedules::MicrobatchSeconds<double>& seconds = own.passes.microbatch.seconds;
  cell = {.point = point_,
          .layers = layers,
          .seconds = seconds.total(),
          .delay = seconds.forward.first_chunk + seconds.forward.transit + seconds.backward.first_chunk +
                   seconds.backward.transit,
          .update = own.waits.update,
          .row = &own};
}

void StageTable::weigh(int place, Cell& cell, int microbatches) const {
  const Row& own = *cell.row;
  cell.microbatches = microbatches;
  cell.memory_share =
      training::memory_share(cut_->setting().pool(own.group.site.pool), own.state->memory,
                             looped_pass_memory(*cut_, own.group, place % cut_->pp(), microbatches, own.passes.pieces));
}

void StageTable::time_slots(int place, Row& row) {
  const int stage = place % cut_->pp();
  const int vpp = cut_->vpp();
  row.slot_seconds.resize(vpp);
  for (int slot = 0; slot < vpp; ++slot) {
    const bool repeats = slot > 1 && slot < vpp - 1 && row.slot_layers[slot] == row.slot_layers[slot - 1];
    row.slot_seconds[slot] =
        repeats ? row.slot_seconds[slot - 1]
                : chunk_seconds(*cut_, row.passes, cut_->map->chunk_at(stage, slot), pieces_in(row, stage, slot))
                      .there_and_back();
  }
}

}  // namespace ranksweep::training
