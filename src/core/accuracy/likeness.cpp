#include "core/accuracy/likeness.hpp"

#include <cmath>

#include "core/layers/parameters.hpp"

namespace ranksweep::accuracy {
namespace {

using hardware::Trait;

constexpr double kOtherDevice = 0.5;
constexpr double kOtherArchitecture = 1.5;
constexpr double kOtherStack = 1;
constexpr double kOtherGeneration = 0.25;
constexpr double kOtherWidth = 0.6;  // of the dtype
constexpr double kDoubling = 0.1;
constexpr double kDoubledNetwork = 0.3;

// By how much of the model only that trait exercises.
double weight_of(Trait trait) {
  switch (trait) {
    case Trait::experts:
    case Trait::mixed: return 2;
    case Trait::recurrent:
    case Trait::offload: return 0.8;
    case Trait::sharded:
    case Trait::hybrid_sharded:
    case Trait::plain_attention:
    case Trait::lora: return 0.5;
    default: return 0.2;
  }
}

double doublings(double one, double other) { return std::abs(std::log2(one / other)); }

hardware::Dtype width_of(hardware::Dtype dtype) {
  return dtype == hardware::Dtype::fp16 ? hardware::Dtype::bf16 : dtype;
}

bool has_recurrent_layers(const model::Model& model) {
  using enum model::Mixer;
  return std::ranges::any_of(model.layer_types, [](model::Mixer mixer) {
    return mixer == mamba || mixer == linear_attention || mixer == sparse_attention;
  });
}

EnumSet<Trait> traits_of(const parallel::Point& point) {
  const parallel::Layout& layout = point.layout;
  const parallel::Training& training = point.training;
  const std::pair<Trait, bool> holds[] = {{Trait::experts, point.model.has_experts()},
                                          {Trait::recurrent, has_recurrent_layers(point.model)},
                                          {Trait::tp, layout.tp > 1},
                                          {Trait::pp, layout.pp > 1},
                                          {Trait::cp, layout.cp > 1},
                                          {Trait::sharded, layout.zero >= 2},
                                          {Trait::hybrid_sharded, layout.zero_group > 0},
                                          {Trait::dispatcher, parallel::sends_tokens_once(layout.moe_dispatcher)},
                                          {Trait::ep_overlap, layout.ep_overlap},
                                          {Trait::other_schedule, layout.schedule != schedules::Schedule::one_f_one_b},
                                          {Trait::plain_attention, !training.flash_attention},
                                          {Trait::graphs, training.cuda_graphs != parallel::CudaGraphs::none},
                                          {Trait::compile, training.compile},
                                          {Trait::lora, training.has_adapters()},
                                          {Trait::offload, layout.offloads()},
                                          {Trait::mixed, point.cluster.is_mixed()}};
  EnumSet<Trait> traits;
  for (const auto& [trait, is_held] : holds) {
    if (is_held) traits.add(trait);
  }
  return traits;
}

}  // namespace

hardware::KnownRun describe_run(const parallel::Point& point) {
  const hardware::Pool& pool = *std::ranges::max_element(point.cluster.pools, {}, &hardware::Pool::gpus);
  const parallel::Layout& layout = point.layout;
  const int seq_len = point.training.seq_len;
  const double tokens = 1.0 * layout.micro_batch * seq_len / layout.tp / layout.cp;
  return {.model = point.model.name,
          .device = pool.device.name,
          .architecture = pool.device.architecture,
          .stack = point.training.stack,
          .generation = point.training.generation(),
          .dtype = point.training.dtype,
          .gpus = point.cluster.gpus(),
          .parameters = static_cast<double>(layers::count_parameters(point.model, seq_len)),
          .seq_len = seq_len,
          .tokens = static_cast<int>(std::clamp(tokens, 1.0, 1e9)),
          .network = point.cluster.gpus() > pool.domain_size() ? pool.network / pool.oversubscription : 0,
          .traits = traits_of(point)};
}

double distance(const hardware::KnownRun& one, const hardware::KnownRun& other) {
  const bool shares_architecture = !one.architecture.empty() && one.architecture == other.architecture;
  double sum = one.device == other.device ? 0 : shares_architecture ? kOtherDevice : kOtherArchitecture;
  if (one.stack != other.stack) sum += kOtherStack;
  if (one.generation != other.generation) sum += kOtherGeneration;
  if (width_of(one.dtype) != width_of(other.dtype)) sum += kOtherWidth;
  for (std::size_t index = 0; index < kCountOf<Trait>; ++index) {
    const auto trait = static_cast<Trait>(index);
    if (one.traits.has(trait) != other.traits.has(trait)) sum += weight_of(trait);
  }
  if (one.network > 0 && other.network > 0) {
    sum += kDoubledNetwork * doublings(one.network, other.network);
  } else if (one.network != other.network) {
    sum += kDoubledNetwork;
  }
  return sum + kDoubling * (doublings(one.gpus, other.gpus) + doublings(one.parameters, other.parameters) +
                            doublings(one.seq_len, other.seq_len) + doublings(one.tokens, other.tokens));
}

}  // namespace ranksweep::accuracy
