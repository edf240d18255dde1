// One call of a planner: it runs a method within the host's work limit, and reports the answer.
#pragma once

#include "discounted/inexact_policy_iteration.hpp"
#include "report.hpp"

namespace planners {

class PlanCall {
 public:
  /// With `evaluates`, the values are those of the request's policy.
  PlanCall(const rlhost::PlanRequest& plan_request, rlhost::Solution& plan_solution,
           double max_error, bool evaluates)
      : request(plan_request),
        solution(plan_solution),
        tolerance(max_error),
        work(request.host, solution),
        mdp(request.model, is_average() ? 1 : request.criterion.discount, work),
        answer(mdp, solution.action_values) {
    solution.evaluated = evaluates ? 1 : 0;
  }
  PlanCall(const PlanCall&) = delete;
  PlanCall& operator=(const PlanCall&) = delete;

  const rlhost::PlanRequest& request;
  rlhost::Solution& solution;
  const double tolerance;
  WorkMeter work;
  const Mdp mdp;
  Answer answer;

  [[nodiscard]] bool is_average() const { return request.criterion.average != 0; }
  [[nodiscard]] bool is_evaluation() const { return solution.evaluated != 0; }

  /// The probabilities that the request's policy has at one stage.
  [[nodiscard]] Policy get_policy(Index stage = 0) const {
    const bool has_stages = std::ssize(request.policy) > mdp.pairs();
    return Policy(request.policy.data() + (has_stages ? stage * mdp.pairs() : 0));
  }

  /// Returns whether `method` finished within the request's work limit.
  template <class Method>
  bool run_within_limit(const Method& method) {
    return work.run_within(
        request.work_limit > 0 ? static_cast<double>(request.work_limit) : infinity, method);
  }

  /// For an infinite horizon. `method` leaves the answer's advantages up to date.
  template <class Method>
  void run_and_report(const Method& method) {
    if (!run_within_limit(method) || !(answer.accuracy.bound < infinity)) complete_answer();
    if (mdp.discount < 1 && !are_all_finite(answer.values.relative))
      answer.accuracy = {};  // Only overflow can do that.
    write_action_values(mdp, answer, solution, is_evaluation());
    write_stage(mdp, answer, solution.values, solution.actions);
    write_summary(mdp, request.criterion, answer, tolerance, solution);
  }

 private:
  /// Makes the most of an answer that was interrupted or not certified.
  void complete_answer() {
    if (*answer.method == '\0') answer.method = work.get_method();
    if (is_average()) answer.gains.resize(mdp.states + 1);
    for (Index s = 0; s < mdp.states; ++s) {
      if (answer.choices[s] == stop_choice && !mdp.terminal(s)) answer.choices[s] = 0;
    }
    if (mdp.discount < 1 && !(answer.accuracy.bound < infinity)) {
      Vector residuals(mdp.states);
      if (is_evaluation()) {
        answer.accuracy = compute_policy_residual(mdp, answer.values, get_policy(), residuals)
                              .get_accuracy(mdp.discount_gap);
      } else {
        certify_by_residual(mdp, answer, improve_policy(mdp, answer, residuals), mdp.discount_gap);
      }
    }
    compute_advantages(mdp, answer);
  }
};

}  // namespace planners
