// Under the average criterion, actions are compared first by the gain that they lead to.
#pragma once

#include "answer.hpp"

namespace planners {

/// The expected change of gain, where gains within `margin` of each other count as equal.
inline double compute_gain_drift(const Mdp& mdp, const Vector& gains, Index s, Index pair,
                                 double margin) {
  double sum = 0;
  double change_probability = 0;
  for (const Index i : mdp.get_outcomes(pair)) {
    const double change = gains[mdp.next[i]] - gains[s];
    if (std::abs(change) <= margin) continue;
    sum += mdp.probability[i] * change;
    change_probability += mdp.probability[i];
  }
  return std::abs(sum) <= margin * change_probability ? 0 : sum;
}

/// The margin within which two of an answer's gains may be equal.
inline double get_gain_margin(const Answer& answer) {
  return 2 * answer.accuracy.bound + 16 * epsilon * compute_sup_norm(answer.gains);
}

}  // namespace planners
