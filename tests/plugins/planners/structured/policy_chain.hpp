// The Markov reward process of a stationary policy, and its value under each infinite-horizon
// criterion.
#pragma once

#include <cstdint>
#include <vector>

#include "reference.hpp"
#include "state_elimination.hpp"

namespace planner_tests::structured {

/// A model whose rows sum to 1 in WideFloat.
struct NormalisedModel {
  explicit NormalisedModel(const CompiledModel& source);

  /// The expectation of `values` over the successors of `pair`. The end of the episode is worth 0.
  [[nodiscard]] WideFloat compute_expectation(std::int64_t pair, const WideVector& values) const;

  const CompiledModel& model;
  WideVector probabilities;
};

struct ChainValues {
  WideVector values;
  WideVector magnitudes;  ///< The values for the rewards |r|, which scale the rounding error.
  /// Infinity or NaN where that is the value, in which case `values` holds 0. Otherwise 0.
  std::vector<double> non_finite_values;
};

class PolicyChain {
 public:
  /// A state whose action probabilities are all 0 is terminal.
  PolicyChain(const NormalisedModel& normalised, const PolicyTable& policy, double discount);

  /// The discounted or total reward. A recurrent class is worth 0 if all of its rewards are 0, and
  /// otherwise +inf, -inf or NaN by the sign of its gain.
  [[nodiscard]] ChainValues compute_returns() const;

  [[nodiscard]] ChainValues compute_gains() const;

  /// Biases that are 0 at the roots.
  [[nodiscard]] ChainValues compute_biases(const ChainValues& gains) const;

  /// The chain with frequently visited roots, starting from `roots` and updating them. A rarely
  /// visited root would make every bias a difference of two huge sums.
  static PolicyChain make_with_frequent_roots(const NormalisedModel& normalised,
                                              const PolicyTable& policy, std::vector<int>& roots);

 private:
  struct Process {
    std::vector<ChainRow> rows;
    WideVector rewards, reward_magnitudes;
  };

  static Process build_process(const NormalisedModel& normalised, const PolicyTable& policy,
                               double discount);
  PolicyChain(Process process, const std::vector<int>& preferred_roots);

  [[nodiscard]] WideVector sum_until_root(const WideVector& rewards) const;
  [[nodiscard]] WideVector average_over_time(const WideVector& rewards) const;
  [[nodiscard]] std::vector<double> find_non_finite_values() const;

  WideVector rewards_, reward_magnitudes_;
  StateElimination elimination_;
};

}  // namespace planner_tests::structured
