// The keys and rules of data parallelism's options.
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

constexpr Rule kReplicasNeedWholeGradients{
    "replicas_need_whole_gradients",
    "placement replicas needs zero 0 or 1, because its pools run different numbers of microbatches", "zero"};

bool offers_zero(hardware::Stack stack, const Layout& layout) {
  if (stack == hardware::Stack::pytorch_fsdp) return layout.zero != 1;
  return layout.zero <= 1 || (stack == hardware::Stack::megatron_deepspeed && layout.pp == 1);
}
bool offers_dp_overlap(hardware::Stack stack, const Layout& layout) {
  return stack == hardware::Stack::megatron_core || layout.pp == 1 || !layout.dp_overlap;
}

}  // namespace

std::vector<LayoutKey> data_keys() {
  constexpr KeyGroup kGroup = KeyGroup::data;
  return {
      layout_key<&Layout::zero>(kGroup, {.name = "zero", .most = 3, .meaning = "ZeRO stage"}, {.offered = offers_zero}),
      layout_key<&Layout::dp_overlap>(
          kGroup, {.name = "dp_overlap", .meaning = "Whether data-parallel collectives run beside compute"},
          {.offered = offers_dp_overlap}),
  };
}

DataFacts DataFacts::of(const Setting& /*setting*/, const Grid& grid) {
  return {.has_pipeline = grid.pp > 1, .placement = grid.placement};
}

// With one replica these options have no effect, but they are kept as they are given.
void normalise(const DataFacts& /*facts*/, DataOptions& /*options*/) {}

const Rule* check_options(const Setting& /*setting*/, const DataFacts& facts, const DataOptions& options) {
  return facts.placement == Placement::replicas && options.zero > 1 ? &kReplicasNeedWholeGradients : nullptr;
}

}  // namespace ranksweep::parallel
