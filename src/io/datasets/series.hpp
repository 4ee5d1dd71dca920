// Finite numbers in their original order. Everything in this part reads them in passes, and never copies them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace ranksweep::datasets {

// It grows by blocks, and a block of whole numbers below 2^32, such as a trace's durations, takes 4 bytes for each.
class Series {
 public:
  Series() = default;
  Series(std::initializer_list<double> values) {
    for (const double value : values) push_back(value);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  double operator[](std::size_t index) const {
    const Block& block = blocks_[index / kBlockSize];
    return block.reals.empty() ? block.wholes[index % kBlockSize] : block.reals[index % kBlockSize];
  }

  void push_back(double value) {
    if (size_++ % kBlockSize == 0) blocks_.emplace_back();
    Block& block = blocks_.back();
    if (block.reals.empty()) {
      if (value >= 0 && value <= UINT32_MAX && static_cast<std::uint32_t>(value) == value) {
        if (block.wholes.empty() && blocks_.size() > 4) block.wholes.reserve(kBlockSize);
        block.wholes.push_back(static_cast<std::uint32_t>(value));
        return;
      }
      if (blocks_.size() > 4) block.reals.reserve(kBlockSize);
      block.reals.assign(block.wholes.begin(), block.wholes.end());
      block.wholes = std::vector<std::uint32_t>();
    }
    block.reals.push_back(value);
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const Block& block : blocks_) {
      for (const std::uint32_t whole : block.wholes) visit(static_cast<double>(whole));
      for (const double real : block.reals) visit(real);
    }
  }

 private:
  static constexpr std::size_t kBlockSize = 1024;
  struct Block {
    std::vector<std::uint32_t> wholes;
    std::vector<double> reals;  // when it is not empty, `wholes` is
  };
  std::vector<Block> blocks_;
  std::size_t size_ = 0;
};

}  // namespace ranksweep::datasets
