#include "framework/preparation/derived_policy.hpp"

#include "framework/rollout/block.hpp"
#include "framework/solving/optimal_policy.hpp"

namespace rlhost::framework {
namespace {

SharedPolicy compute_policy(const DerivedPolicySpec& spec) {
  const Agent& agent = *spec.job.agent;
  if (agent.is_learner()) return train_policy({spec.job});
  const std::string location = agent.entry().get_source_location();
  const Solution solution = solve(agent, get_planner_model(agent, spec.job.seed));
  if (!solution.converged) throw std::runtime_error(location + ": the planner did not converge");
  if (solution.evaluated) return agent.policy();
  return make_table_policy(solution.model, make_optimal_policy_table(solution, *spec.evaluator),
                           agent.problem().spaces(), location);
}

}  // namespace

SharedPolicy make_derived_policy(const DerivedPolicySpec& spec) {
  const bool has_stages = !spec.job.agent->is_learner() && spec.job.problem().criterion.horizon > 1;
  return make_lazy_policy([spec] { return compute_policy(spec); }, has_stages);
}

}  // namespace rlhost::framework
