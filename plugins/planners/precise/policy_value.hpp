// The discounted or total value of a fixed policy, with a bound on its error.
#pragma once

#include "exact_elimination.hpp"
#include "policy_gain.hpp"

namespace planners {

/// Finds the transient values, given that closed classes are worth 0 or are not finite.
inline Accuracy certify_policy_values(const Mdp& mdp, const Policy& policy, Chain& chain,
                                      PreciseValues& values, double tolerance) {
  // Where the exact answer costs next to nothing, it is given.
  const double target = mdp.states <= Chain::max_dense_size ? 0 : tolerance * mdp.discount_gap / 2;
  const bool refined = refine_values(mdp, policy, chain, values, {target, fine_threshold});
  const double bound = bound_policy_error(mdp, policy, chain, values, tolerance);
  const double band_work = get_fallback_band_work(bound, tolerance, get_magnitude(values));
  if (band_work == 0) return {bound, refined};

  mdp.work->log_handover(
      "the residual does not bound the policy's error; trying exact elimination");
  Mask finite(mdp.states);
  for (Index s = 0; s < mdp.states; ++s) finite[s] = std::isfinite(values[s].high);
  const BoundedValues exact =
      evaluate_by_elimination(mdp, policy, chain.matrix, finite, false, band_work);
  if (!(exact.bound < bound)) return {bound, refined || exact.bound < infinity};
  for (Index s = 0; s < mdp.states; ++s) {
    if (finite[s]) values[s] = {exact.values[s], 0};
  }
  return {exact.bound, true};
}

/// The total reward of a closed class: 0 if nothing is paid, otherwise infinite with the sign of
/// its gain, and undefined if the rewards cancel.
inline double classify_closed_class(const Mdp& mdp, const Policy& policy, Chain& chain, Index k,
                                    PreciseValues& scratch_bias, Vector& scratch_step) {
  Range rewards;
  for (const State s : chain.classes.members[k]) {
    policy.for_each_pair(mdp, s, [&](Index pair, double) { rewards.include(mdp.reward[pair]); });
  }
  if (rewards.get_magnitude() == 0) return 0;
  if (rewards.low >= 0) return infinity;
  if (rewards.high <= 0) return -infinity;
  scratch_step.resize(mdp.states);
  const Range gain = enclose_class_gain(mdp, policy, chain, k, scratch_bias, scratch_step).range;
  if (gain.low > 0) return infinity;
  return gain.high < 0 ? -infinity : undefined;
}

/// The discounted or total value of any policy. With discounting, it starts from `values`.
inline Accuracy evaluate_values(const Mdp& mdp, const Policy& policy, Values& values,
                                double tolerance, LinearMethod method = LinearMethod::automatic) {
  Chain chain(mdp, policy, method);
  PreciseValues precise = mdp.discount < 1 ? widen_values(values) : PreciseValues(mdp.states + 1);
  Vector step;
  // Successor classes come first, so infinities spread in one pass.
  for (Index k = 0; mdp.discount == 1 && k < chain.classes.size(); ++k) {
    const auto members = chain.classes.members[k];
    double total =
        chain.is_closed(k) ? classify_closed_class(mdp, policy, chain, k, precise, step) : 0;
    for (const State s : members) {
      for (const State next : chain.matrix.columns[s]) {
        if (chain.classes.index_of[next] != k) total += precise[next].high;
      }
    }
    for (const State s : members) precise[s] = {total, 0};
  }
  const Accuracy accuracy = certify_policy_values(mdp, policy, chain, precise, tolerance);
  values = round_values(mdp, precise);
  return accuracy;
}

}  // namespace planners
