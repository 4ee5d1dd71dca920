#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace ranksweep::inline base {

// Remembers a value for each of a few keys, which need only ==. The search starts at the last key that was found, since
// callers ask for the same keys in the same order again and again. A value stays at its address.
template <typename Key, typename Value>
class SmallCache {
 public:
  // For a new key, `fill(value)` must set the whole value, which may be one from before `clear`.
  template <typename Fill>
  Value& find(const Key& key, Fill fill) {
    for (std::size_t tried = 0; tried < size_; ++tried) {
      if (keys_[last_] == key) return *values_[last_];
      last_ = last_ + 1 < size_ ? last_ + 1 : 0;
    }
    if (size_ == values_.size()) {
      keys_.emplace_back();
      values_.push_back(std::make_unique<Value>());
    }
    last_ = size_++;
    keys_[last_] = key;
    fill(*values_[last_]);
    return *values_[last_];
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for (std::size_t index = 0; index < size_; ++index) visit(*values_[index]);
  }

  std::size_t size() const { return size_; }

  // Keeps the memory for later values.
  void clear() { size_ = last_ = 0; }

 private:
  std::vector<Key> keys_;
  std::vector<std::unique_ptr<Value>> values_;
  std::size_t size_ = 0;
  std::size_t last_ = 0;
};

}  // namespace ranksweep::inline base
