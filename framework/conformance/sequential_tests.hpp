// Sequential tests with a known false-positive rate for any distribution and any sampling rule.
// Each statistic is a non-negative supermartingale under the null hypothesis, so by Ville's
// inequality it ever exceeds 1e13 with probability at most 1e-13. A check uses at most 2^22 of
// them, so its false-positive rate is below 1e-6.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

namespace rlhost::framework::conformance {

class TestMartingale {
 public:
  /// Returns whether the null hypothesis is rejected.
  bool multiply(double factor) {
    value_ = std::max(value_ * factor, 1e-200);  // The floor avoids slow subnormal arithmetic.
    return value_ > 1e13;
  }

 private:
  double value_ = 1;
};

/// Tests given outcome probabilities by the likelihood ratio of the smoothed observed frequencies.
struct FrequencyTest {
  std::map<std::int64_t, std::int64_t> counts;
  std::int64_t sample_count = 0;
  TestMartingale martingale;

  /// Adds a sample and returns whether the null hypothesis is rejected.
  bool rejects_after(std::int64_t outcome, double null_probability) {
    constexpr double prior_weight = 16;
    const double weight = static_cast<double>(counts[outcome]++) + prior_weight * null_probability;
    const double estimate = weight / (static_cast<double>(sample_count++) + prior_weight);
    return martingale.multiply(estimate / null_probability);
  }
};

/// Tests that samples z have mean 0 and variance at most 1. For each λ the factor is
/// (1 + λz + λ²z²/2) / (1 + λ²/2), which is positive and has expectation at most 1.
struct MeanTest {
  static constexpr std::array lambdas{1.0, -1.0, 0.25, -0.25, 0.06, -0.06, 0.015, -0.015};
  std::array<TestMartingale, lambdas.size()> martingales;

  bool rejects_after(double z) {
    bool rejected = false;
    for (std::size_t i = 0; i < lambdas.size(); ++i) {
      const double x = lambdas[i] * z;
      rejected |= martingales[i].multiply((1 + x + x * x / 2) / (1 + lambdas[i] * lambdas[i] / 2));
    }
    return rejected;
  }
};

}  // namespace rlhost::framework::conformance
