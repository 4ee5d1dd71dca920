#pragma once

#include <utility>
#include <vector>

namespace ranksweep::timeline {

// First in, first out. Unlike std::deque it takes no memory while it is unused, as most of a trace's queues are.
template <typename Item>
class Queue {
 public:
  bool empty() const { return first_ == items_.size(); }
  std::size_t size() const { return items_.size() - first_; }
  Item& operator[](std::size_t place) { return items_[first_ + place]; }

  void push(Item item) { items_.push_back(std::move(item)); }
  Item pop() {
    Item item = std::move(items_[first_++]);
    if (2 * first_ >= items_.size()) items_.erase(items_.begin(), items_.begin() + std::exchange(first_, 0));
    return item;
  }

 private:
  std::vector<Item> items_;
  std::size_t first_ = 0;
};

}  // namespace ranksweep::timeline
