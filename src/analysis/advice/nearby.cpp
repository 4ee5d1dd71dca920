#include "analysis/advice/nearby.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/search/best.hpp"
#include "io/spec/cluster_section.hpp"

namespace ranksweep::advice {
namespace {

constexpr double kWorthAMove = 1.01;
// Every whole number of nodes is tried for this many, and beyond that only rounder counts, down to half.
constexpr int kNearNodes = 6;
constexpr std::size_t kBatchesForEachSize = 3;

int largest_prime_factor(int number) {
  int factor = 1;
  for (int divisor = 2; number > 1; ++divisor) {
    for (; number % divisor == 0; number /= divisor) factor = divisor;
  }
  return factor;
}

std::set<int, std::greater<>> smaller_counts(const hardware::Pool& pool) {
  const int node = pool.gpus > pool.gpus_per_node ? pool.gpus_per_node : 1;
  std::set<int, std::greater<>> counts;
  for (int idle = 0; idle <= kNearNodes; ++idle) counts.insert((pool.gpus / node - idle) * node);
  for (int unit = node; unit <= pool.gpus; unit *= 2) {
    for (const int factor : {1, 3, 5}) counts.insert(pool.gpus / (factor * unit) * (factor * unit));
  }
  std::erase_if(counts, [&](int count) { return count == pool.gpus || 2 * count <= pool.gpus; });
  return counts;
}

// The given one first, then the larger first. One pool shrinks at a time.
std::vector<hardware::Cluster> nearby_clusters(const hardware::Cluster& given, const Leeway& leeway) {
  std::vector<hardware::Cluster> clusters{given};
  for (std::size_t pool = 0; leeway.idles_gpus && pool < given.pools.size(); ++pool) {
    for (const int gpus : smaller_counts(given.pools[pool])) {
      hardware::Cluster& cluster = clusters.emplace_back(given);
      cluster.pools[pool].gpus = gpus;
      cluster.name = given.name == spec::name_of_pools(given) ? spec::name_of_pools(cluster)
                                                              : given.name + ": " + spec::name_of_pools(cluster);
    }
  }
  std::ranges::stable_sort(clusters, std::greater(), &hardware::Cluster::gpus);
  return clusters;
}

// The given one, then those that share the largest factors with the GPUs, and so allow the most replicas.
std::vector<int> nearby_batches(int given, int gpus, double share) {
  const int reach = static_cast<int>(given * share);
  std::vector<int> batches;
  for (int batch = given - reach; batch <= given + reach; ++batch) {
    if (std::gcd(batch, gpus) > std::gcd(given, gpus)) batches.push_back(batch);
  }
  std::ranges::sort(batches, {},
                    [&](int batch) { return std::tuple(-std::gcd(batch, gpus), std::abs(batch - given), batch); });
  const auto alike = [&](int one, int other) { return std::gcd(one, gpus) == std::gcd(other, gpus); };
  batches.erase(std::unique(batches.begin(), batches.end(), alike), batches.end());
  batches.resize(std::min(batches.size(), kBatchesForEachSize));
  batches.insert(batches.begin(), given);
  return batches;
}

}  // namespace

bool divides_badly(const parallel::Setting& setting) {
  const int gpus = setting.cluster->gpus();
  const int unshared = gpus / std::gcd(gpus, setting.training->global_batch);
  return largest_prime_factor(unshared) > 2 || unshared > 2 * std::max(1, gpus / setting.training->global_batch);
}

std::optional<NearbyJob> best_nearby(const parallel::Setting& setting, const search::Sweep& given, const Leeway& leeway,
                                     double headroom, double tokens_per_s) {
  std::optional<NearbyJob> best;
  for (const hardware::Cluster& cluster : nearby_clusters(*setting.cluster, leeway)) {
    for (const int batch : nearby_batches(setting.training->global_batch, cluster.gpus(), leeway.batch_share)) {
      if (cluster.gpus() == setting.cluster->gpus() && batch == setting.training->global_batch) continue;
      search::Sweep sweep{{*setting.model}, {cluster}, {*setting.training}, given.layout, given.own_record};
      sweep.trainings[0].global_batch = batch;
      const search::Space space(sweep);
      const double most_seconds = 1.0 * batch * setting.training->seq_len / (kWorthAMove * tokens_per_s);
      const std::vector<search::RankedPoint> found =
          search::BestSearch(space).best(0, {.headroom = headroom, .most_seconds = most_seconds});
      if (found.empty()) continue;
      tokens_per_s = found[0].tokens_per_s;
      best = {std::move(sweep), tokens_per_s};
    }
  }
  return best;
}

}  // namespace ranksweep::advice
