// Linear weights w with an eligibility trace z, for each output, on which a step takes amortised
// time in proportion to its active features, however many weights and traces there are.
//
// The two operations that reach every trace, z ← c z and w ← w + c z, are put off. Stored are u and
// y, with two numbers for all of them:
//
//   z = scale × y      w = u + owed × y
//
// They are settled when the scale has fallen so far that the second sum would lose digits. Only
// then are faded traces dropped.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <rlhost/task.hpp>

#include "features.hpp"

namespace common {

/// A number for the weights and one for the trace.
struct Dual {
  double w, z;
};

/// An `x` is a feature vector, or anything else with its `each`.
class TracedWeights {
 public:
  TracedWeights() = default;
  /// Every output starts at the value `initial` in every state.
  TracedWeights(const Features& features, int outputs, double initial, rlhost::Task& task)
      : size_(features.size()) {
    const std::int64_t cells = task.reserve(3 * outputs, size_) / 3;
    cells_.assign(cells, Cell{0, no_trace});
    live_.resize(cells + 1);
    for (std::int64_t i = 0; i < cells; ++i) {
      if (features.active() > 0) {
        cells_[i][0] = initial / features.active();
      } else if (i % size_ == 0) {
        cells_[i][0] = initial;
      }
    }
  }

  /// w·x and z·x
  template <class X>
  [[nodiscard]] RLHOST_INLINE Dual dot(const X& x, int output) const {
    const Cell* cells = &cells_[output * size_];
    // Two sums take turns, so that neither waits for the other.
    Cell sum{-0.0, -0.0};
    Cell other = sum;
    x.each([&](std::int64_t i, double value)
               RLHOST_LAMBDA { other = std::exchange(sum, other) + value * cells[i]; });
    sum += other;
    return {sum[0] + owed_ * sum[1], scale_ * sum[1]};
  }

  /// z ← factor × z. Traces below `negligible` may be dropped.
  RLHOST_INLINE void fade(double factor, double negligible) {
    scale_ *= factor;
    if (scale_ < least_scale) [[unlikely]]
      settle(negligible);
  }

  /// w ← w + amount.w × x and z ← z + amount.z × x
  template <class X>
  RLHOST_INLINE void add(const X& x, int output, Dual amount) {
    const double y = amount.z / scale_;
    const Cell change{amount.w - owed_ * y, y};
    const std::int64_t first = output * size_;
    Cell* cells = &cells_[first];
    std::int64_t* live = live_.data();
    std::int64_t count = count_;
    x.each([&](std::int64_t i, double value) RLHOST_LAMBDA {
      // Without a branch, which would be mispredicted.
      live[count] = first + i;
      count += rlhost::bits_of(cells[i][1]) == rlhost::bits_of(no_trace) ? 1 : 0;
      cells[i] += value * change + 0.0;
    });
    count_ = count;
  }

  /// w ← w + amount × z
  void follow_trace(double amount) { owed_ += amount * scale_; }

  /// z ← 0
  void clear_trace() { fade(0, 0); }

 private:
  /// u and y, which one instruction adds.
  using Cell = double __attribute__((vector_size(16)));

  /// The y of a cell that is not live. No sum with +0 among its terms is −0, so a live trace that
  /// passes through 0 is not mistaken for it.
  static constexpr double no_trace = -0.0;
  /// Rounding errors in an update are at most its inverse times the usual.
  static constexpr double least_scale = 0x1p-16;

  [[gnu::noinline]] void settle(double negligible) {
    const double owed = std::exchange(owed_, 0);
    const double scale = std::exchange(scale_, 1);
    std::int64_t kept = 0;
    for (const std::int64_t i : std::span(live_).first(count_)) {
      const Cell cell = cells_[i];
      const bool lives = rlhost::abs(scale * cell[1]) > negligible;
      cells_[i] = Cell{cell[0] + owed * cell[1], lives ? scale * cell[1] : no_trace};
      live_[kept] = i;
      kept += lives ? 1 : 0;
    }
    count_ = kept;
  }

  double scale_ = 1, owed_ = 0;
  std::int64_t size_ = 0, count_ = 0;
  std::vector<Cell> cells_;         ///< [output][feature]
  std::vector<std::int64_t> live_;  ///< The first `count_` are the cells that have a trace.
};

}  // namespace common
