// Policy evaluation (Sutton and Barto, section 4.1): V = r_π + γ P_π V, solved directly or by
// repeating that backup.
#pragma once

#include "statistics.hpp"
#include "value_iteration.hpp"

namespace planners {

struct PolicyEvaluation : SweepingPlanner {
  static constexpr auto name = "policy_evaluation";
  static constexpr auto help = "Finds the value of a given policy, and statistics of its chain";

  enum class Method { automatic, direct, iterative };

  rlhost::PolicyChoice policy;
  Method method = Method::automatic;
  bool stationary = false;
  bool moments = false;

  void declare(rlhost::Parameters& p) {
    p.add("policy", policy, "The policy to evaluate");
    p.choice("method", method, {"auto", "direct", "iterative"},
             "The fastest linear solver, a factorisation, or repeated backups");
    p.add("stationary", stationary, "Add the long-run share of steps in each state");
    p.add("moments", moments, "Add the second moment and the variance of the return");
    SweepingPlanner::declare(p);
  }

  void prepare(const rlhost::Task& task) const {
    if (moments && task.average_reward) {
      throw rlhost::Invalid("moments", "the average criterion has no return; set a discount");
    }
    if (method != Method::iterative && (record > 0 || options.in_place || options.extrapolate ||
                                        !options.initial_values.empty())) {
      throw rlhost::Invalid(
          "method", "`record`, `initial_values`, `in_place` and `extrapolate` need \"iterative\"");
    }
  }

  [[nodiscard]] std::uint64_t model_options() const { return moments ? RLHOST_MODEL_MOMENTS : 0; }

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    if (request.policy.empty() && request.model.pairs() > 0) {
      throw rlhost::Invalid("policy", "there is no policy to evaluate");
    }
    if (stationary && std::ssize(request.policy) > request.model.pairs()) {
      throw rlhost::Invalid("stationary", "the policy changes with time, so its chain does too");
    }
    PlanCall call(request, solution, tolerance, true);
    const Mdp& mdp = call.mdp;
    if (method == Method::iterative || request.criterion.horizon > 0) {
      SuccessiveApproximation::plan(call, *this, options, "iterative policy evaluation");
    } else {
      call.run_and_report(
          [&] { evaluate_policy(call, call.answer, tolerance, method == Method::direct); });
    }
    if (solution.column == nullptr) return;
    if (stationary) {
      const Vector distribution = compute_stationary_distribution(mdp, call.get_policy());
      solution.column(solution.self, "stationary", distribution.data());
    }
    if (moments) {
      const Vector variance = compute_return_variance(call);
      Vector second = variance;
      for (Index s = 0; s < mdp.states; ++s) second[s] += solution.values[s] * solution.values[s];
      solution.column(solution.self, "second_moment", second.data());
      solution.column(solution.self, "variance", variance.data());
    }
  }
};

}  // namespace planners
