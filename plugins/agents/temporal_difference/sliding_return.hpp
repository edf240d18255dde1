// A queue of steps that gives the discounted return from its oldest step in amortised constant
// time.
//
// Taking the oldest reward out of a running sum would mean dividing by γ, which magnifies rounding
// errors without bound. So the queue has two parts. New rewards are summed forwards; when the older
// part runs out, the newer one is summed backwards and takes its place, once for each step.
#pragma once

#include <cstdint>
#include <vector>

#include <rlhost/math.hpp>

namespace temporal_difference {

class SlidingReturn {
 public:
  explicit SlidingReturn(double discount = 1) : discount_(discount) {}

  [[nodiscard]] std::int64_t size() const { return end_ - oldest_; }

  RLHOST_INLINE void push(std::int64_t cell, double reward) {
    if (size() > mask_) [[unlikely]]
      grow();
    Step& step = at(end_++);
    step.cell = cell;
    step.sum = reward;
    newer_sum_ += newer_discount_ * reward;
    newer_discount_ *= discount_;
  }

  /// Removes the oldest step, and calls use(cell, return). The return runs through all the queued
  /// rewards and then `rest`.
  template <class Use>
  RLHOST_INLINE void pop(double rest, Use use) {
    if (oldest_ == newer_) turn_over();
    const Step& step = at(oldest_++);
    use(step.cell, step.sum + step.discount * (newer_sum_ + newer_discount_ * rest));
  }

  /// Pops every step.
  template <class Use>
  RLHOST_INLINE void drain(double rest, Use use) {
    while (size() > 0) pop(rest, use);
    oldest_ = newer_ = end_ = 0;
  }

 private:
  /// In the newer part, `sum` is the step's reward. In the older part it is the discounted sum up
  /// to that part's end, and `discount` is γ to the power of the number of those rewards.
  struct Step {
    std::int64_t cell = 0;
    double sum = 0, discount = 0;
  };

  Step& at(std::int64_t time) { return ring_[time & mask_]; }

  RLHOST_INLINE void turn_over() {
    double sum = 0;
    double discount = 1;
    for (std::int64_t time = end_; time-- > newer_;) {
      Step& step = at(time);
      step.sum = sum = step.sum + discount_ * sum;
      step.discount = discount *= discount_;
    }
    newer_ = end_;
    newer_sum_ = 0;
    newer_discount_ = 1;
  }

  /// With two copies side by side, every step is where the longer mask looks for it.
  [[gnu::noinline]] void grow() {
    const std::vector<Step> copy = ring_;
    ring_.insert(ring_.end(), copy.begin(), copy.end());
    mask_ = std::ssize(ring_) - 1;
  }

  std::int64_t oldest_ = 0, newer_ = 0, end_ = 0;  ///< Times at which the parts begin and end.
  double newer_sum_ = 0, newer_discount_ = 1;
  double discount_;
  std::int64_t mask_ = 15;
  std::vector<Step> ring_ = std::vector<Step>(mask_ + 1);
};

}  // namespace temporal_difference
