// The keys and rules of the pipeline's options.
#include <numeric>

#include "core/model/model_keys.hpp"
#include "core/parallel/arrangement.hpp"
#include "core/parallel/launch_rules.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Stack;

constexpr Rule kVppNeedsPipeline{"vpp_needs_pipeline", "vpp above 1 needs pp above 1", "vpp pp"};
constexpr Rule kPpDividesLayers{
    "pp_divides_layers", "pp must divide layers (plus 2 with ends_as_layers), unless the split is balanced or listed",
    "pp layers"};
constexpr Rule kVppDividesLayers{"vpp_divides_layers",
                                 "vpp must divide the layers of a stage, unless the split is balanced or listed",
                                 "vpp pp layers"};
constexpr Rule kPpDividesMicrobatches{
    "pp_divides_microbatches",
    "with vpp above 1, pp must divide global_batch / (micro_batch x dp), or microbatch_group must",
    "pp global_batch micro_batch dp"};
constexpr Rule kSplitMatchesLayers{"split_matches_layers",
                                   "split.layers must have pp or pp x vpp entries that add up to layers",
                                   "entries sum pp vpp layers"};
constexpr Rule kEnoughLayers{
    "enough_layers", "every stage needs a layer, and so does every chunk but the first and the last", "layers pp vpp"};

constexpr Rule kLayoutHasEveryLayer{"layout_has_every_layer",
                                    "pipeline_layout must have a t for each of layers, and an m for each of mtp_layers",
                                    "pipeline_layout layers mtp_layers"};
constexpr Rule kLayoutHasEveryChunk{"layout_has_every_chunk",
                                    "pipeline_layout must have pp x vpp parts, or pp with dualpipe", "parts pp vpp"};
constexpr Rule kLayoutSetsSplit{"layout_sets_split", "pipeline_layout sets the split, so split must be left out",
                                "split"};
constexpr Rule kDualPipeIsEven{"dualpipe_is_even",
                               "dualpipe needs an even pp, and an even global_batch / (micro_batch x dp)",
                               "pp global_batch micro_batch dp"};
// Their tasks grow with the square of pp, and all are run.
constexpr int kDeepestWithoutClosedForm = 256;
constexpr Rule kScheduleTakesDepth{"schedule_takes_depth", "zb-v and the DualPipe schedules take a pp of at most 256",
                                   "pp schedule"};
constexpr Rule kEpOverlapNeedsInterleaving{
    "ep_overlap_needs_interleaving", "in a pipeline, ep_overlap needs 1f1b with vpp above 1, or a DualPipe schedule",
    "pp vpp schedule"};
constexpr Rule kLayersCoverTreated{"layers_cover_treated", "recompute_layers and offload_layers must not exceed layers",
                                   "recompute_layers offload_layers layers"};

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

bool offers_vpp(const Setting& setting, const Layout& layout) {
  return !setting.runs_on(Stack::megatron_deepspeed) || layout.vpp == 1;
}

// PyTorch's distributed/pipelining has the others.
bool offers_schedule(const Setting& setting, const Layout& layout) {
  using enum schedules::Schedule;
  const bool is_in_pytorch = layout.schedule == gpipe || layout.schedule == zb_v || layout.schedule == dualpipe_v;
  return layout.schedule == one_f_one_b || (is_in_pytorch && setting.runs_on(Stack::torchtitan));
}

// GPipe is no quicker than 1F1B, and holds more.
bool is_schedule_worth_trying(const Setting& /*setting*/, const Layout& layout) {
  return layout.schedule != schedules::Schedule::gpipe;
}

bool offers_ends_as_layers(const Setting& setting, const Layout& layout) {
  return setting.runs_on_current_stack() || setting.runs_on(Stack::megatron_deepspeed) || !layout.ends_as_layers;
}

bool offers_split(const Setting& setting, const Layout& layout) {
  return setting.runs_on_current_stack() || layout.split.kind == SplitKind::even;
}

// Megatron recomputes as many layers in every chunk.
bool offers_recompute_layers(const Setting& setting, const Layout& layout) {
  return !hardware::is_megatron(setting.training->stack) ||
         layout.recompute_layers % (std::int64_t{layout.pp} * layout.vpp) == 0;
}

bool offers_offload_layers(const Setting& setting, const Layout& layout) {
  return layout.offload_layers == 0 ||
         (setting.runs_on(Stack::megatron_core) && layout.pp == 1 && layout.offload_layers < setting.model->layers);
}

// With two copies of the model, each has one chunk a stage.
int model_vpp(const PipelineOptions& options) { return options.vpp / options.method().copies; }

const Rule* check_even_split(int layers, int pp, const PipelineOptions& options) {
  const int slots = layers + (options.ends_as_layers ? 2 : 0);
  if (slots % pp != 0) return &kPpDividesLayers;
  return slots / pp % model_vpp(options) != 0 ? &kVppDividesLayers : nullptr;
}

const Rule* check_balanced_split(int layers, int pp, const PipelineOptions& options) {
  // This first, since it keeps the sum below from being long.
  if (layers + 2 < std::int64_t{pp} * model_vpp(options)) return &kEnoughLayers;
  const int head_stage = options.method().last_chunks_stage(pp, options.vpp);
  int least = 0;
  for (int stage = 0; stage < pp; ++stage) least += least_stage_layers(model_vpp(options), stage, head_stage);
  return layers < least ? &kEnoughLayers : nullptr;
}

