// Sums over one row of a model. Their order is fixed, whatever the processor.
#pragma once

#include <array>
#include <bit>

#include "mdp.hpp"

namespace planners {

/// The true number lies within `error` of `value`.
struct Estimate {
  double value = 0, error = 0;
};

/// From this length a row repays several running sums.
inline constexpr Index long_row_length = 64;

/// Whether ascending successors have no gap, so that they need not be read.
inline bool is_consecutive(std::span<const State> next) {
  return next.back() - next.front() == std::ssize(next) - 1;
}

/// Two running sums of terms, and of their sizes.
class TwoSums {
 public:
  using Two [[gnu::vector_size(16)]] = double;

  [[gnu::always_inline]] void add(Two terms) {
    using Bits [[gnu::vector_size(16)]] = std::int64_t;
    value_ += terms;
    size_ += std::bit_cast<Two>(std::bit_cast<Bits>(terms) & INT64_MAX);
  }
  void merge(const TwoSums& other) {
    value_ += other.value_;
    size_ += other.size_;
  }
  [[nodiscard]] Estimate get_total() const { return {value_[0] + value_[1], size_[0] + size_[1]}; }

 private:
  Two value_{}, size_{};
};

/// Σ p[i] [x(i) - origin], in `Width` pairs of running sums.
template <Index Width, class Successor>
[[gnu::always_inline]] inline Estimate sum_row(const double* p, Index count, const Successor& x,
                                               double origin) {
  using Two = TwoSums::Two;
  std::array<TwoSums, Width> sums{};
  const auto terms = [&](Index i) { return Two{p[i], p[i + 1]} * (Two{x(i), x(i + 1)} - origin); };
  Index i = count % 2;
  if (i == 1) sums[0].add(Two{p[0] * (x(0) - origin), 0});
  for (; Width > 1 && i + 2 * Width <= count; i += 2 * Width) {
    prefetch_element(p + i);
    for (Index k = 0; k < Width; ++k) sums[k].add(terms(i + 2 * k));
  }
  for (; i < count; i += 2) sums[0].add(terms(i));
  for (Index k = 1; k < Width; ++k) sums[0].merge(sums[k]);
  return sums[0].get_total();
}

[[gnu::noinline]] inline Estimate compute_long_drift(std::span<const State> next, const double* p,
                                                     const double* x, double origin) {
  if (is_consecutive(next))
    return sum_row<4>(p, std::ssize(next), [run = x + next[0]](Index i) { return run[i]; }, origin);
  return sum_row<4>(p, std::ssize(next), [&](Index i) { return x[next[i]]; }, origin);
}

/// Σ p(s'|pair) [x(s') - origin], with the sum of its terms' sizes as the `error`.
[[gnu::always_inline]] inline Estimate compute_drift(const Mdp& mdp, Index pair, const double* x,
                                                     double origin) {
  const std::span<const State> next = mdp.get_successors(pair);
  const double* p = mdp.probability + mdp.first_outcome[pair];
  if (std::ssize(next) >= long_row_length) return compute_long_drift(next, p, x, origin);
  return sum_row<1>(p, std::ssize(next), [&](Index i) { return x[next[i]]; }, origin);
}

}  // namespace planners
