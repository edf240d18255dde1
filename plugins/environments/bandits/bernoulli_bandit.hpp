// A bandit whose arms each have a Bernoulli reward with their own success probability.
#pragma once

#include <algorithm>
#include <vector>

#include <rlhost/environment.hpp>

namespace bandits {

struct BernoulliBandit {
  static constexpr auto name = "bernoulli_bandit";
  static constexpr auto help = "Arms with rewards of 1 or 0, each with its own success probability";

  using State = int;

  std::vector<double> probabilities{0.1, 0.2};
  double best_probability = 0;

  void declare(rlhost::Parameters& p) {
    p.add("probabilities", probabilities, "The success probability of each arm")
        .range(0, 1)
        .length(1, 100'000);
  }

  rlhost::Description describe() {
    best_probability = std::ranges::max(probabilities);
    return {.factors = {{"state", 1}},
            .actions = rlhost::numbered(1, std::ssize(probabilities)),
            .discount = 0,
            .continuing = true,
            .metrics = {"optimal_action", "regret"}};
  }

  static void start(rlhost::Outcomes<State>& out) { out.add(1, 0); }

  void outcomes(State state, int arm, rlhost::Outcomes<State>& out) const {
    out.add(probabilities[arm], state, 1);
    out.add(1 - probabilities[arm], state, 0);
  }

  void measure(State /*state*/, int arm, double /*reward*/, bool /*terminated*/,
               std::span<double> metrics) const {
    metrics[0] = probabilities[arm] == best_probability ? 1 : 0;
    metrics[1] = best_probability - probabilities[arm];
  }
};

}  // namespace bandits
