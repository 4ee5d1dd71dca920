#include "core/training/piece_cache.hpp"

#include <algorithm>

namespace ranksweep::training {
namespace {

constexpr std::size_t kMostCachedBytes = std::size_t{16} << 20;
constexpr std::size_t kMostKindsOfHardware = 64;

constexpr std::array kExpertModules{parallel::RecomputedModule::moe_act, parallel::RecomputedModule::moe,
                                    parallel::RecomputedModule::shared_experts};

layers::PieceGrid without_expert_groups(layers::PieceGrid grid) {
  grid.degrees.ep = grid.degrees.etp = 1;
  for (const parallel::Group group : {parallel::Group::ep, parallel::Group::etp, parallel::Group::etp_ep,
                                      parallel::Group::expert_dp, parallel::Group::expert_shard})
    grid.spans[index_of(group)] = {};
  return grid;
}

}  // namespace

void PieceCache::Entry::describe(const layers::PieceOptions& options, layers::PieceCosts& costs) {
  const model::LayerPattern& pattern = owner_->pattern_;
  if (without_experts_ == nullptr) {
    costs.resize(pattern.pieces());
  } else {
    layers::PieceOptions plain = options;
    plain.moe_dispatcher = {};
    plain.pairs_passes = false;
    plain.paired_share = 0;
    for (const parallel::RecomputedModule module : kExpertModules) plain.recompute_modules.remove(module);
    costs = without_experts_->costs(plain);
  }
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    if (pattern.has_experts(piece) != (without_experts_ != nullptr)) continue;
    costs[piece] = layers::describe_piece(inputs(options), pattern, piece, holdings_[piece], nullptr);
  }
  owner_->bytes_ += costs.size() * sizeof(layers::PieceCost);
}

layers::PieceLists PieceCache::Entry::lists(const layers::PieceOptions& options) const {
  layers::PieceLists lists;
  for (model::Piece piece = 0; piece < owner_->pattern_.pieces(); ++piece)
    layers::describe_piece(inputs(options), owner_->pattern_, piece, holdings_[piece], &lists[piece]);
  return lists;
}

std::size_t PieceCache::EntryHash::operator()(const EntryKey& key) const {
  const parallel::Degrees& degrees = key.grid.degrees;
  std::uint64_t hash = std::hash<const layers::PieceHardware*>()(key.hardware);
  for (const int degree : {degrees.tp, degrees.cp, degrees.ep, degrees.etp, degrees.micro_batch})
    hash = hash * 1021 + degree;
  for (const parallel::Span& span : key.grid.spans)
    hash = hash * 4093 + span.members + std::int64_t{span.per_domain} * 61;
  return static_cast<std::size_t>(hash ^ hash >> 32);
}

void PieceCache::set_setting(const parallel::Setting& setting) {
  if (*setting.model != model_ || hardware_.size() > kMostKindsOfHardware) {
    model_ = *setting.model;
    pattern_ = model::LayerPattern(model_);
    entries_.clear();
    hardware_.clear();
    bytes_ = 0;
  }
  for (std::size_t index = 0; index < setting.cluster->pools.size(); ++index) {
    const hardware::Pool& pool = setting.cluster->pools[index];
    const layers::PieceHardware wanted{.device = pool.device,
                                       .network = pool.network_rates(),
                                       .host_link = pool.host_link,
                                       .recipe = *setting.training};
    const auto known = std::ranges::find(hardware_, wanted);
    pool_hardware_[index] = known != hardware_.end() ? &*known : &hardware_.emplace_back(wanted);
  }
}

void PieceCache::trim() {
  if (bytes_ < kMostCachedBytes) return;
  entries_.clear();
  bytes_ = 0;
}

PieceCache::Entry& PieceCache::entry(int pool, const layers::PieceGrid& grid) {
  Entry& entry = find({pool_hardware_[pool], grid, model_.has_experts()});
  if (model_.has_experts() && entry.without_experts_ == nullptr)
    entry.without_experts_ = &find({pool_hardware_[pool], without_expert_groups(grid), false});
  return entry;
}

PieceCache::Entry& PieceCache::find(const EntryKey& key) {
  const auto [found, is_new] = entries_.try_emplace(key);
  Entry& entry = found->second;
  if (!is_new) return entry;
  const layers::PieceHardware& on = *key.hardware;
  const layers::PieceGrid& grid = key.grid;

  entry.owner_ = this;
  entry.hardware_ = &on;
  entry.grid_ = &found->first.grid;
  entry.holdings_ = layers::piece_holdings(model_, pattern_, grid.degrees, grid.ends_share_stage, on.recipe);
  const double share = on.recipe.profile.collective_share;
  for (std::size_t group = 0; group < grid.spans.size(); ++group) {
    if (grid.spans[group].members == 1) continue;
    const bool shards_state =
        group == index_of(grid.state_traffic.dense_group()) || group == index_of(grid.state_traffic.expert_group());
    entry.routes_[group] = kernels::Route(on.device, on.network, grid.spans[group], share,
                                          shards_state ? on.recipe.sharded_network_share() : share);
  }
  bytes_ += sizeof(EntryKey) + sizeof(Entry);
  return entry;
}

}  // namespace ranksweep::training
