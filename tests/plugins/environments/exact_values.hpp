// Helpers that compare solutions with reference digits, and simulations with solutions.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "framework/manifest/manifest.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {

/// Whether a value rounds to these digits.
inline ::testing::AssertionResult rounds_to(double value, const std::string& digits) {
  const auto decimals = static_cast<double>(digits.size() - digits.find('.') - 1);
  return ::testing::AssertionResult(std::abs(value - std::stod(digits)) <=
                                    0.5 * std::pow(10.0, -decimals))
         << text(value, " does not round to ", digits);
}

/// Solves with tolerance 0, for the optimum or for the value of `policy`.
inline SolutionView solve_exactly(const std::string& type, const std::string& params = "{}",
                                  const std::string& policy = "null", Settings settings = {}) {
  settings.emplace_back("agents[0].params.tolerance=0");
  settings.push_back("agents[0].params.policy=" + policy);
  return solve(type, params, settings);
}

inline std::string make_manifest(const std::string& type, const std::string& params) {
  return text(R"({"environment": {"type": ")", type, R"(", "params": )", params,
              R"(}, "agents": [{"type": "auto"}]})");
}

/// Expects each planner's simulated return to agree with its computed start value.
inline void expect_simulation_agrees(const Study& study,
                                     const std::string& figure = "mean_return") {
  for (const framework::PreparedJob& job : std::views::transform(study.results, &JobResult::job)) {
    EXPECT_TRUE(has_mean_near(study.get_result(job.label).get_statistic(figure),
                              job.solution->get_start_value()))
        << job.label;
  }
}

/// Returns the environment's text rendering of `state`.
inline std::string render_state(const std::string& type, const SolutionView::State& state,
                                const std::string& params = "{}") {
  const framework::Document manifest =
      framework::parse_manifest(make_manifest(type, params), "test.json");
  const framework::Problem problem =
      framework::ComponentParser(get_catalogue(), framework::make_derived_policy)
          .parse_problem(framework::Node(manifest));
  const framework::EnvironmentRuns runs =
      problem.environment->create(std::vector<std::uint64_t>{0});
  const framework::Batch batch(problem.spaces(), 1);
  batch.state[0] = problem.spaces().encode(state);
  const char* rendering = nullptr;
  framework::call_plugin(framework::require_extension(problem.environment->draw).draw, runs.self,
                         &batch, 0, &rendering);
  return rendering;
}

}  // namespace rlhost::testing
