// The default planner. It chooses its method from the criterion and the model's structure.
#pragma once

#include "acyclic.hpp"
#include "textbook/backward_induction.hpp"
#include "undiscounted/average.hpp"
#include "undiscounted/total.hpp"

namespace planners {

/// The value or gain of a policy. With `direct`, by a factorisation.
inline void evaluate_policy(const PlanCall& call, Answer& answer, double tolerance, bool direct) {
  const Mdp& mdp = call.mdp;
  const Policy policy = call.get_policy();
  const bool is_summed =
      !direct && (call.is_average() ? find_common_gain(mdp, &policy, answer, tolerance)
                                    : sum_series(mdp, policy, answer, tolerance));
  if (!is_summed) {
    answer.method = mdp.work->begin_method(direct ? "direct linear solve" : "linear solve");
    const LinearMethod method =
        direct ? LinearMethod::required_elimination : LinearMethod::automatic;
    mdp.work->run_within(direct ? infinity : mdp.get_budget(200'000), [&] {
      if (call.is_average()) return evaluate_gains(mdp, policy, answer, tolerance, method);
      answer.accuracy = evaluate_values(mdp, policy, answer.values, tolerance, method);
    });
  }
  compute_advantages(mdp, answer);
}

struct Auto : Planner {
  static constexpr auto name = "auto";
  static constexpr auto help = "Solves a model by the fastest sound method for it";

  rlhost::PolicyChoice policy{""};

  void declare(rlhost::Parameters& p) {
    Planner::declare(p);
    p.add("policy", policy, "A policy to evaluate, in place of finding the best one");
  }

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    PlanCall call(request, solution, tolerance, !request.policy.empty());
    if (request.criterion.horizon > 0) return induct_backwards(call);
    call.run_and_report([&] {
      if (call.is_evaluation()) return evaluate_policy(call, call.answer, tolerance, false);
      if (call.is_average()) return solve_average(call.mdp, call.answer, tolerance);
      if (solve_acyclic(call.mdp, call.answer)) return;
      if (call.mdp.discount < 1)
        return solve_contraction(call.mdp, Contraction(call.mdp), call.answer, tolerance);
      solve_total(call.mdp, call.answer, tolerance);
    });
    solution.iterations = call.work.get_iteration_count();
  }
};

}  // namespace planners
