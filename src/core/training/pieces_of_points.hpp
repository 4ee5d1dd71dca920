#pragma once

#include "core/base/number.hpp"
#include "core/layers/pieces.hpp"

namespace ranksweep::training {

// One T for each of the points that a Number holds.
template <typename Number, typename T>
using PerPoint = std::array<T, kWidth<Number>>;

// The costs of the pieces of several points, read as Numbers.
template <typename Number>
struct PiecesOfPoints {
  PerPoint<Number, const layers::PieceCosts*> points{};

  template <typename Read>
  Number read(model::Piece piece, Read from) const {
    return gathered<Number>([&](std::size_t point) { return from((*points[point])[piece]); });
  }

  Number device(model::Piece piece, schedules::Pass pass) const {
    return read(piece, [pass](const layers::PieceCost& cost) { return cost.device[index_of(pass)]; });
  }
  Number host(model::Piece piece, schedules::Pass pass) const {
    return read(piece, [pass](const layers::PieceCost& cost) { return cost.host[index_of(pass)]; });
  }
  Number kept_bytes(model::Piece piece) const {
    return read(piece, [](const layers::PieceCost& cost) { return cost.kept_bytes; });
  }
  Number working_bytes(model::Piece piece) const {
    return read(piece, [](const layers::PieceCost& cost) { return cost.working_bytes; });
  }

  kernels::Load<Number> load(model::Piece piece) const {
    const auto of = [&](double kernels::Load<double>::* member) {
      return read(piece, [member](const layers::PieceCost& cost) { return cost.load.*member; });
    };
    using One = kernels::Load<double>;
    return {.compute = of(&One::compute),
            .local_bandwidth = of(&One::local_bandwidth),
            .intra_node = of(&One::intra_node),
            .inter_node = of(&One::inter_node),
            .flops = of(&One::flops),
            .memory_bytes = of(&One::memory_bytes),
            .link_bytes = of(&One::link_bytes),
            .network_bytes = of(&One::network_bytes)};
  }
};

}  // namespace ranksweep::training
