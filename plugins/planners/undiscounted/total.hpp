// The best total reward, at γ = 1. In general the free loops are collapsed, which leaves a
// stochastic shortest path problem (de Alfaro, 1999). Two common kinds of model have a quicker
// method.
#pragma once

#include "../discounted/solve.hpp"
#include "loop_analysis.hpp"

namespace planners {

inline constexpr auto proper_policy_method = "policy iteration over proper policies";

/// Where every step costs at least c, -V / c bounds the steps still to come. So if the residuals
/// are within ρ < c, the optimum and the greedy policy's value both lie within V (1 ± ρ / (c - ρ)).
inline double bound_by_costs(const Mdp& mdp, Answer& answer, double min_cost) {
  Vector residuals(mdp.states);
  const Residual residual = improve_policy(mdp, answer, residuals);
  const double size =
      std::max(residual.get_magnitude(), prefer_first_ties(mdp, answer, 2 * residual.noise));
  return size < min_cost / 2 ? answer.values.get_magnitude() * size / (min_cost - size) : infinity;
}

/// The model with its potential taken out of the rewards, so that every free loop pays 0.
class ShapedModel {
 public:
  explicit ShapedModel(const LoopAnalysis& loops) : mdp(loops.mdp) {
    if (loops.potential.empty()) return;
    for (Index s = 0; s < mdp.states; ++s) {
      stop_rewards_.push_back(mdp.get_stop_reward(s) - loops.potential[s].high);
      for (const Index pair : mdp.get_pairs(s)) {
        const PreciseAdvantage shaped = compute_advantage(mdp, loops.potential, s, pair);
        rewards_.push_back(shaped.value);
        reward_errors_.push_back(shaped.error);
      }
    }
    mdp.reward = rewards_.data();
    mdp.reward_error = reward_errors_.data();
    mdp.stop_reward = stop_rewards_.data();
  }
  ShapedModel(const ShapedModel&) = delete;
  ShapedModel& operator=(const ShapedModel&) = delete;

  Mdp mdp;

 private:
  Vector rewards_, reward_errors_, stop_rewards_;
};

/// Solves the states with finite values, with each free loop merged into one state.
inline Answer solve_collapsed(const LoopAnalysis& loops, const Choices& guess, double tolerance) {
  const Mdp& mdp = loops.mdp;
  Mask usable(mdp.pairs());
  for (Index s = 0; s < mdp.states; ++s) {
    for (const Index pair : mdp.get_pairs(s))
      usable[pair] = !loops.free_loops.inner[pair] && loops.is_safe(s, pair);
  }
  const ShapedModel shaped(loops);
  const Quotient quotient(shaped.mdp, loops.free_loops.members, usable);
  const Enclosure best = solve_shortest_path(quotient.mdp, quotient.project_policy(guess),
                                             PreciseValues(quotient.mdp.states + 1), tolerance);
  Answer answer = loops.start;
  quotient.lift_policy(best.choices, loops.free_loops.inner, answer.choices);
  for (Index s = 0; s < mdp.states; ++s) {
    if (!answer.values.is_finite(s)) {
      answer.choices[s] = loops.start.choices[s];
      continue;
    }
    answer.values.relative[s] = best.values[quotient.state_of[s]].high +
                                (loops.potential.empty() ? 0 : loops.potential[s].high);
  }
  loops.replace_stops(answer.choices);
  answer.accuracy = best.accuracy;
  answer.accuracy.bound += loops.potential_error + 4 * epsilon * get_magnitude(loops.potential);
  return answer;
}

/// Starts from the answer, and replaces it unless that has the smaller bound.
inline void solve_by_loop_analysis(const LoopAnalysis& loops, Answer& answer, double tolerance) {
  const char* method = loops.mdp.work->begin_method(proper_policy_method);
  Answer found = answer;
  if (loops.is_shortest_path()) {
    Mdp mdp = loops.mdp;
    mdp.stop_reward = nullptr;
    loops.repair_policy(found, loops.start.choices);
    Enclosure best = solve_shortest_path(mdp, found.choices, widen_values(found.values), tolerance);
    found.values = round_values(mdp, best.values);
    found.choices = std::move(best.choices);
    found.accuracy = best.accuracy;
  } else {
    found = solve_collapsed(loops, answer.choices, tolerance);
  }
  if (!loops.is_conclusive) found.accuracy = {};
  found.advantages = answer.advantages;
  found.method = method;
  if (found.accuracy.bound <= answer.accuracy.bound) answer = std::move(found);
}

inline void solve_total(const Mdp& mdp, Answer& answer, double tolerance) {
  if (const Contraction contraction(mdp); contraction.gap >= min_contraction_gap)
    return solve_contraction(mdp, contraction, answer, tolerance);
  const double min_cost = -mdp.get_reward_range().high;
  const bool has_guess = min_cost > 0 && sweep_outwards(mdp, answer, 0);
  if (has_guess) {
    answer.accuracy = {bound_by_costs(mdp, answer, min_cost), false};
    if (answer.accuracy.bound <= tolerance / 2) return;
    mdp.work->log_handover("the costs do not certify the guess");
  }
  mdp.work->begin_method(proper_policy_method);
  const LoopAnalysis loops(mdp);
  if (!has_guess) answer.choices = loops.start.choices;
  // Among free moves the sweep could choose a tie that leads away from the goal.
  const bool has_free_moves = std::count(mdp.reward, mdp.reward + mdp.pairs(), 0.0) > 0;
  if (min_cost <= 0 && !has_free_moves && loops.is_shortest_path()) sweep_outwards(mdp, answer, 0);
  solve_by_loop_analysis(loops, answer, tolerance);
  compute_advantages(mdp, answer);
}

}  // namespace planners
