// The values of a fixed policy, by iterative refinement: a linear solve proposes each correction,
// and residuals from the model itself judge it. So no bound rests on the solver's accuracy.
#pragma once

#include "../linear/chain.hpp"
#include "values.hpp"

namespace planners {

/// No linear solve is asked to shrink a residual by more than this factor.
inline constexpr double max_reduction = 1e-10;

/// Whether a state's value follows from those of its successors. The others are boundary values.
inline bool is_transient(const Mdp& mdp, const Chain& chain, const PreciseValues& values, Index s) {
  return !mdp.terminal(s) && !chain.is_recurrent(s) && std::isfinite(values[s].high);
}

/// Solves for the correction that removes the residuals in `step`, and adds it to the transient
/// values. Returns false, and changes no value, if it overflows.
inline bool apply_correction(const Mdp& mdp, Chain& chain, PreciseValues& values, Vector& step,
                             double target) {
  chain.solve(step, target);
  for (Index s = 0; s < mdp.states; ++s) {
    if (!is_transient(mdp, chain, values, s)) step[s] = 0;
  }
  if (!are_all_finite(step) || !std::isfinite(compute_sup_norm(step) + get_magnitude(values)))
    return false;
  for (Index s = 0; s < mdp.states; ++s) {
    if (step[s] != 0) values[s] += step[s];
  }
  return true;
}

/// Corrects the transient values until each residual is within half its noise. Returns whether it
/// got there.
inline bool refine_values(const Mdp& mdp, const Policy& policy, Chain& chain, PreciseValues& values,
                          Threshold threshold) {
  constexpr int max_stalled_rounds = 3;
  struct Excess {
    double max_residual = 0;  // Among those above their limit.
    double min_limit = infinity;
    void merge(const Excess& other) {
      max_residual = std::max(max_residual, other.max_residual);
      min_limit = std::min(min_limit, other.min_limit);
    }
  };
  Vector step(mdp.states);
  double min_residual = infinity;
  for (int stalled_count = 0;;) {
    mdp.work->charge(2 * mdp.get_policy_sweep_work());
    const double absolute = threshold.get(values);
    const Excess excess =
        parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
          Excess found;
          for (Index s = begin; s < end; ++s) {
            step[s] = 0;
            if (!is_transient(mdp, chain, values, s)) continue;
            const PreciseAdvantage residual = compute_policy_advantage(mdp, values, s, policy);
            const double limit = residual.get_noise(values[s], absolute) / 2;
            // Correcting for mere rounding would move values at random, and ties would never
            // settle.
            if (std::abs(residual.value) > residual.error / 2) step[s] = residual.value;
            found.merge({std::abs(step[s]) > limit ? std::abs(step[s]) : 0, limit});
          }
          return found;
        });
    if (excess.max_residual == 0) return true;
    if (!(excess.max_residual < min_residual / 2) && ++stalled_count > max_stalled_rounds)
      return false;
    min_residual = std::min(min_residual, excess.max_residual);
    const double target = std::max(excess.min_limit / 2, excess.max_residual * max_reduction);
    if (!apply_correction(mdp, chain, values, step, target)) return false;
  }
}

/// A bound on the distance from the transient values to the policy's true ones, or infinity. If e
/// bounds each state's residual and W satisfies e + γPW ≤ W, then W bounds the error. Any bound up
/// to `sufficient` ends the search for a better one.
inline double bound_policy_error(const Mdp& mdp, const Policy& policy, Chain& chain,
                                 const PreciseValues& values, double sufficient) {
  constexpr int max_rounds = 6;
  mdp.work->charge(2 * mdp.get_policy_sweep_work());
  Vector residual_bounds(mdp.states, 0.0);
  PreciseValues errors(mdp.states + 1);
  for (Index s = 0; s < mdp.states; ++s) {
    if (!std::isfinite(values[s].high)) errors[s].high = undefined;
    if (!is_transient(mdp, chain, values, s)) continue;
    const PreciseAdvantage residual = compute_policy_advantage(mdp, values, s, policy);
    residual_bounds[s] = std::abs(residual.value) + residual.error;
  }
  if (!are_all_finite(residual_bounds)) return infinity;
  const double max_residual = compute_sup_norm(residual_bounds);
  const double contraction_bound = max_residual == 0 ? 0 : max_residual / mdp.discount_gap;
  if (contraction_bound <= sufficient) return contraction_bound;

  // An iterative solver leaves a residual of the same size in every state.
  const double solver_slack = chain.is_iterative() ? max_residual / 16 : 0;
  Vector step(mdp.states);
  for (int round = 0; round < max_rounds; ++round) {
    mdp.work->charge(2 * mdp.get_policy_sweep_work());
    bool is_bound = true;
    for (Index s = 0; s < mdp.states; ++s) {
      step[s] = 0;
      if (!is_transient(mdp, chain, errors, s)) continue;
      const PreciseAdvantage excess =
          compute_policy_advantage(mdp, errors, s, policy, &residual_bounds[s]);
      is_bound &= excess.value + excess.error <= 0;
      step[s] =
          excess.value + residual_bounds[s] / 4 + solver_slack + 4 * excess.get_noise(errors[s], 0);
    }
    if (is_bound) return std::min(contraction_bound, get_magnitude(errors));
    if (!apply_correction(mdp, chain, errors, step, max_residual / 32)) break;
  }
  return contraction_bound;
}

/// An estimate of the largest expected number of steps until the chain ends.
inline double estimate_max_steps(const Mdp& mdp, Chain& chain) {
  Vector steps(mdp.states, 1.0);
  chain.solve(steps, 0.1);
  return are_all_finite(steps) ? compute_sup_norm(steps) : infinity;
}

}  // namespace planners
