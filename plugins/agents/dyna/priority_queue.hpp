// A binary heap of the numbers 0 .. size − 1, whose priorities can be raised in place. It never
// allocates once it is made.
#pragma once

#include <cstdint>
#include <vector>

namespace dyna {

class PriorityQueue {
 public:
  PriorityQueue() = default;
  explicit PriorityQueue(std::size_t size) : heap_(size), place_(size, absent) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Adds an item. One that is already queued keeps the higher of its priorities.
  void raise(std::int32_t item, double priority) {
    std::int64_t at = place_[item];
    if (at == absent) {
      at = size_++;
    } else if (heap_[at].priority >= priority) {
      return;
    }
    for (; at > 0 && heap_[(at - 1) / 2].priority < priority; at = (at - 1) / 2) {
      put(at, heap_[(at - 1) / 2]);
    }
    put(at, {priority, item});
  }

  /// Removes the item with the highest priority.
  std::int32_t pop() {
    const std::int32_t top = heap_[0].item;
    const Node last = heap_[--size_];
    std::int64_t at = 0;
    for (std::int64_t child = 1; child < size_; child = 2 * at + 1) {
      if (child + 1 < size_ && heap_[child + 1].priority > heap_[child].priority) ++child;
      if (heap_[child].priority <= last.priority) break;
      put(at, heap_[child]);
      at = child;
    }
    put(at, last);
    place_[top] = absent;
    return top;
  }

 private:
  static constexpr std::int32_t absent = -1;

  struct Node {
    double priority;
    std::int32_t item;
  };

  void put(std::int64_t at, Node node) {
    heap_[at] = node;
    place_[node.item] = static_cast<std::int32_t>(at);
  }

  std::vector<Node> heap_;
  std::vector<std::int32_t> place_;
  std::int64_t size_ = 0;
};

}  // namespace dyna
