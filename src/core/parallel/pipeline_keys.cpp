// The keys and rules of the pipeline's options.
#include <numeric>

#include "core/parallel/arrangement.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

constexpr Rule kVppNeedsPipeline{"vpp_needs_pipeline", "vpp above 1 needs pp above 1", "vpp pp"};
constexpr Rule kPpDividesLayers{
    "pp_divides_layers", "pp must divide layers (plus 2 with ends_as_layers), unless the split is balanced or listed",
    "pp layers"};
constexpr Rule kVppDividesLayers{"vpp_divides_layers",
                                 "vpp must divide the layers of a stage, unless the split is balanced or listed",
                                 "vpp pp layers"};
constexpr Rule kPpDividesMicrobatches{"pp_divides_microbatches",
                                      "with vpp above 1, pp must divide global_batch / (micro_batch x dp)",
                                      "pp global_batch micro_batch dp"};
constexpr Rule kSplitMatchesLayers{"split_matches_layers",
                                   "split.layers must have pp or pp x vpp entries that add up to layers",
                                   "entries sum pp vpp layers"};
constexpr Rule kEnoughLayers{
    "enough_layers", "every stage needs a layer, and so does every chunk but the first and the last", "layers pp vpp"};

std::vector<int> every_vpp(const Setting& setting) {
  std::vector<int> values(setting.model->layers / 2 + 1);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

// The others are run task by task, which is too slow to try unasked.
std::vector<int> schedules_with_a_closed_form(const Setting& /*setting*/) {
  std::vector<int> schedules;
  for (int index = 0; index < std::ssize(schedules::kMethods); ++index) {
    if (schedules::kMethods[index]->closed_form) schedules.push_back(index);
  }
  return schedules;
}

bool offers_vpp(hardware::Stack stack, const Layout& layout) {
  return stack != hardware::Stack::megatron_deepspeed || layout.vpp == 1;
}
bool offers_schedule(hardware::Stack /*stack*/, const Layout& layout) {
  return layout.schedule == schedules::Schedule::one_f_one_b;
}
bool offers_ends_as_layers(hardware::Stack stack, const Layout& layout) {
  return stack == hardware::Stack::megatron_core || stack == hardware::Stack::megatron_deepspeed ||
         !layout.ends_as_layers;
}
bool offers_split(hardware::Stack stack, const Layout& layout) {
  return stack == hardware::Stack::megatron_core || layout.split.kind == SplitKind::even;
}

const Rule* check_even_split(int layers, int pp, const PipelineOptions& options) {
  const int slots = layers + (options.ends_as_layers ? 2 : 0);
  if (slots % pp != 0) return &kPpDividesLayers;
  return slots / pp % options.vpp != 0 ? &kVppDividesLayers : nullptr;
}

const Rule* check_balanced_split(int layers, int pp, const PipelineOptions& options) {
  // This first, since it keeps the sum below from being long.
  if (layers + 2 < std::int64_t{pp} * options.vpp) return &kEnoughLayers;
  const int head_stage = options.method().last_chunks_stage(pp, options.vpp);
  int least = 0;
  for (int stage = 0; stage < pp; ++stage) least += least_stage_layers(options.vpp, stage, head_stage);
  return layers < least ? &kEnoughLayers : nullptr;
}

const Rule* check_listed_split(int layers, int pp, const PipelineOptions& options) {
  const std::vector<int>& listed = options.split.layers;
  const int entries = static_cast<int>(listed.size());
  if (entries != pp && entries != std::int64_t{pp} * options.vpp) return &kSplitMatchesLayers;
  if (std::accumulate(listed.begin(), listed.end(), std::int64_t{0}) != layers) return &kSplitMatchesLayers;
  const int head_stage = options.method().last_chunks_stage(pp, options.vpp);
  for (int entry = 0; entry < entries; ++entry) {
    const int least_in_chunk = entry == 0 || entry == entries - 1 ? 0 : 1;
    const int least = entries == pp ? least_stage_layers(options.vpp, entry, head_stage) : least_in_chunk;
    if (listed[entry] < least) return &kEnoughLayers;
  }
  return nullptr;
}

const Rule* check_split(int layers, int pp, const PipelineOptions& options) {
  switch (options.split.kind) {
    case SplitKind::even: return check_even_split(layers, pp, options);
    case SplitKind::balanced: return check_balanced_split(layers, pp, options);
    case SplitKind::layers: break;
  }
  return check_listed_split(layers, pp, options);
}

}  // namespace

std::vector<LayoutKey> pipeline_keys() {
  constexpr KeyGroup kGroup = KeyGroup::pipeline;
  return {
      layout_key<&Layout::vpp>(
          kGroup, {.name = "vpp", .least = 1, .most = 1024, .meaning = "Model chunks on each pipeline stage"},
          {.automatic = every_vpp, .offered = offers_vpp, .nesting = 1}),
      layout_key<&Layout::schedule>(kGroup, {.name = "schedule", .meaning = "Pipeline schedule"},
                                    {.automatic = schedules_with_a_closed_form, .offered = offers_schedule}),
      layout_key<&Layout::ends_as_layers>(
          kGroup,
          {.name = "ends_as_layers",
           .meaning = "Whether the embedding and the loss count as layers when stages are cut"},
          {.offered = offers_ends_as_layers}),
      layout_key<&Layout::split>(kGroup, {.name = "split", .meaning = "How the layers are shared among the stages"},
                                 {.offered = offers_split, .nesting = -1}),
  };
}

PipelineFacts PipelineFacts::of(const Setting& setting, const Grid& grid) {
  return {.pp = grid.pp, .fills_rounds = grid.pp > 1 && can_share_batch(setting, grid, grid.pp)};
}

void normalise(const PipelineFacts& facts, PipelineOptions& options) {
  if (facts.pp == 1 && options.split.kind == SplitKind::balanced) options.split.kind = SplitKind::even;
  if (facts.pp == 1 && options.vpp == 1) options.schedule = PipelineOptions{}.schedule;
  if (options.vpp == 1) options.vpp = std::max(1, options.method().only_vpp);
  if (facts.pp == 1 || options.split.kind != SplitKind::even) options.ends_as_layers = false;
}

const Rule* check_options(const Setting& setting, const PipelineFacts& facts, const PipelineOptions& options) {
  const schedules::Method& method = options.method();
  if (options.vpp > 1 && facts.pp == 1) return &kVppNeedsPipeline;
  if (method.only_vpp > 0 && options.vpp != method.only_vpp) return method.vpp_rule;
  if (const Rule* broken = check_split(setting.model->layers, facts.pp, options)) return broken;
  const bool takes_rounds = method.microbatch_multiple(facts.pp, options.vpp) > 1;
  return takes_rounds && !facts.fills_rounds ? &kPpDividesMicrobatches : nullptr;
}

}  // namespace ranksweep::parallel
