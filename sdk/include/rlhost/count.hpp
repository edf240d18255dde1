// Tabulated distributions of counts, such as a day's demand, for listing outcomes. They use only
// basic arithmetic, so the results are bit-identical on every processor.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <rlhost/error.hpp>
#include <rlhost/random.hpp>

namespace rlhost {

class Count {
 public:
  Count() = default;

  static Count poisson(double rate) {
    if (!(rate >= 0 && rate <= max_mean))
      throw Invalid(text("Count::poisson: `rate` must be from 0 to ", max_mean, ", not ", rate));
    return {static_cast<int>(rate), [=](int k) { return rate / (k + 1); }};
  }
  static Count binomial(int trials, double p) {
    if (!(p >= 0 && p <= 1 && trials >= 0 && trials <= max_mean))
      throw Invalid(text("Count::binomial: `trials` must be from 0 to ", max_mean,
                         " and `p` from 0 to 1, not ", trials, " and ", p));
    const int mode = std::min(trials, static_cast<int>((trials + 1) * p));
    return {mode, [=](int k) { return k == trials ? 0 : (trials - k) * p / ((k + 1) * (1 - p)); }};
  }

  /// The largest count that can occur.
  [[nodiscard]] int most() const { return static_cast<int>(probabilities_.size()) - 1; }

  [[nodiscard]] double exactly(int k) const { return k > most() ? 0 : probabilities_[k]; }

  /// P(min(count, cap) = k), for k <= cap. The value at k = cap includes the whole tail.
  [[nodiscard]] double capped(int k, int cap) const {
    return k < cap || k > most() ? exactly(k) : tail_probabilities_[k];
  }

  /// Draws min(count, cap).
  int draw(int cap, rlhost::Random& random) const {
    const double u = random.uniform();
    const int last = std::min(cap, most());
    int k = 0;
    while (k < last && u < tail_probabilities_[k + 1]) ++k;
    return k;
  }

 private:
  static constexpr int max_mean = 10'000'000;  ///< Bounds the table, which starts at k = 0.
  /// A probability this small relative to the mode's changes no sum of doubles. Smaller terms would
  /// make products subnormal, which slows planning.
  static constexpr double negligible_ratio = 1e-70;

  /// Fills the table outwards from the mode with ratio(k) = P(k + 1) / P(k), so that nothing
  /// overflows.
  template <class Ratio>
  Count(int mode, Ratio ratio) : probabilities_(mode + 1) {
    probabilities_[mode] = 1;
    for (int k = mode; k > 0 && probabilities_[k] > negligible_ratio; --k) {
      probabilities_[k - 1] = probabilities_[k] / ratio(k - 1);
    }
    while (probabilities_.back() > negligible_ratio)
      probabilities_.push_back(probabilities_.back() * ratio(most()));
    const double sum = std::accumulate(probabilities_.rbegin(), probabilities_.rend(), 0.0);
    for (double& probability : probabilities_) probability /= sum;
    tail_probabilities_.resize(probabilities_.size());
    std::partial_sum(probabilities_.rbegin(), probabilities_.rend(), tail_probabilities_.rbegin());
  }

  std::vector<double> probabilities_, tail_probabilities_;
};

}  // namespace rlhost
