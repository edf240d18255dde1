// The range that every policy's values or gains lie in, whatever the model's structure. A solution
// is clamped to it, so that a probability is never above 1, and it is the bound of last resort.
#pragma once

#include "core/mdp.hpp"

namespace planners {

/// The smallest constant M ≥ `minimum` with sign × r + γ P M ≤ M for every pair, which bounds sign
/// × V from above. The search stops once M reaches `sufficient`.
inline double find_constant_bound(const Mdp& mdp, double sign, double minimum, double sufficient) {
  double bound = minimum;
  for (Index pair = 0; pair < mdp.pairs() && bound < sufficient; ++pair) {
    const double reward = sign * mdp.reward[pair];
    if (reward <= 0 && bound >= 0) continue;
    bound =
        std::max(bound, reward / (mdp.discount_gap + mdp.discount * mdp.get_end_probability(pair)));
  }
  return bound;
}

/// For the states that are not terminal. With `includes_zero`, values of 0 are within it.
inline Range find_trivial_range(const Mdp& mdp, const rlhost_criterion& criterion,
                                bool includes_zero) {
  if (criterion.average != 0) {
    Range gains = mdp.get_reward_range();
    if (mdp.can_end()) gains.include(0);
    return gains;
  }
  // The end of a horizon is worth 0, and at γ = 1 so is idling.
  const double minimum =
      includes_zero || criterion.horizon > 0 || mdp.discount == 1 ? 0 : -infinity;
  return {-find_constant_bound(mdp, -1, minimum, infinity),
          find_constant_bound(mdp, 1, minimum, infinity)};
}

/// An accurate solution is only checked, which usually reads a few pairs.
inline void clamp_to_trivial_range(const Mdp& mdp, const rlhost_criterion& criterion,
                                   double tolerance, bool includes_zero,
                                   rlhost::Solution& solution) {
  const bool average = criterion.average != 0;
  const std::span<double> values(average ? solution.gains : solution.values,
                                 std::max<Index>(criterion.horizon, 1) * mdp.states);
  const Range found = compute_range<double>(values);
  if (!average && solution.error_bound <= tolerance &&
      find_constant_bound(mdp, 1, 0, found.high) >= found.high &&
      find_constant_bound(mdp, -1, 0, -found.low) >= -found.low) {
    return;
  }
  const Range range = find_trivial_range(mdp, criterion, includes_zero);
  double clamped_magnitude = 0;
  const auto clamp = [&](double& x) {
    if (!(x < range.low || x > range.high)) return;
    x = std::clamp(x, range.low, range.high) + 0.0;  // Adding 0 removes the sign of -0.
    clamped_magnitude = std::max(clamped_magnitude, std::abs(x));
  };
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!mdp.terminal(i % mdp.states)) clamp(values[i]);
  }
  std::size_t max_row_length = 0;
  for (Index pair = 0; pair < mdp.pairs(); ++pair) {
    if (!average) clamp(solution.action_values[pair]);
    max_row_length = std::max(max_row_length, mdp.get_successors(pair).size());
  }
  // Each end of the range is rounded like a sum over one row.
  const double rounding = static_cast<double>(max_row_length + 3) * epsilon;
  solution.error_bound = std::max(solution.error_bound, rounding * clamped_magnitude);
  solution.error_bound =
      std::min(solution.error_bound, 2 * range.get_radius() + 2 * rounding * range.get_magnitude());
}

}  // namespace planners
