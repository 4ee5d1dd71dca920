#include "core/training/passes.hpp"

#include "core/parallel/arrangement.hpp"
#include "core/training/pass_formulas.hpp"

namespace ranksweep::training {
namespace {

void share_microbatches(const PipelinePlan& plan, Passes<double>& passes) {
  if (plan.grid->lanes() == 1) return passes.lane_microbatches.assign(1, plan.microbatches_of_one_lane());
  std::vector<double> slowest(plan.grid->lanes());
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    double& seconds = slowest[plan.groups[index].lane];
    seconds = std::max(seconds, passes.groups[index].microbatch.seconds.total());
  }
  share_among_lanes(plan, slowest, passes.lane_microbatches);
}

void list_chunk_seconds(const PipelinePlan& plan, const Passes<double>& passes, int lane,
                        std::vector<schedules::ChunkSeconds>& chunks) {
  chunks.resize(plan.map->chunks());
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    if (group.lane != lane) continue;
    for (int stage = group.first; stage < group.first + group.count; ++stage) {
      for (int slot = 0; slot < plan.vpp(); ++slot) {
        const int chunk = plan.map->chunk_at(stage, slot);
        chunks[chunk] = chunk_seconds(plan, passes.groups[index], chunk, plan.chunk_pieces[chunk]);
      }
    }
  }
}

void fill_from_walks(const PipelinePlan& plan, TaskTimer& timer, Passes<double>& passes) {
  const double other_chunks = std::max(1, plan.vpp() - 1);
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    GroupPasses<double>& own = passes.groups[index];
    const schedules::TaskWalk& walk = timer.walks(plan, own.microbatches)[group.first];
    own.memory = walked_pass_memory(plan, group, walk, own.pieces);
    own.leading_rounds = walk.leading_tasks / other_chunks;
    own.trailing_rounds = walk.trailing_tasks / other_chunks;
  }
}

}  // namespace

void share_among_lanes(const PipelineCut& cut, const std::vector<double>& slowest_stages,
                       std::vector<int>& microbatches) {
  const int multiple = cut.method->microbatch_multiple(cut.round(), cut.vpp());
  parallel::share_batch(cut.setting(), cut.grid->grid(), cut.vpp(), multiple, slowest_stages, microbatches);
}

schedules::ChunkSeconds chunk_seconds(const PipelineCut& cut, const GroupPasses<double>& own, int chunk,
                                      const model::PieceCounts& counts) {
  schedules::ChunkSeconds seconds;
  for (model::Piece piece = 0; piece < cut.setting().pattern->pieces(); ++piece) {
    if (counts[piece] == 0) continue;
    for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
      seconds.pass[pass] += counts[piece] * own.pieces.device(piece, static_cast<schedules::Pass>(pass)) *
                            own.microbatch.stretch[piece][pass];
    }
  }
  for (const schedules::Pass pass : schedules::kSendingPasses) {
    const schedules::Heading heading = cut.map->output_of(pass, chunk);
    if (heading == schedules::Heading::nowhere) continue;
    const auto& send = own.microbatch.sends[index_of(pass)][index_of(heading)];
    seconds.pass[index_of(pass)] += send.hold;
    seconds.transit[index_of(pass)] = send.transit;
  }
  return seconds;
}

void time_passes(const PipelinePlan& plan, const parallel::LayerOptions& options, TaskWorkspace& workspace,
                 Passes<double>& passes) {
  const std::optional<schedules::Looping>& closed_form = plan.method->closed_form;
  time_microbatches<double>(plan, OptionsOfPoints<double>::of({&options}), passes);
  share_microbatches(plan, passes);
  const bool runs_tasks = !closed_form || may_stall(plan, plan.has_like_chunks) || has_long_end(plan, passes);
  for (int lane = 0; lane < plan.grid->lanes(); ++lane) {
    const int microbatches = passes.lane_microbatches[lane] / plan.method->copies;
    schedules::StageClock<double>* clocks = &passes.clocks[static_cast<std::size_t>(lane) * plan.pp()];
    if (runs_tasks) list_chunk_seconds(plan, passes, lane, workspace.chunks);
    if (closed_form) {
      schedules::ClosedForm<double>::time(*closed_form, plan.shape(microbatches), clocks);
      if (runs_tasks) workspace.timer.add_stalls(plan, microbatches, workspace.chunks, clocks);
    } else {
      workspace.timer.time(plan, microbatches, workspace.chunks, clocks);
    }
  }
  take_clocks(plan, passes);
  if (closed_form) {
    fill_from_closed_form(plan, passes);
  } else {
    fill_from_walks(plan, workspace.timer, passes);
  }
}

}  // namespace ranksweep::training
