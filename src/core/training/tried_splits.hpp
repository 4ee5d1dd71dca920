#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace ranksweep::training {

// Remembers splits by a 64-bit hash. One may push another out, which then counts as new again.
class TriedSplits {
 public:
  void clear() { ++seed_; }

  // False if it is already there.
  bool add(const std::vector<int>& split) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = seed_ << 32;
    for (const int layers : split) hash = (hash + layers) * kGoldenRatio;
    return std::exchange(hashes_[hash >> (64 - kBits)], hash) != hash;
  }

 private:
  static constexpr int kBits = 10;

  std::uint64_t seed_ = 1;
  std::array<std::uint64_t, 1 << kBits> hashes_{};
};

}  // namespace ranksweep::training
