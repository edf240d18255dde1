#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "framework/plugin_api/batch.hpp"
#include "tests/plugins/environments/exact_values.hpp"

namespace rlhost::testing {
namespace {

constexpr double rounding_tolerance = 1e-9;

double get_optimal_value(const std::string& type, const std::string& params = "{}") {
  return solve_exactly(type, params)->get_start_value();
}

SolutionView evaluate_policy(const std::string& type, const std::string& params,
                             const std::string& policy, Settings settings = {}) {
  settings.emplace_back("agents[0].type=policy_evaluation");
  return solve_exactly(type, params, policy, settings);
}

/// The start value of the best ε-greedy policy, ε = 0.1: V ← (1 - ε) max Q + ε mean Q.
double compute_epsilon_greedy_optimum(const std::string& type) {
  const SolutionView solution = solve(type);
  const Model& model = *solution->model;
  std::vector<double> values(model.states + 1);
  for (double change = 1; change > 1e-12;) {
    change = 0;
    for (std::int64_t s = 0; s < model.states; ++s) {
      double best = -1e300;
      double sum = 0;
      for (std::int64_t pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
        const double q = model.reward[pair] + model.expected(pair, values.data());
        best = std::max(best, q);
        sum += q;
      }
      const double value = 0.9 * best + 0.1 * sum / 4;
      change = std::max(change, std::abs(value - values[s]));
      values[s] = value;
    }
  }
  return values[solution.get_state_index({3, 0})];
}

std::string get_error(const std::string& type, const std::string& params) {
  return get_manifest_error(make_manifest(type, params));
}

TEST(CornerGrid, ValuesMatchTheBook) {
  const std::vector<std::vector<double>> expected{
      {0, -14, -20, -22}, {-14, -18, -20, -20}, {-20, -20, -18, -14}, {-22, -20, -14, 0}};
  const SolutionView uniform = evaluate_policy("corner_grid", "{}", "uniform");
  const SolutionView best = solve_exactly("corner_grid");
  const SolutionView from_up =
      solve("corner_grid", "{}",
            {"agents[0].type=policy_iteration", "agents[0].params.initial_policy=up"});
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      const int distance = std::min(row + column, 6 - row - column);
      EXPECT_NEAR(uniform.get_value({row, column}), expected[row][column], rounding_tolerance);
      EXPECT_NEAR(best.get_value({row, column}), -distance, rounding_tolerance);
      EXPECT_NEAR(from_up.get_value({row, column}), -distance, rounding_tolerance);
    }
  }
  EXPECT_NEAR(solve_exactly("corner_grid", R"({"size": 9})").get_value({0, 8}), -8,
              rounding_tolerance);
}

TEST(CornerGrid, ThreeSweepsMakeTheGreedyPolicyOptimal) {
  const Study study = run_manifest("corner_grid/policy_evaluation.json");
  const SolutionView best = solve_exactly("corner_grid");
  const Model& model = *best->model;
  const auto greedy_is_optimal = [&](int sweeps) {
    std::vector<double> values = study.get_job("uniform").solution->iterates.at(sweeps).values;
    values.resize(model.states + 1);
    for (std::int64_t s = 1; s < 15; ++s) {
      std::vector<double> q(4);
      for (int a = 0; a < 4; ++a) q[a] = model.expected(model.first_pair[s] + a, values.data());
      for (int a = 0; a < 4; ++a) {
        const bool greedy = q[a] == *std::max_element(q.begin(), q.end());
        if (greedy && best->tied[model.first_pair[s] + a] == 0) return false;
      }
    }
    return true;
  };
  EXPECT_FALSE(greedy_is_optimal(2));
  EXPECT_TRUE(greedy_is_optimal(3));
  EXPECT_TRUE(greedy_is_optimal(10));
}

TEST(JumpGrid, ValuesMatchTheBook) {
  const SolutionView uniform = evaluate_policy("jump_grid", "{}", "uniform");
  const SolutionView best = solve_exactly("jump_grid");
  const auto expect = [&](const SolutionView::State& cell, const char* random,
                          const char* optimal) {
    EXPECT_TRUE(rounds_to(uniform.get_value(cell), random));
    EXPECT_TRUE(rounds_to(best.get_value(cell), optimal));
  };
  expect({0, 0}, "3.308996", "21.977485");
  expect({0, 1}, "8.789292", "24.419428");
  expect({0, 3}, "5.322368", "19.419428");
  expect({2, 2}, "0.6731133", "17.801763");
  expect({4, 4}, "-1.975179", "11.679737");
  EXPECT_NEAR(solve_exactly("jump_grid", R"({"reward_a": 0, "reward_b": 7})").get_value({0, 3}),
              7 / (1 - 0.9 * 0.9 * 0.9), rounding_tolerance);
}

