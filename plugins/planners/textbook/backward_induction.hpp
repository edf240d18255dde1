// Backward induction over a finite horizon (Puterman, section 4.5):
//
//   V_H = 0,   V_t(s) = max_a [ r(s, a) + γ Σ p(s'|s, a) V_t+1(s') ]
#pragma once

#include "../planner.hpp"

namespace planners {

/// Optimises, or evaluates the request's policy.
inline void induct_backwards(PlanCall& call, const Observer& observer = {}) {
  const Mdp& mdp = call.mdp;
  Answer& answer = call.answer;
  rlhost::Solution& solution = call.solution;
  const auto write_values = [&](Index stage) {
    write_stage(mdp, answer, solution.values + stage * mdp.states,
                solution.actions + stage * mdp.states);
  };
  answer.accuracy = {0, true};
  answer.method = call.work.begin_method("backward induction");
  Vector step(mdp.states);
  double bound = 0;
  Index stage = call.request.criterion.horizon - 1;
  const bool finished = call.run_within_limit([&] {
    for (; stage >= 0; --stage) {
      const Residual best = improve_policy(mdp, answer, step);
      prefer_first_ties(mdp, answer, 2 * best.noise);
      // The choice may be 2 noises short of the best, and its tie 2 more, each give or take one.
      const double rounding =
          call.is_evaluation()
              ? compute_policy_residual(mdp, answer.values, call.get_policy(stage), step).noise
              : 6 * best.noise;
      bound = mdp.discount * bound + rounding;
      answer.accuracy.bound = std::max(answer.accuracy.bound, bound);
      if (stage == 0) write_action_values(mdp, answer, solution, false);
      for (Index s = 0; s < mdp.states; ++s) answer.values.relative[s] += step[s];
      bound += epsilon * answer.values.get_magnitude();
      answer.accuracy.bound = std::max(answer.accuracy.bound, bound);
      ++answer.iterations;
      call.work.count_iteration();
      write_values(stage);
      if (observer) observer(answer);
    }
  });
  if (!finished) {
    // The stages that are left repeat the last one solved, so only the rewards bound the error.
    answer.accuracy = {
        answer.accuracy.bound + 2 * static_cast<double>(call.request.criterion.horizon) *
                                    mdp.get_reward_range().get_magnitude(),
        false};
    for (; stage >= 0; --stage) write_values(stage);
    compute_advantages(mdp, answer);
    write_action_values(mdp, answer, solution, false);
  }
  write_summary(mdp, call.request.criterion, answer, call.tolerance, solution);
}

struct BackwardInduction : RecordingPlanner {
  static constexpr auto name = "backward_induction";
  static constexpr auto help = "Solves a finite horizon, from the last step to the first";

  void prepare(const rlhost::Task& task) const {
    if (task.horizon == 0) throw rlhost::Invalid("it needs a horizon, and this task has none");
  }

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    PlanCall call(request, solution, tolerance, false);
    induct_backwards(call, make_observer(call));
  }
};

}  // namespace planners