const Rule* check_listed_split(int layers, int pp, const PipelineOptions& options) {
  const std::vector<int>& listed = options.split.layers;
  const int entries = static_cast<int>(listed.size());
  if (entries != pp && entries != std::int64_t{pp} * model_vpp(options)) return &kSplitMatchesLayers;
  if (std::accumulate(listed.begin(), listed.end(), std::int64_t{0}) != layers) return &kSplitMatchesLayers;
  const int head_stage = options.method().last_chunks_stage(pp, options.vpp);
  for (int entry = 0; entry < entries; ++entry) {
    const int least_in_chunk = entry == 0 || entry == entries - 1 ? 0 : 1;
    const int least = entries == pp ? least_stage_layers(model_vpp(options), entry, head_stage) : least_in_chunk;
    if (listed[entry] < least) return &kEnoughLayers;
  }
  return nullptr;
}

const Rule* check_stage_layout(const model::Model& model, int pp, const PipelineOptions& options) {
  const StageLayout& layout = options.pipeline_layout;
  const std::vector<int>& chunks = layout.chunk_layers;
  if (std::reduce(chunks.begin(), chunks.end()) != model.layers || layout.mtp_layers != model.mtp_layers)
    return &kLayoutHasEveryLayer;
  if (std::ssize(chunks) != std::int64_t{pp} * model_vpp(options)) return &kLayoutHasEveryChunk;
  return options.split.layers == chunks ? nullptr : &kLayoutSetsSplit;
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
          {.automatic = every_vpp, .offered = offers_vpp, .launch_rule = vpp_rule, .nesting = 1}),
      layout_key<&Layout::schedule>(kGroup, {.name = "schedule", .meaning = "Pipeline schedule"},
                                    {.automatic = schedules_with_a_closed_form,
                                     .offered = offers_schedule,
                                     .worth_trying = is_schedule_worth_trying}),
      layout_key<&Layout::ends_as_layers>(
          kGroup,
          {.name = "ends_as_layers",
           .meaning = "Whether the embedding and the loss count as layers when stages are cut"},
          {.offered = offers_ends_as_layers}),
      layout_key<&Layout::split>(kGroup, {.name = "split", .meaning = "How the layers are shared among the stages"},
                                 {.offered = offers_split, .nesting = -1}),
      layout_key<&Layout::pipeline_layout>(
          kGroup, {.name = "pipeline_layout", .meaning = "Megatron's layout string, which sets split and vpp"}),
      layout_key<&Layout::recompute_layers>(
          kGroup,
          {.name = "recompute_layers",
           .most = model::kMostLayers,
           .meaning = "Layers of the model that are recomputed in full"},
          {.automatic = only_zero, .offered = offers_recompute_layers, .launch_rule = recompute_layers_rule}),
      layout_key<&Layout::offload_layers>(kGroup,
                                          {.name = "offload_layers",
                                           .most = model::kMostLayers,
                                           .meaning = "Layers of the model whose activations wait on the host"},
                                          {.automatic = only_zero, .offered = offers_offload_layers}),
  };
}

PipelineFacts PipelineFacts::of(const Setting& setting, const Grid& grid) {
  return {.pp = grid.pp,
          .fills_rounds = grid.pp > 1 && can_share_batch(setting, grid, std::max(grid.pp, grid.microbatch_group)),
          .fills_pairs = grid.pp > 1 && can_share_batch(setting, grid, 2),
          .ep_overlap = grid.ep_overlap};
}

void normalise(const PipelineFacts& facts, PipelineOptions& options) {
  if (const std::vector<int>& chunks = options.pipeline_layout.chunk_layers; !chunks.empty()) {
    if (options.split.kind == SplitKind::even) options.split = {SplitKind::layers, chunks};
    const bool sets_vpp = options.vpp == 1 && chunks.size() % facts.pp == 0;
    if (sets_vpp) options.vpp = static_cast<int>(chunks.size()) / facts.pp;
  }
  if (facts.pp == 1 && options.split.kind == SplitKind::balanced) options.split.kind = SplitKind::even;
  if (facts.pp == 1 && options.vpp == 1) options.schedule = PipelineOptions{}.schedule;
  if (options.vpp == 1) options.vpp = std::max(1, options.method().only_vpp);
  if (facts.pp == 1 || options.split.kind != SplitKind::even) options.ends_as_layers = false;
}

const Rule* check_options(const Setting& setting, const PipelineFacts& facts, const PipelineOptions& options) {
  const schedules::Method& method = options.method();
  if (options.vpp > 1 && facts.pp == 1) return &kVppNeedsPipeline;
  if (method.only_vpp > 0 && options.vpp != method.only_vpp) return method.vpp_rule;
  if (!method.closed_form && facts.pp > kDeepestWithoutClosedForm) return &kScheduleTakesDepth;
  const model::Model& model = *setting.model;
  const Rule* broken = options.pipeline_layout.is_given() ? check_stage_layout(model, facts.pp, options)
                                                          : check_split(model.layers, facts.pp, options);
  if (broken != nullptr) return broken;
  if (std::max(options.recompute_layers, options.offload_layers) > model.layers) return &kLayersCoverTreated;
  const bool interleaves = method.closed_form && options.vpp > 1;
  if (facts.ep_overlap && facts.pp > 1 && !interleaves && !method.pairs_passes) return &kEpOverlapNeedsInterleaving;
  if (method.copies > 1) return facts.pp % 2 == 0 && facts.fills_pairs ? nullptr : &kDualPipeIsEven;
  return interleaves && !facts.fills_rounds ? &kPpDividesMicrobatches : nullptr;
}

}  // namespace ranksweep::parallel
