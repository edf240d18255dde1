// The best gain in every state. Chains may be periodic, and the gain may differ between states.
//
// The gain is bounded from below by a policy's own. Every run settles in an end component, so from
// above it is bounded by the value of stopping in one and being paid a bound on its gain.
#pragma once

#include "../precise/shortest_path.hpp"
#include "common_gain.hpp"
#include "component_gains.hpp"

namespace planners {

/// The problem of choosing an end component to settle in.
struct ComponentSelection {
  Vector upper_bounds;  ///< [state] on the best gain.
  Choices choices;      ///< Has `stop_choice` in one state of each component that is settled in.

  ComponentSelection(const Mdp& mdp, const EndComponents& components, const PreciseValues& bias,
                     double tolerance)
      : upper_bounds(mdp.states), choices(mdp.states, stop_choice) {
    Vector stop_rewards(mdp.states, -infinity);
    for (Index k = 0; k < components.members.size(); ++k)
      stop_rewards[components.members[k][0]] = bound_component_gain(mdp, components, k, bias);
    const Vector no_rewards(mdp.pairs(), 0.0);
    Mdp stopping = mdp.with_rewards(no_rewards);
    stopping.stop_reward = stop_rewards.data();
    Mask leaves(mdp.pairs());
    std::ranges::transform(components.inner, leaves.begin(), std::logical_not());
    const Quotient quotient(stopping, components.members, leaves);
    const Enclosure best = solve_shortest_path(quotient.mdp, quotient.project_policy(choices),
                                               PreciseValues(quotient.mdp.states + 1), tolerance);
    for (Index s = 0; s < mdp.states; ++s)
      upper_bounds[s] = best.values[quotient.state_of[s]].high + best.accuracy.bound;
    quotient.lift_policy(best.choices, components.inner, choices);
  }
};

class AverageRewardSolver {
 public:
  AverageRewardSolver(const Mdp& mdp, Answer& answer, double tolerance)
      : mdp_(mdp), answer_(answer), tolerance_(tolerance), upper_bounds_(mdp.states, infinity) {}

  void solve() {
    // Each part has a budget of its own too; this one also covers the evaluations.
    const double budget = mdp_.get_budget(500'000);
    mdp_.require_memory(estimate_precise_bytes(mdp_));
    mdp_.work->run_within(budget, [&] { solve_whole_model(); });
    if (is_final(answer_.accuracy)) return;
    mdp_.work->log_handover("the gain is not certified; solving each end component apart");
    mdp_.work->run_within(budget, [&] { solve_by_components(); });
  }

 private:
  [[nodiscard]] bool is_final(const Accuracy& accuracy) const {
    return accuracy.bound <= tolerance_ / 2 || accuracy.at_precision;
  }

  /// This also optimises the bias, but it overlooks a better component that takes very long to
  /// reach.
  void solve_whole_model() {
    const char* method = mdp_.work->begin_method("vanishing discount policy iteration");
    VanishingDiscountSolver solver(mdp_, tolerance_);
    solver.run();
    const ProperPolicyIteration& iteration = solver.iteration;
    const Answer candidate =
        evaluate(iteration.choices, iteration.values, iteration.get_method(), method);
    bound_by_max_advantage(iteration.values);
    keep_if_better(candidate);
    if (is_final(answer_.accuracy)) return;
    select_components(find_components(), iteration.values);
    keep_if_better(candidate);
  }

  void solve_by_components() {
    const char* method = mdp_.work->begin_method("end-component decomposition");
    const EndComponents components = find_components();
    const ComponentGains staying(mdp_, components, tolerance_);
    Choices choices = select_components(components, staying.bias);
    for (Index k = 0; k < components.members.size(); ++k) {
      const auto members = components.members[k];
      if (std::ranges::none_of(members, [&](State s) { return choices[s] == stop_choice; }))
        continue;
      for (const State s : members) choices[s] = staying.choices[s];
    }
    keep_if_better(evaluate(choices, staying.bias, LinearMethod::automatic, method));
  }

  [[nodiscard]] EndComponents find_components() const {
    return Reachability(mdp_).find_end_components(Mask(mdp_.pairs(), 1));
  }

  /// The accuracy of the result is that of the policy's own gain.
  Answer evaluate(const Choices& choices, const PreciseValues& bias, LinearMethod linear_method,
                  const char* method) const {
    Answer candidate(mdp_, answer_.advantages);
    candidate.choices = choices;
    candidate.method = method;
    GainEvaluation(mdp_, choices, bias, linear_method).run(candidate, tolerance_ / 2);
    return candidate;
  }

  /// No gain exceeds the largest advantage, or the 0 of ending. This is tight if all gains are
  /// equal.
  void bound_by_max_advantage(const PreciseValues& bias) {
    mdp_.work->charge(2 * mdp_.get_sweep_work());
    double bound = mdp_.can_end() ? 0 : -infinity;
    for (Index s = 0; s < mdp_.states; ++s) {
      for (const Index pair : mdp_.get_pairs(s)) {
        const PreciseAdvantage advantage = compute_advantage(mdp_, bias, s, pair);
        bound = std::max(bound, advantage.value + advantage.error);
      }
    }
    std::ranges::fill(upper_bounds_, bound);
  }

  /// Lowers the upper bounds, and returns the choices of the ComponentSelection.
  Choices select_components(const EndComponents& components, const PreciseValues& bias) {
    ComponentSelection selection(mdp_, components, bias, tolerance_ / 4);
    for (Index s = 0; s < mdp_.states; ++s)
      upper_bounds_[s] = std::min(upper_bounds_[s], selection.upper_bounds[s]);
    return std::move(selection.choices);
  }

  void keep_if_better(Answer candidate) {
    double& bound = candidate.accuracy.bound;
    const double rounding = std::max(100 * bound, 1e-12 * compute_sup_norm(candidate.gains));
    for (Index s = 0; s < mdp_.states; ++s)
      bound = std::max(bound, upper_bounds_[s] - candidate.gains[s]);
    candidate.accuracy.at_precision &= bound <= rounding;
    if (bound <= answer_.accuracy.bound) answer_ = std::move(candidate);
    mdp_.work->set_error_bound(answer_.accuracy.bound);
  }

  const Mdp& mdp_;
  Answer& answer_;
  double tolerance_;
  Vector upper_bounds_;  // On each state's best gain.
};

inline void solve_average(const Mdp& mdp, Answer& answer, double tolerance) {
  if (!find_common_gain(mdp, nullptr, answer, tolerance))
    AverageRewardSolver(mdp, answer, tolerance).solve();
  compute_advantages(mdp, answer);
}

}  // namespace planners