TEST(CliffWalking, EpsilonGreedyValuesMatchTheReference) {
  const Study study =
      run_manifest("cliff/cost_of_exploring.json", {"agents[1].params.tolerance=0"});
  EXPECT_NEAR(get_optimal_value("cliff_walking"), -13, rounding_tolerance);
  EXPECT_TRUE(rounds_to(study.get_job("ε-greedy").solution->get_start_value(), "-50.800048"));
  EXPECT_TRUE(rounds_to(compute_epsilon_greedy_optimum("cliff_walking"), "-20.707677"));
  expect_simulation_agrees(study);
}

TEST(WindyGrid, EachVariantHasTheExpectedOptimalStepCount) {
  EXPECT_NEAR(get_optimal_value("windy_grid"), -15, rounding_tolerance);
  EXPECT_NEAR(get_optimal_value("windy_grid", R"({"moves": "king"})"), -7, rounding_tolerance);
  EXPECT_NEAR(get_optimal_value("windy_grid", R"({"moves": "king_and_stay"})"), -7,
              rounding_tolerance);
  EXPECT_TRUE(rounds_to(get_optimal_value("windy_grid", R"({"stochastic": true})"), "-20.628258"));
  EXPECT_TRUE(rounds_to(get_optimal_value("windy_grid", R"({"moves": "king", "stochastic": true})"),
                        "-10.964609"));
  EXPECT_TRUE(rounds_to(compute_epsilon_greedy_optimum("windy_grid"), "-17.048323"));
  expect_simulation_agrees(run_manifest("windy_grid/optimal_steps.json"));
}

TEST(Maze, ShortestPathsMatchTheBook) {
  EXPECT_TRUE(rounds_to(get_optimal_value("maze"), "0.5133421"));
  EXPECT_TRUE(rounds_to(get_optimal_value("maze", R"({"map": "blocking"})"), "0.6302494"));
  EXPECT_TRUE(rounds_to(get_optimal_value("maze", R"({"map": "blocking", "switch_episode": 0})"),
                        "0.4632912"));
  EXPECT_TRUE(rounds_to(get_optimal_value("maze", R"({"map": "shortcut"})"), "0.4632912"));
  EXPECT_TRUE(rounds_to(get_optimal_value("maze", R"({"map": "shortcut", "switch_episode": 0})"),
                        "0.6302494"));
  const Study study = run(make_manifest("maze", "{}"), {"episodes=3"});
  EXPECT_EQ(study.results[0].get_statistic("steps")[0], 3 * 14);
}

TEST(Maze, SwitchesAfterTheGivenEpisodes) {
  // One step can reach the goal of the first map, and never that of the later one.
  const Study study = run(R"({"environment": {"type": "maze", "params":
      {"map": ["SG."], "later_map": ["S.G"], "switch_episode": 30}}, "agents": [{"type": "q_learning",
      "params": {"epsilon": 1}}], "runs": 400, "episodes": 40, "step_limit": 1})");
  EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("mean_return"), 0.25 * 30 / 40));
}

TEST(IceLake, ValuesMatchTheReference) {
  EXPECT_TRUE(rounds_to(get_optimal_value("ice_lake"), "0.4181203"));
  const SolutionView uniform = evaluate_policy("ice_lake", "{}", "uniform");
  EXPECT_TRUE(rounds_to(uniform->get_start_value(), "-0.9166244"));
  double mean_q = 0;
  for (const char* move : {"up", "down", "left", "right"})
    mean_q += uniform.get_action_value({1, 1}, move) / 4;
  EXPECT_NEAR(uniform.get_value({1, 1}), mean_q, rounding_tolerance);
  const SolutionView finishing =
      evaluate_policy("ice_lake", R"({"rewards": [0, 0, 1]})", "uniform", {"discount=1"});
  EXPECT_TRUE(rounds_to(1e5 * finishing->get_start_value(), "2.603230"));
}

TEST(IceLake, SimulationAgreesWithEachSolver) {
  const Study study = run_manifest("ice_lake/reward_process.json");
  for (const char* method : {"direct", "iterative"}) {
    EXPECT_NEAR(study.get_job(method).solution->get_start_value(), -0.9166244, 1.05e-6);
    EXPECT_TRUE(has_mean_near(study.get_result(method).get_statistic("mean_discounted_return"),
                              -0.9166244));
  }
  EXPECT_EQ(study.get_result("optimal").get_statistic("steps")[0], 18 * 1000);
}

TEST(IceLake, EachRunGeneratesABoardWithAPath) {
  const Study study =
      run(R"({"environment": {"type": "ice_lake", "params": {"height": 6, "holes": 20}},
      "agents": [{"type": "q_learning"}], "runs": 200, "episodes": 1})");
  const std::vector<double>& optima = study.results[0].get_statistic("optimal_value");
  const std::set<double> distinct(optima.begin(), optima.end());
  EXPECT_GT(distinct.size(), 1U);
  EXPECT_GT(*distinct.begin(), 0);
  EXPECT_NEAR(*distinct.rbegin(), std::pow(0.95, 13), 1e-6);
}

