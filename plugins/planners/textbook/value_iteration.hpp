// Value iteration (Sutton and Barto, section 4.4):
//
//   V(s) ← max_a [ r(s, a) + γ Σ p(s'|s, a) V(s') ]
//
// and modified policy iteration (Puterman and Shin, 1978), which takes the greedy policy π of V and
// then sets V ← T_π^m V. With m = 1 the two are the same.
#pragma once

#include "successive_approximation.hpp"

namespace planners {

struct SweepingPlanner : IterativePlanner {
  SweepOptions options;

  void declare(rlhost::Parameters& p) {
    IterativePlanner::declare(p);
    p.add("initial_values", options.initial_values,
          "V at first, in the order of the states, or a list of one for all; by default 0")
        .range(-1e100, 1e100);
    p.add("in_place", options.in_place, "Use each new value at once, in the order of the states");
    p.add("extrapolate", options.extrapolate,
          "In a discounted task that never ends, jump to the limit once all values move alike");
  }
};

struct ValueIteration : SweepingPlanner {
  static constexpr auto name = "value_iteration";
  static constexpr auto help = "Repeats the Bellman optimality backup";

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    PlanCall call(request, solution, tolerance, false);
    SuccessiveApproximation::plan(call, *this, options, "value iteration");
  }
};

struct ModifiedPolicyIteration : SweepingPlanner {
  static constexpr auto name = "modified_policy_iteration";
  static constexpr auto help = "Backs up each greedy policy m times";

  ModifiedPolicyIteration() { options.m = 20; }

  void declare(rlhost::Parameters& p) {
    SweepingPlanner::declare(p);
    p.add("m", options.m, "The backups for each policy; 1 is value iteration").range(1, 1e6);
  }

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    PlanCall call(request, solution, tolerance, false);
    SuccessiveApproximation::plan(call, *this, options, "modified policy iteration");
  }
};

}  // namespace planners
