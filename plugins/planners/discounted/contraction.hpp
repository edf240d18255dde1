// The factor by which the Bellman operator contracts, through discounting or because every step may
// end the episode. With a factor of 1 - gap, |V - V*| ≤ |TV - V| / gap.
#pragma once

#include "../core/mdp.hpp"

namespace planners {

/// At γ = 1, a smaller gap bounds the length of episodes too loosely to be of use.
inline constexpr double min_contraction_gap = 1e-7;

struct Contraction {
  double gap;
  /// [pair] the probability of ending or being discounted away. Empty unless every pair may end.
  std::vector<float> deficits;

  explicit Contraction(const Mdp& mdp) : gap(mdp.discount_gap) {
    if (mdp.pairs() == 0 || mdp.get_end_probability(0) == 0) return;
    const bool has_terminal_states = mdp.has_terminal_states();
    double min_probability = 1;
    for (Index pair = 0; pair < mdp.pairs() && min_probability > 0; ++pair) {
      const Index last = mdp.first_outcome[pair + 1] - 1;
      const double probability = has_terminal_states            ? mdp.get_end_probability(pair)
                                 : mdp.next[last] == mdp.states ? mdp.probability[last]
                                                                : 0;
      min_probability = std::min(min_probability, probability);
      deficits.push_back(static_cast<float>(mdp.discount_gap + mdp.discount * probability));
    }
    // The factor allows for the rounding of a row's sum.
    gap += mdp.discount * min_probability * (1 - 1e-6);
    if (min_probability == 0 || gap < min_contraction_gap) deficits = {};
  }
};

}  // namespace planners