TEST(IceLake, RenderingShowsTheStatusAfterEachMove) {
  const Study study = run(make_manifest("ice_lake", R"({"map": ["S.", "HG"]})"));
  const framework::Environment& lake = *study.results[0].job.problem().environment;
  const auto render_after = [&](const std::string& moves) {
    const framework::EnvironmentRuns runs = lake.create(std::vector<std::uint64_t>{0});
    const framework::Batch batch(lake.spaces(), 1);
    const std::int64_t lane = 0;
    framework::call_plugin(runs.reset, runs.self, &batch, &lane, 1);
    for (const char move : moves) {
      batch.action[lane] = static_cast<std::int64_t>(std::string("udlr").find(move));
      framework::call_plugin(runs.step, runs.self, &batch);
    }
    const char* rendering = "";
    if (lake.draw) framework::call_plugin(lake.draw->draw, runs.self, &batch, lane, &rendering);
    return std::string(rendering);
  };
  EXPECT_EQ(render_after("r"), "S@\nHG\nalive");
  EXPECT_EQ(render_after("d"), "S.\n@G\ndead: fell into a hole");
  EXPECT_EQ(render_after("u"), "@.\nHG\ndead: stepped off the board");
  EXPECT_EQ(render_after("rlrd"), "S.\nH@\nfinished");
}

TEST(Racetrack, ValuesMatchTheReference) {
  const SolutionView noisy = solve_exactly("racetrack");
  EXPECT_EQ(noisy->model->states, 2360);
  EXPECT_TRUE(rounds_to(noisy->get_start_value(), "-11.694577"));
  const SolutionView deterministic = solve_exactly("racetrack", R"({"noise": 0})");
  const std::vector<double> steps{10, 10, 10, 10, 11, 11.4};
  for (int i = 0; i < 6; ++i)
    EXPECT_NEAR(deterministic.get_value({31, 3 + i, 0, 0}), -steps[i], rounding_tolerance);
  const std::string exploring = R"({"name": "optimal", "epsilon": 0.1, "ties": "first"})";
  EXPECT_TRUE(
      rounds_to(evaluate_policy("racetrack", "{}", exploring)->get_start_value(), "-13.713641"));
  expect_simulation_agrees(run_manifest("racetrack/optimal_laps.json"));
}

TEST(Racetrack, WaitingCanBeForbidden) {
  const SolutionView solution = solve_exactly("racetrack", R"({"may_wait": false})");
  EXPECT_TRUE(rounds_to(solution->get_start_value(), "-11.694577"));
  const std::int64_t start = solution.get_state_index({31, 3, 0, 0});
  EXPECT_EQ(solution->model->first_pair[start + 1] - solution->model->first_pair[start], 5);
}

TEST(Grids, RejectInvalidMapsWithTheErrorLocation) {
  EXPECT_TRUE(contains(get_error("maze", R"({"map": ["S..", ".xG"]})"),
                       "row 1, column 1 (counted from 0): 'x'"));
  EXPECT_TRUE(contains(get_error("ice_lake", R"({"map": ["S..", ".G"]})"), "row 1, column 2"));
  EXPECT_TRUE(contains(get_error("racetrack", R"({"map": ["S.é.F"]})"), "row 0, column 2"));
  EXPECT_TRUE(contains(get_error("maze", R"({"map": ["SG#S"]})"), "row 0, column 3"));
  EXPECT_TRUE(contains(get_error("racetrack", R"({"map": ["F.S"]})"), "no path"));
  EXPECT_TRUE(contains(get_error("maze", R"({"map": []})"), "no start"));
  EXPECT_TRUE(contains(get_error("ice_lake", R"({"map": ["S."]})"), "no goal"));
  EXPECT_TRUE(contains(get_error("maze", R"({"later_map": ["SG"]})"), "`map` has 6 and 9"));
  EXPECT_TRUE(
      contains(get_error("windy_grid", R"({"wind": [0, 1]})"), "row 3, column 7 is outside"));
  EXPECT_TRUE(contains(get_error("windy_grid", R"({"wind": [2, 2, 2, 2, 2, 2, 2, 2]})"),
                       "is unreachable from `start`"));
  EXPECT_TRUE(contains(get_error("ice_lake", R"({"holes": 73})"), "at most 72"));
  EXPECT_TRUE(contains(get_error("ice_lake", R"({"map": ["SG"], "holes": 1})"), "either"));
}

}  // namespace
}  // namespace rlhost::testing
