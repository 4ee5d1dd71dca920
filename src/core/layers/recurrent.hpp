// The mixers that carry a state along the sequence: a projection, a short convolution, a scan over chunks of tokens, a
// gated norm and a projection back. Megatron's ssm/ splits them by heads, over both TP and CP.
#pragma once

#include "core/layers/kinds.hpp"

namespace ranksweep::layers {

inline constexpr int kConvolutionTaps = 4;

// Over all ranks. The widths are a token's elements.
struct RecurrentShape {
  std::int64_t scanned = 0;   // what the convolution passes to the scan
  std::int64_t values = 0;    // of the scan's output, and of its gate
  std::int64_t rates = 0;     // of decay and of writing, which skip the convolution
  std::int64_t state = 0;     // elements of a sequence's state
  int chunk = 1;              // tokens
  double chunk_products = 0;  // a token's, as the chunked kernels do them

  Linear input(const model::Model& model) const {
    return {Linear::Parallel::column, model.hidden, scanned + values + rates};
  }
  Linear output(const model::Model& model) const { return {Linear::Parallel::row, values, model.hidden}; }
};

std::unique_ptr<BlockWork> recurrent_work(const PieceContext& context, const RecurrentShape& shape);

}  // namespace ranksweep::layers
