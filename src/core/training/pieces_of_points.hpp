// What differs between the points that a Number holds.
#pragma once

#include "core/base/number.hpp"
#include "core/layers/pieces.hpp"

namespace ranksweep::training {

template <typename Number, typename T>
using PerPoint = std::array<T, kWidth<Number>>;

// What of the layer options is not in the pieces.
template <typename Number>
struct OptionsOfPoints {
  Number sequence_parallel{};  // 0 or 1

  static OptionsOfPoints of(const PerPoint<Number, const parallel::LayerOptions*>& points) {
    return {gathered<Number>([&](std::size_t point) { return points[point]->sequence_parallel ? 1.0 : 0.0; })};
  }
  Number by_sequence_parallel(double with, double without) const {
    return sequence_parallel > 0 ? repeated<Number>(with) : repeated<Number>(without);
  }
};

// A piece's costs, turned so that each figure is one load.
template <typename Pack>
struct PackedPiece {
  void take(const PerPoint<Pack, const layers::PieceCosts*>& points, model::Piece piece) {
    for (std::size_t point = 0; point < points.size(); ++point) {
      const layers::PieceCost& cost = (*points[point])[piece];
      for (std::size_t pass = 0; pass < device.size(); ++pass) {
        device[pass][point] = cost.device[pass];
        host[pass][point] = cost.host[pass];
      }
      kept_bytes[point] = cost.kept_bytes;
      working_bytes[point] = cost.working_bytes;
      load.compute[point] = cost.load.compute;
      load.local_bandwidth[point] = cost.load.local_bandwidth;
      load.intra_node[point] = cost.load.intra_node;
      load.inter_node[point] = cost.load.inter_node;
      load.flops[point] = cost.load.flops;
      load.memory_bytes[point] = cost.load.memory_bytes;
      load.link_bytes[point] = cost.load.link_bytes;
      load.network_bytes[point] = cost.load.network_bytes;
    }
  }

  schedules::PerPass<Pack> device{};
  schedules::PerPass<Pack> host{};
  Pack kept_bytes{};
  Pack working_bytes{};
  kernels::Load<Pack> load;
};

template <typename Number>
struct PiecesOfPoints {
  using Cost = std::conditional_t<kWidth<Number> == 1, layers::PieceCost, PackedPiece<Number>>;

  const Cost* costs = nullptr;  // of each piece

  Number device(model::Piece piece, schedules::Pass pass) const { return costs[piece].device[index_of(pass)]; }
  Number host(model::Piece piece, schedules::Pass pass) const { return costs[piece].host[index_of(pass)]; }
  Number kept_bytes(model::Piece piece) const { return costs[piece].kept_bytes; }
  Number working_bytes(model::Piece piece) const { return costs[piece].working_bytes; }
  const kernels::Load<Number>& load(model::Piece piece) const { return costs[piece].load; }
};

}  // namespace ranksweep::training
