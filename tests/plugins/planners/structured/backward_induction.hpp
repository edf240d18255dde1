// The reference over a finite horizon.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "reference.hpp"

namespace planner_tests::structured {

/// The values of `policy` at every stage, or the optimal values if it is empty. Backups do not
/// amplify errors, so long double suffices: each adds at most one rounding of the largest term for
/// every operation on a state's rows.
inline ReferenceValues run_backward_induction(const CompiledModel& model,
                                              const rlhost_criterion& criterion,
                                              const PolicyTable& policy) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  constexpr long double epsilon = std::numeric_limits<long double>::epsilon();
  const std::size_t value_count = criterion.horizon * model.states;
  ReferenceValues result{std::vector<long double>(value_count),
                         std::vector<long double>(value_count)};
  std::vector<long double> next_values(model.states + 1);
  long double allowance = 0;
  for (std::int64_t stage = criterion.horizon - 1; stage >= 0; --stage) {
    const std::int64_t policy_offset =
        std::ssize(policy) > model.pairs() ? stage * model.pairs() : 0;
    long double* values = &result.values[stage * model.states];
    long double max_rounding = 0;
    for (std::int64_t state = 0; state < model.states; ++state) {
      if (model.terminal(state)) continue;
      const std::int64_t action_count = model.first_pair[state + 1] - model.first_pair[state];
      long double best = -infinity, weighted_sum = 0, weight_sum = 0;
      for (auto pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
        const double weight = policy.empty() ? 1 : policy[policy_offset + pair];
        if (weight == 0) continue;
        const auto begin = model.first_outcome[pair], end = model.first_outcome[pair + 1];
        long double expectation = 0, row_sum = 0, magnitude = std::abs(model.reward[pair]);
        for (auto i = begin; i < end; ++i) {
          const long double term = model.probability[i] * next_values[model.next[i]];
          expectation += term;
          magnitude += std::abs(term);
          row_sum += model.probability[i];
        }
        const long double q = model.reward[pair] + criterion.discount * expectation / row_sum;
        best = std::max(best, q);
        weighted_sum += weight * q;
        weight_sum += weight;
        max_rounding = std::max(max_rounding, (end - begin + action_count + 3) * magnitude);
      }
      values[state] = policy.empty() ? best : weighted_sum / weight_sum;
    }
    allowance = criterion.discount * allowance + epsilon * max_rounding;
    std::fill_n(&result.allowances[stage * model.states], model.states, allowance);
    std::copy_n(values, model.states, next_values.begin());
  }
  return result;
}

}  // namespace planner_tests::structured
