// At γ = 1 a small Bellman residual does not bound the error. So a textbook method is measured
// against a reference: a solution that the methods of `auto` certify.
#pragma once

#include "../auto.hpp"

namespace planners {

/// Gives the answer the values of its own policy, whose chain this is, as closely as doubles allow.
inline void solve_policy(const Mdp& mdp, Chain& chain, Answer& answer) {
  PreciseValues values = widen_values(answer.values);
  refine_values(mdp, answer.choices, chain, values, {0, fine_threshold});
  answer.values = round_values(mdp, values);
}

/// `loops` is for the best total reward. The reference starts from the call's answer, and may take
/// 100 sweeps for each of `max_iterations`, or as much work as the call has done so far.
inline Answer solve_reference(PlanCall& call, const LoopAnalysis* loops, Index max_iterations) {
  Answer reference = call.answer;
  reference.accuracy = {};
  const double budget = std::max(call.mdp.get_budget(100 * static_cast<double>(max_iterations)),
                                 static_cast<double>(call.work.get_total()));
  const char* method = call.work.get_method();
  const double tolerance = call.tolerance / 4;
  call.work.run_within(budget, [&] {
    if (call.is_evaluation()) return evaluate_policy(call, reference, tolerance, false);
    if (loops != nullptr) return solve_by_loop_analysis(*loops, reference, tolerance);
    reference = Answer(call.mdp, reference.advantages);
    solve_average(call.mdp, reference, tolerance);
  });
  call.work.begin_method(method);
  if (loops != nullptr) loops->replace_stops(reference.choices);
  if (call.is_average()) reference.gains.resize(call.mdp.states + 1);
  return reference;
}

}  // namespace planners
