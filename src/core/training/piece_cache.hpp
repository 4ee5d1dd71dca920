// Remembers the costs of pieces, which many points share: they do not depend on the batch, the depth of the pipeline
// or, below ZeRO 2, the number of replicas. A cost is computed from the cache's own copies of its keys, so it cannot
// depend on anything that they leave out.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "core/base/small_cache.hpp"
#include "core/layers/pieces.hpp"
#include "core/parallel/point.hpp"

namespace ranksweep::training {

class PieceCache {
 public:
  // The pieces on one kind of hardware and one grid, for any options.
  class Entry {
   public:
    const layers::PieceCosts& costs(const layers::PieceOptions& options) {
      return costs_.find(options, [&](layers::PieceCosts& costs) { describe(options, costs); });
    }
    layers::PieceLists lists(const layers::PieceOptions& options) const;
    const layers::PieceHoldings& holdings() const { return holdings_; }

   private:
    friend class PieceCache;
    void describe(const layers::PieceOptions& options, layers::PieceCosts& costs);
    layers::PieceInputs inputs(const layers::PieceOptions& options) const {
      return {owner_->model_, *hardware_, *grid_, routes_, options};
    }

    PieceCache* owner_ = nullptr;
    const layers::PieceHardware* hardware_ = nullptr;
    const layers::PieceGrid* grid_ = nullptr;
    // In a model with experts, it gives the other pieces, which the layouts of the experts share.
    Entry* without_experts_ = nullptr;
    kernels::Routes routes_;
    layers::PieceHoldings holdings_{};
    SmallCache<layers::PieceOptions, layers::PieceCosts> costs_;
  };

  // Each of these two may forget every entry.
  void set_setting(const parallel::Setting& setting);
  void trim();

  const model::LayerPattern& pattern() const { return pattern_; }
  Entry& entry(int pool, const layers::PieceGrid& grid);

 private:
  struct EntryKey {
    const layers::PieceHardware* hardware = nullptr;
    layers::PieceGrid grid;
    bool with_experts = false;

    bool operator==(const EntryKey&) const = default;
  };
  // It need not cover the whole key.
  struct EntryHash {
    std::size_t operator()(const EntryKey& key) const;
  };

  Entry& find(const EntryKey& key);

  model::Model model_;
  model::LayerPattern pattern_{model_};
  std::deque<layers::PieceHardware> hardware_;
  std::array<const layers::PieceHardware*, hardware::kMostPools> pool_hardware_{};
  std::unordered_map<EntryKey, Entry, EntryHash> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace ranksweep::training
