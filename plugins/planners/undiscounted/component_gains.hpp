// The best gain of the policies that stay in each end component.
#pragma once

#include "../core/backup.hpp"
#include "../graph/quotient.hpp"
#include "vanishing_discount.hpp"

namespace planners {

/// No policy that stays in an end component gains more than this, whatever the bias.
inline double bound_component_gain(const Mdp& mdp, const EndComponents& components, Index k,
                                   const PreciseValues& bias) {
  double bound = -infinity;
  components.for_each_pair(mdp, k, [&](State s, Index pair) {
    const PreciseAdvantage advantage = compute_advantage(mdp, bias, s, pair);
    bound = std::max(bound, advantage.value + advantage.error);
  });
  return bound;
}

struct ComponentGains {
  Choices choices;  ///< Meaningful in the components' states only, like `bias`.
  PreciseValues bias;
  /// [component] holds the best gain, and that of `choices` (Odoni, 1969).
  std::vector<Residual> gains;

  ComponentGains(const Mdp& mdp, const EndComponents& components, double tolerance)
      : choices(mdp.states, stop_choice), gains(components.members.size()) {
    const Quotient confined(mdp, {}, components.inner);
    VanishingDiscountSolver solver(confined.mdp, tolerance, &components.members);
    solver.run();
    confined.lift_policy(solver.iteration.choices, {}, choices);
    bias = std::move(solver.iteration.values);
    for (Index k = 0; k < components.members.size(); ++k) {
      gains[k].range.include(bound_component_gain(mdp, components, k, bias));
      for (const State s : components.members[k]) {
        const PreciseAdvantage residual = compute_policy_advantage(mdp, bias, s, choices);
        const double threshold = epsilon * std::abs(mdp.reward[mdp.first_pair[s] + choices[s]]);
        gains[k].include({residual.value, residual.get_noise(bias[s], threshold)}, 0);
      }
    }
  }
};

}  // namespace planners
