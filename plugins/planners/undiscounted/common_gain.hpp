// The average reward of a large model whose chains mix fast. It needs the series alone, and so
// little memory. Each function returns false if the model is not of this kind.
#pragma once

#include "../discounted/series_evaluation.hpp"

namespace planners {

/// Takes from a bias its long-run mean, which is the gain of a chain that pays it.
inline bool centre_bias(const Mdp& mdp, const Policy& policy, NeumannSeries& series, Values& bias,
                        Vector& step) {
  Values second(mdp.states);
  double mean = 0;
  // Each round finds six digits.
  for (int round = 0; round < 2; ++round) {
    mdp.host.parallel_for(mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
      for (Index s = begin; s < end; ++s)
        step[s] = compute_policy_advantage(mdp, second, s, policy, &bias.relative[s]).value - mean;
    });
    if (!series.solve(policy, step, 0)) return false;
    second.add(mdp, step);
    mean += series.get_mean();
  }
  for (Index s = 0; s < mdp.states; ++s) bias.relative[s] -= mean;
  return true;
}

/// The gain of a policy, or else the best one, where it is the same in all states. It lies in the
/// range of the residuals, whatever the bias (Odoni, 1969).
inline bool find_common_gain(const Mdp& mdp, const Policy* given, Answer& answer,
                             double tolerance) {
  constexpr int max_iterations = 30;
  if (!is_large_enough_for_series(mdp) || mdp.can_end()) return false;
  answer.method =
      mdp.work->begin_method(given != nullptr ? "summed series" : "modified policy iteration");
  const Policy policy = given != nullptr ? *given : Policy(answer.choices);
  NeumannSeries series(mdp, {}, NeumannSeries::Limit::rate);
  Vector step(mdp.states);
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const Residual residual = given != nullptr
                                  ? compute_policy_residual(mdp, answer.values, policy, step)
                                  : improve_policy(mdp, answer, step);
    const double radius = residual.range.get_radius();
    if (radius > std::max(tolerance / 100, 6 * residual.noise)) {
      for (double& element : step) element -= residual.range.get_midpoint();
      if (!series.solve(policy, step, residual.change_count > 0 ? radius / 100 : 0)) break;
      mdp.work->count_iteration();
      answer.values.add(mdp, step);
      continue;
    }
    if (!centre_bias(mdp, policy, series, answer.values, step)) break;
    answer.gains.assign(mdp.states + 1, residual.range.get_midpoint());
    answer.accuracy = {radius, true};
    return true;
  }
  mdp.work->log_handover("the series converges slowly");
  return false;
}

}  // namespace planners
