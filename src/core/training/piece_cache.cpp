#include "core/training/piece_cache.hpp"

namespace ranksweep::training {
namespace {

constexpr std::size_t kMostBytes = std::size_t{16} << 20;
constexpr std::size_t kMostContexts = 64;
// Dense models use only the first two below ZeRO 2.
constexpr std::array kPieceGroups = {parallel::Group::tp,       parallel::Group::cp,     parallel::Group::ep,
                                     parallel::Group::etp,      parallel::Group::etp_ep, parallel::Group::dp,
                                     parallel::Group::expert_dp};

bool shards_state(parallel::Group group) { return group == parallel::Group::dp || group == parallel::Group::expert_dp; }

}  // namespace

void PieceCache::Entry::describe(const parallel::Layout& layout, std::size_t option) {
  const parallel::Setting& setting = owner_->setting_;
  costs_[option] = std::make_unique<PieceCosts>(
      describe_pieces(setting, setting.cluster->pools[pool_], layout, routes_, parameters, nullptr));
  owner_->bytes_ += sizeof(PieceCosts);
}

PieceLists PieceCache::Entry::lists(const parallel::Layout& layout) const {
  const parallel::Setting& setting = owner_->setting_;
  PieceLists lists;
  describe_pieces(setting, setting.cluster->pools[pool_], layout, routes_, parameters, &lists);
  return lists;
}

std::size_t PieceCache::KeyHash::operator()(const Key& key) const {
  std::uint64_t hash = 0;
  for (const int degree : key.degrees) hash = hash * 1021 + degree;
  for (const parallel::Span& span : key.spans) hash = hash * 4093 + span.members + std::int64_t{span.per_domain} * 61;
  return static_cast<std::size_t>(hash ^ hash >> 32);
}

void PieceCache::set_setting(const parallel::Setting& setting) {
  setting_ = setting;
  if (!(*setting.model == model_) || contexts_.size() > kMostContexts) {
    model_ = *setting.model;
    contexts_.clear();
    entries_.clear();
    bytes_ = 0;
  }
  const parallel::Training& training = *setting.training;
  for (std::size_t index = 0; index < setting.cluster->pools.size(); ++index) {
    const hardware::Pool& pool = setting.cluster->pools[index];
    const hardware::Device& device = pool.device;
    const Context context{device.peak,
                          {device.memory_bandwidth, device.link, pool.network, pool.oversubscription},
                          {device.cores, static_cast<int>(device.link_kind), device.link_peers, training.seq_len,
                           static_cast<int>(training.dtype), static_cast<int>(training.grad_dtype),
                           static_cast<int>(training.stack), training.flash_attention},
                          device.profile,
                          training.profile};
    pool_contexts_[index] = static_cast<int>(std::ranges::find(contexts_, context) - contexts_.begin());
    if (pool_contexts_[index] == std::ssize(contexts_)) contexts_.push_back(context);
  }
}

void PieceCache::trim() {
  if (bytes_ < kMostBytes) return;
  entries_.clear();
  bytes_ = 0;
}

PieceCache::Entry& PieceCache::entry(std::size_t pool_index, const parallel::Layout& layout, int dp) {
  const hardware::Pool& pool = setting_.cluster->pools[pool_index];
  const bool sharded = layout.zero >= 2;
  Key key{{pool_contexts_[pool_index], layout.tp, layout.cp, layout.ep, layout.etp, layout.micro_batch, layout.pp == 1,
           sharded ? layout.zero * 2 + (layout.dp_overlap ? 1 : 0) : 0}};
  for (std::size_t index = 0; index < kPieceGroups.size(); ++index) {
    const parallel::Group group = kPieceGroups[index];
    const bool for_dense = group == parallel::Group::tp || group == parallel::Group::cp || group == parallel::Group::dp;
    if ((for_dense || model_.has_experts()) && (sharded || !shards_state(group))) {
      key.spans[index] = parallel::span_of(group, layout, dp, pool);
    }
  }
  const auto [found, is_new] = entries_.try_emplace(key);
  Entry& entry = found->second;
  entry.pool_ = pool_index;
  if (is_new) {
    entry.owner_ = this;
    entry.parameters = count_piece_parameters(setting_, layout);
    for (std::size_t index = 0; index < kPieceGroups.size(); ++index) {
      const hardware::StackProfile& stack = setting_.training->profile;
      const double share = shards_state(kPieceGroups[index]) ? stack.sharded_collective_share : stack.collective_share;
      entry.routes_[index_of(kPieceGroups[index])] = Route(pool, key.spans[index], share);
    }
    bytes_ += sizeof(Entry);
  }
  return entry;
}

}  // namespace ranksweep::training
