// The keys and rules of the options that change a layer's work.
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

constexpr Rule kSpDividesSequence{"sp_divides_sequence", "with sequence_parallel, tp must divide seq_len / cp",
                                  "tp seq_len cp"};
constexpr Rule kExpertsNeedSp{"experts_need_sp", "a model with experts needs sequence_parallel when tp is above 1",
                              "tp"};
constexpr Rule kTpOverlapNeedsSp{"tp_overlap_needs_sp", "tp_overlap needs sequence_parallel", "tp"};

bool offers_tp_overlap(hardware::Stack stack, const Layout& layout) {
  return stack == hardware::Stack::megatron_core || !layout.tp_overlap;
}
bool offers_dispatcher(hardware::Stack stack, const Layout& layout) {
  return stack == hardware::Stack::megatron_core || layout.moe_dispatcher == Dispatcher::alltoall;
}
bool offers_recompute(hardware::Stack stack, const Layout& layout) {
  return stack != hardware::Stack::pytorch_fsdp || layout.recompute != Recompute::selective;
}

}  // namespace

std::vector<LayoutKey> layer_keys() {
  constexpr KeyGroup kGroup = KeyGroup::layer;
  return {
      layout_key<&Layout::sequence_parallel>(
          kGroup, {.name = "sequence_parallel", .meaning = "Whether norms and residuals are split over the TP group"}),
      layout_key<&Layout::tp_overlap>(kGroup,
                                      {.name = "tp_overlap", .meaning = "Whether TP collectives run beside GEMMs"},
                                      {.offered = offers_tp_overlap}),
      layout_key<&Layout::cp_comm>(
          kGroup, {.name = "cp_comm", .meaning = "How context-parallel ranks exchange keys and values"}),
      layout_key<&Layout::moe_dispatcher>(kGroup,
                                          {.name = "moe_dispatcher", .meaning = "How tokens reach their experts"},
                                          {.offered = offers_dispatcher}),
      layout_key<&Layout::recompute>(kGroup, {.name = "recompute", .meaning = "What the backward pass computes again"},
                                     {.offered = offers_recompute}),
  };
}

LayerFacts LayerFacts::of(const Setting& setting, const Grid& grid) {
  return {.tp = grid.tp, .cp = grid.cp, .dispatches = setting.model->has_experts() && (grid.ep > 1 || grid.etp > 1)};
}

void normalise(const LayerFacts& facts, LayerOptions& options) {
  constexpr LayerOptions kDefaults;
  if (!facts.dispatches) options.moe_dispatcher = kDefaults.moe_dispatcher;
  if (facts.tp == 1) options.sequence_parallel = options.tp_overlap = false;
  if (facts.cp == 1) options.cp_comm = kDefaults.cp_comm;
}

const Rule* check_options(const Setting& setting, const LayerFacts& facts, const LayerOptions& options) {
  if (options.sequence_parallel) {
    return setting.training->seq_len / facts.cp % facts.tp != 0 ? &kSpDividesSequence : nullptr;
  }
  if (facts.tp > 1 && setting.model->has_experts()) return &kExpertsNeedSp;
  return options.tp_overlap ? &kTpOverlapNeedsSp : nullptr;
}

}  // namespace ranksweep::parallel
