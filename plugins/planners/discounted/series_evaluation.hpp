// The value of a fixed policy on a large model whose chain mixes fast. It needs the series alone,
// and so little memory.
#pragma once

#include "../core/backup.hpp"
#include "../linear/series.hpp"
#include "contraction.hpp"

namespace planners {

inline bool is_large_enough_for_series(const Mdp& mdp) {
  return mdp.states > 128 && mdp.outcomes() >= 100'000;
}

/// The value of a policy, where the model is a contraction. Returns false if it is not of this
/// kind.
inline bool sum_series(const Mdp& mdp, const Policy& policy, Answer& answer, double tolerance) {
  if (!is_large_enough_for_series(mdp)) return false;
  const Contraction contraction(mdp);
  if (mdp.discount == 1 && contraction.deficits.empty()) return false;
  answer.method = mdp.work->begin_method("summed series");
  const double target = tolerance * contraction.gap / 2;
  const bool has_alternative = mdp.can_store_chain();
  NeumannSeries series(
      mdp, contraction.deficits,
      has_alternative ? NeumannSeries::Limit::rate : NeumannSeries::Limit::term_count);
  Vector step(mdp.states);
  constexpr int max_round_count = 10'000;
  double previous_size = infinity;
  for (int round = 1;; ++round) {
    const Residual residual = compute_policy_residual(mdp, answer.values, policy, step);
    const bool is_converged = residual.get_magnitude() <= target || residual.is_at_precision();
    const bool is_stalled = round == max_round_count || !(residual.get_magnitude() < previous_size);
    if (is_converged || (is_stalled && !has_alternative)) {
      answer.accuracy = residual.get_accuracy(contraction.gap);
      return true;
    }
    previous_size = residual.get_magnitude();
    if (is_stalled || !series.solve(policy, step, target / 2)) break;
    answer.values.add(mdp, step);
  }
  mdp.work->log_handover("the series converges slowly");
  return false;
}

}  // namespace planners
