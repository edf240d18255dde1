#include "framework/grading/grader.hpp"

#include <stdexcept>

#include "framework/solving/chain.hpp"
#include "framework/solving/optimal_policy.hpp"

namespace rlhost::framework {
namespace {

/// Throws unless the solution can be graded against. The message completes "not graded, as ...",
/// and has no run-specific numbers, so that runs with the same cause are counted together.
Solution solve_for_grading(const Agent& planner, SharedModel model, std::span<const double> policy,
                           std::int64_t work_limit) {
  Solution solution = solve(planner, std::move(model), policy, work_limit);
  if (!solution.converged) {
    throw std::runtime_error(
        work_limit > 0 && solution.work >= work_limit
            ? "the planner reached its work limit (\"grading\": true removes the limit)"
            : "the planner did not converge");
  }
  if (!policy.empty() && !solution.evaluated)
    throw std::runtime_error("the planner does not evaluate policies");
  return solution;
}

}  // namespace

ReferenceKey make_reference_key(const JobSpec& job) {
  const Policy* predicted = job.agent->tables.predicts != 0 ? job.agent->policy().get() : nullptr;
  return {job.grading.planner.get(), predicted, job.grading.weigh_by_visits, job.seed};
}

Reference::Reference(const JobSpec& job, SharedModel model, std::int64_t work_limit)
    : planner_(job.grading.planner) {
  std::vector<double> policy;
  if (job.agent->tables.predicts != 0) {
    const Policy& target = *job.agent->policy();
    const Problem& problem = planner_->problem();
    policy = tabulate_policy(target, problem.spaces(), *model,
                             get_stage_count(target, problem.criterion, job.agent->entry()));
  }
  solution_ = solve_for_grading(*planner_, std::move(model), policy, work_limit);
  start_value_ = solution_.get_start_value();
  // Only an explicit request has weights, so `work_limit` need not cover them.
  if (!job.grading.weigh_by_visits) return;
  if (policy.empty()) policy = make_optimal_policy_table(solution_, *planner_);
  weights_ = compute_visit_distribution(*solution_.model, policy);
}

void Reference::grade_values(const StateTables& tables, Grade& grade) const {
  // Biases have an arbitrary offset, and values over a horizon depend on the time.
  if (solution_.criterion.average != 0 || solution_.criterion.horizon != 0) return;
  grade.rms_error = compute_rms_error(tables.values, false);
  grade.action_rms_error = compute_rms_error(tables.action_values, true);
}

void Reference::grade_policy(std::span<const double> policy, std::int64_t work_limit,
                             Grade& grade) const {
  if (is_total_reward(solution_.criterion)) {
    grade.improper = is_proper_policy(*solution_.model, policy) ? 0 : 1;
    if (grade.improper == 1) return;
  }
  const Solution greedy = solve_for_grading(*planner_, solution_.model, policy, work_limit);
  grade.greedy_value = greedy.get_start_value();
  if (std::isnan(grade.greedy_value)) throw std::runtime_error("the policy's value is NaN");
  const double gap = start_value_ - grade.greedy_value;
  grade.gap = std::abs(gap) <= solution_.error_bound + greedy.error_bound ? 0 : gap;
}

double Reference::compute_rms_error(const std::vector<double>& estimates, bool per_pair) const {
  if (estimates.empty()) return NAN;
  const Model& model = *solution_.model;
  const std::vector<double>& exact = per_pair ? solution_.action_values : solution_.values;
  double squares = 0;
  double total_weight = 0;
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (model.terminal(s)) continue;
    const double weight = weights_.empty() ? 1 : weights_[s];
    for (std::int64_t i = per_pair ? model.first_pair[s] : s;
         i < (per_pair ? model.first_pair[s + 1] : s + 1); ++i) {
      if (!std::isfinite(exact[i])) continue;
      squares += weight * (estimates[i] - exact[i]) * (estimates[i] - exact[i]);
      total_weight += weight;
    }
  }
  return std::sqrt(squares / total_weight);
}

}  // namespace rlhost::framework
