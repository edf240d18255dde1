// The checks of a planner, on models with closed-form solutions.
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <future>

#include "framework/conformance/checks.hpp"
#include "framework/solving/solve.hpp"

namespace rlhost::framework::conformance {
namespace {

/// Returns the cases with a model, for every one of `objectives` that the planner accepts.
std::vector<TestCase> make_planner_cases(const PluginUnderTest& plugin, Probe probe,
                                         const std::vector<ProbeObjective>& objectives) {
  std::vector<TestCase> cases;
  for (const auto& objective : objectives)
    cases.append_range(plugin.make_probe_cases(probe, {objective}));
  std::erase_if(cases, [](const TestCase& test_case) {
    // A model does not identify the player to move.
    const Environment& environment = *test_case.problem.environment;
    return !environment.has_model() || environment.spaces().has_trait(RLHOST_TWO_PLAYERS);
  });
  return cases;
}

std::vector<TestCase> make_geometric_cases(const PluginUnderTest& plugin) {
  const std::vector<ProbeObjective> objectives{{{0.9, 0, 0}}, {{0.2, 0, 0}}, {{1, 0, 0}},
                                               {{1, 2, 0}},   {{0.9, 3, 0}}, {{1, 0, 1}, 0, true}};
  std::vector<TestCase> cases = make_planner_cases(plugin, Probe::well, objectives);
  if (cases.empty()) skip(plugin.rejection_reason());
  return cases;
}

Solution solve_case(const TestCase& test_case) {
  return solve(*test_case.agent, get_planner_model(*test_case.agent, 0));
}

Solution solve_and_validate(const TestCase& test_case) {
  report_current_case(test_case.description);
  Solution solution = solve_case(test_case);
  if (!solution.converged || !(solution.error_bound >= 0 && solution.error_bound < 0.01)) {
    fail(std::format("`converged` is {} and `error_bound` is {}", solution.converged,
                     solution.error_bound),
         "`converged` or `error_bound` is not set, or the planner stops too early");
  }
  if (solution.evaluated && test_case.agent->policy() == nullptr)
    fail("the planner reports a policy evaluation, but was given no policy",
         "`evaluated` is wrong");
  return solution;
}

/// An action value has `bound_factor` 2, because a backup adds an error to that of the values.
void require_near(const Solution& solution, const std::string& name, double actual, double expected,
                  double bound_factor = 1) {
  const double tolerance = bound_factor * solution.error_bound + 1e-9 * (1 + std::abs(expected));
  if (std::abs(actual - expected) <= tolerance) return;
  fail(
      std::format("{} is {} with error bound {}, expected {}", name, actual, solution.error_bound,
                  expected),
      "a wrong backup or criterion; or `error_bound` is the last change, which is smaller than the "
      "error by a factor of about 1 - discount");
}

void require_action(const Solution& solution, std::int64_t stage, std::int64_t s, int expected) {
  const int actual = solution.actions[stage * solution.model->states + s];
  if (actual == expected) return;
  fail(
      std::format("the action in model state {} at stage {} is {}, expected {}", s, stage, actual,
                  expected),
      "`actions` must hold `model.action[pair]`, not the pair or its rank, or -1 if there is none");
}

// In model state 0 of the probe `well`, action 0 has reward 1 and terminates, and action 1 leads to
// model state 1. There only action 1 is legal: it has reward 2 and terminates with probability 1/2.

/// Returns 2 (1 + γ/2 + (γ/2)² + ...) with `steps` terms, or the limit if `steps` is negative.
double compute_geometric_value(double discount, std::int64_t steps) {
  return 2 * (1 - (steps < 0 ? 0 : std::pow(discount / 2, steps))) / (1 - discount / 2);
}

void validate_returns(const Solution& solution) {
  const auto [discount, horizon, average] = solution.criterion;
  for (std::int64_t stage = 0; stage < std::max<std::int64_t>(horizon, 1); ++stage) {
    const std::int64_t steps = horizon > 0 ? horizon - stage : -1;
    const std::array q{1.0, discount * compute_geometric_value(discount, steps - 1),
                       compute_geometric_value(discount, steps)};
    const double policy_value = policy_bias * q[0] + (1 - policy_bias) * q[1];
    const std::array values{solution.evaluated ? policy_value : std::max(q[0], q[1]), q[2], 0.0};
    const std::array actions{q[1] > q[0] ? 1 : 0, 1, -1};
    for (std::int64_t s = 0; s < 3; ++s) {
      require_near(solution, std::format("the value of model state {} at stage {}", s, stage),
                   solution.values[stage * 3 + s], values.at(s));
      require_action(solution, stage, s, actions.at(s));
    }
    for (std::int64_t pair = 0; stage == 0 && pair < 3; ++pair) {
      require_near(solution, std::format("the value of pair {}", pair),
                   solution.action_values[pair], q.at(pair), 2);
      if (solution.tied[pair] == 0 || pair != 1 - actions[0]) continue;
      fail(std::format("pair {} is marked as tied with the best, but is worse", pair),
           "`tied` is indexed by pair, and must be set only within the error bound");
    }
  }
}

/// A cycle from state 0 has reward 1 in one step, or through state 1, on average 4 in three steps.
void validate_gains(const Solution& solution) {
  const double p = solution.evaluated ? policy_bias : 0;
  const double gain = (p + (1 - p) * 4) / (p + (1 - p) * 3);
  for (std::int64_t s = 0; s < 2; ++s) {
    require_near(solution, std::format("the gain of model state {}", s), solution.gains[s], gain);
    require_action(solution, 0, s, 1);
  }
}

}  // namespace

void check_planning(const PluginUnderTest& plugin) {
  for (const TestCase& test_case : make_geometric_cases(plugin)) {
    const auto validate =
        test_case.problem.criterion.average != 0 ? validate_gains : validate_returns;
    validate(solve_and_validate(test_case));
  }
  // In this probe the changes per iteration are small and uniform long before the values converge.
  for (const auto& test_case :
       make_planner_cases(plugin, Probe::prize, {{{0.99, 0, 0}, 0, true}})) {
    const Solution solution = solve_and_validate(test_case);
    require_near(solution, "the value of reward 1 on every step", solution.values[0], 100);
  }
}

void check_planner_determinism(const PluginUnderTest& plugin) {
  for (const TestCase& test_case : make_geometric_cases(plugin)) {
    report_current_case(test_case.description);
    const Solution first = solve_case(test_case);
    std::array<std::future<Solution>, 3> futures;
    for (auto& future : futures) future = std::async(std::launch::async, solve_case, test_case);
    for (auto& future : futures) {
      const Solution next = future.get();
      if (next.values != first.values || next.actions != first.actions ||
          next.iterations != first.iterations) {
        fail(std::format("the start value was {} after {} iterations, but {} after {} when threads "
                         "solved the model again",
                         first.values[0], first.iterations, next.values[0], next.iterations),
             "the planner keeps state between calls, shares scratch space, or is randomised");
      }
    }
  }
}

}  // namespace rlhost::framework::conformance
