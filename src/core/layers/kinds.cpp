#include "core/layers/kinds.hpp"

#include "core/model/model_keys.hpp"

namespace ranksweep::layers {

extern const BlockKind kFullAttention, kSlidingAttention, kChunkedAttention, kSparseAttention, kGatedDelta, kMamba,
    kMlp, kExperts;

namespace {

class NoWork final : public BlockWork {
 public:
  void forward() const override {}
  void recompute() const override {}
  void backward() const override {}
  void deferred_weight_gradients() const override {}
  kernels::LinearKernels all_kernels() const override { return {}; }
};

constexpr BlockKind kNoBlock{
    .list_weights = [](const model::Model& /*model*/, WeightList& /*weights*/) {},
    .work = [](const PieceContext& /*context*/) -> std::unique_ptr<BlockWork> { return std::make_unique<NoWork>(); }};

// In the order of their enums.
constexpr std::array kMixers = {
    &kFullAttention, &kSlidingAttention, &kChunkedAttention, &kSparseAttention, &kGatedDelta, &kMamba, &kNoBlock};
constexpr std::array kFeedForwards = {&kMlp, &kExperts, &kNoBlock};
static_assert(kMixers.size() == kCountOf<model::Mixer> && kFeedForwards.size() == kCountOf<model::FeedForward>);

}  // namespace

const BlockKind& block_kind(model::Mixer mixer) { return *kMixers[index_of(mixer)]; }
const BlockKind& block_kind(model::FeedForward feed_forward) { return *kFeedForwards[index_of(feed_forward)]; }

const std::vector<Field<model::Model>>& model_keys() {
  static const std::vector<Field<model::Model>> keys = [] {
    std::vector<Field<model::Model>> all = model::shape_keys();
    const auto add_keys_of = [&](const BlockKind* kind) {
      if (kind->keys == nullptr) return;
      for (Field<model::Model>& key : kind->keys()) all.push_back(std::move(key));
    };
    std::ranges::for_each(kMixers, add_keys_of);
    std::ranges::for_each(kFeedForwards, add_keys_of);
    return all;
  }();
  return keys;
}

}  // namespace ranksweep::layers
