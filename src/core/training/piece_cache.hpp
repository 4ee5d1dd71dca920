// Remembers the costs of pieces, which many points share: they do not depend on the batch, the depth of the pipeline
// or, below ZeRO 2, the number of replicas.
#pragma once

#include <memory>
#include <unordered_map>

#include "core/training/piece_work.hpp"

namespace ranksweep::training {

class PieceCache {
 public:
  // The pieces of one pool under one rank grid, for each choice of the layer options.
  class Entry {
   public:
    const PieceCosts& costs(const parallel::Layout& layout) {
      const std::size_t option = index_of(layout.recompute) * 32 + index_of(layout.cp_comm) * 16 +
                                 index_of(layout.moe_dispatcher) * 8 + (layout.sequence_parallel ? 4 : 0) +
                                 (layout.tp_overlap ? 2 : 0) +
                                 (parallel::defers_weight_gradients(layout.schedule) ? 1 : 0);
      if (!costs_[option]) describe(layout, option);
      return *costs_[option];
    }
    PieceLists lists(const parallel::Layout& layout) const;

    PieceParameters parameters{};

   private:
    friend class PieceCache;
    void describe(const parallel::Layout& layout, std::size_t option);

    PieceCache* owner_ = nullptr;
    std::size_t pool_ = 0;
    Routes routes_;
    std::array<std::unique_ptr<PieceCosts>, kCountOf<parallel::Recompute> * 32> costs_;
  };

  // Each of these two may forget every entry.
  void set_setting(const parallel::Setting& setting);
  void trim();
  // `dp` is as in `span_of`. From ZeRO 2 on, the entry holds only for the layout's `zero` and `dp_overlap`.
  Entry& entry(std::size_t pool, const parallel::Layout& layout, int dp);

 private:
  // All that the pieces read from a pool and a training.
  struct Context {
    std::array<double, kCountOf<hardware::Dtype>> peak;
    std::array<double, 4> rates;
    std::array<int, 8> choices;
    hardware::DeviceProfile device;
    hardware::StackProfile stack;

    bool operator==(const Context&) const = default;
  };
  struct Key {
    std::array<int, 8> degrees{};
    std::array<parallel::Span, 7> spans{};

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  parallel::Setting setting_;
  model::Model model_;
  std::vector<Context> contexts_;
  std::array<int, hardware::kMostPools> pool_contexts_{};
  std::unordered_map<Key, Entry, KeyHash> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace ranksweep::training
