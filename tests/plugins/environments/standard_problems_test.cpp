// Values attributed to Gymnasium are from version 1.2.3, by stepping it or by NumPy on its
// transition tables.
#include <algorithm>
#include <cmath>
#include <functional>

#include "framework/plugin_api/batch.hpp"
#include "tests/plugins/environments/exact_values.hpp"

namespace rlhost::testing {
namespace {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

constexpr double rounding_tolerance = 1e-9;

std::string get_error(const std::string& type, const std::string& params) {
  return get_manifest_error(make_manifest(type, params));
}

/// One run of an environment, stepped by the test.
class SteppedRun {
 public:
  explicit SteppedRun(const std::string& type, const std::string& params = "{}")
      : manifest_(framework::parse_manifest(make_manifest(type, params), "test.json")),
        problem(framework::ComponentParser(get_catalogue(), framework::make_derived_policy)
                    .parse_problem(framework::Node(manifest_))),
        runs(problem.environment->create(std::vector<std::uint64_t>{0})),
        batch(problem.spaces(), 1) {
    reset();
  }

  void reset() {
    const std::int64_t lane = 0;
    framework::call_plugin(runs.reset, runs.self, &batch, &lane, 1);
  }
  [[nodiscard]] Numbers get_observation() const {
    return {batch.vector, batch.vector + problem.spaces().vector().size()};
  }
  /// Returns whether the episode continues.
  bool step(double action) {
    if (batch.action != nullptr) batch.action[0] = static_cast<std::int64_t>(action);
    if (batch.real_action != nullptr) batch.real_action[0] = action;
    framework::call_plugin(runs.step, runs.self, &batch);
    ++steps;
    total_reward += batch.reward[0];
    return !has(batch.status[0], RLHOST_TERMINATED);
  }
  [[nodiscard]] std::string render() const {
    const char* rendering = nullptr;
    framework::call_plugin(framework::require_extension(problem.environment->draw).draw, runs.self,
                           &batch, 0, &rendering);
    return rendering;
  }

 private:
  framework::Document manifest_;

 public:
  framework::Problem problem;
  framework::EnvironmentRuns runs;
  framework::Batch batch;
  int steps = 0;
  double total_reward = 0;
};

TEST(StandardProblems, ActionsAndStepLimitsMatchGymnasium) {
  const auto expect = [](const SteppedRun& stepped_run, const Names& actions, std::int64_t limit) {
    const rlhost_description& description = stepped_run.problem.spaces().description();
    EXPECT_EQ(framework::to_strings(description.actions), actions);
    EXPECT_EQ(description.step_limit, limit);
  };
  expect(SteppedRun("cliff_walking"), {"up", "right", "down", "left"}, 0);
  expect(SteppedRun("frozen_lake"), {"left", "down", "right", "up"}, 100);
  expect(SteppedRun("frozen_lake", R"({"map": "8x8"})"), {"left", "down", "right", "up"}, 200);
  expect(SteppedRun("taxi"), {"south", "north", "east", "west", "pickup", "dropoff"}, 200);
  expect(SteppedRun("mountain_car"), {"left", "coast", "right"}, 200);
  expect(SteppedRun("mountain_car_continuous"), {}, 999);
  expect(SteppedRun("cart_pole"), {"left", "right"}, 500);
  EXPECT_EQ(SteppedRun("taxi").problem.spaces().encode(std::array{3, 1, 2, 0}), 328);
}

TEST(FrozenLake, SuccessProbabilitiesMatchTheReference) {
  EXPECT_NEAR(solve_exactly("frozen_lake")->get_start_value(), 14.0 / 17, rounding_tolerance);
  EXPECT_TRUE(rounds_to(
      solve_exactly("frozen_lake", "{}", "null", {"horizon=100"})->get_start_value(), "0.744190"));
  EXPECT_TRUE(rounds_to(
      solve_exactly("frozen_lake", R"({"map": "8x8"})", "null", {"horizon=200"})->get_start_value(),
      "0.913220"));  // Gymnasium's.
  EXPECT_NEAR(solve_exactly("frozen_lake", R"({"slippery": false})", "null", {"discount=0.5"})
                  ->get_start_value(),
              1.0 / 32, rounding_tolerance);
}

TEST(FrozenLake, SlipsSidewaysAndRewardDependsOnTheNextCell) {
  const SolutionView one_move = solve_exactly(
      "frozen_lake", R"({"map": ["FHF", "FSG"], "success_rate": 0.8, "rewards": [100, 10, 1]})",
      "null", {"discount=0"});
  EXPECT_NEAR(one_move.get_action_value({1, 1}, "right"), 80 + 1 + 0.1, rounding_tolerance);
  EXPECT_NEAR(one_move.get_action_value({1, 1}, "up"), 8 + 10 + 0.1, rounding_tolerance);
  EXPECT_NEAR(one_move.get_action_value({1, 1}, "left"), 0.8 + 1 + 0.1, rounding_tolerance);
  EXPECT_NEAR(one_move.get_action_value({1, 1}, "down"), 0.8 + 10 + 0.1, rounding_tolerance);
  EXPECT_TRUE(
      contains(get_error("frozen_lake", R"({"map": ["S.G"]})"),
               "row 0, column 1 (counted from 0): '.' is not one of 'F', 'S', 'G' and 'H'"));
  EXPECT_EQ(render_state("frozen_lake", {1, 1}), "S...\n.@.H\n...H\nH..G\nfell into a hole");
}

TEST(Taxi, ValueIsTheFinalRewardMinusTheShortestDistance) {
  // The shortest distance from each cell to each stand, counted on the map.
  const std::array<Names, 4> distance{{{"01678", "12567", "23456", "34567", "45678"},
                                       {"87210", "76321", "65432", "76543", "87654"},
                                       {"45678", "34567", "23456", "14567", "05678"},
                                       {"76545", "65434", "54323", "65412", "76501"}}};
  const std::array<std::array<int, 2>, 4> stands{{{0, 0}, {0, 4}, {4, 0}, {4, 3}}};
  const auto get_distance = [&](int row, int column, int stand) {
    return distance[stand][row][column] - '0';
  };
  for (const char* params : {"{}", R"({"masked": true})"}) {
    const SolutionView best = solve_exactly("taxi", params);
    for (int cell = 0; cell < 25; ++cell) {
      for (int route = 0; route < 16; ++route) {
        const auto [from, to] = std::div(route, 4);
        if (from == to) continue;
        EXPECT_NEAR(best.get_value({cell / 5, cell % 5, from, to}),
                    19 - get_distance(cell / 5, cell % 5, from) -
                        get_distance(stands[from][0], stands[from][1], to),
                    rounding_tolerance);
      }
    }
    EXPECT_NEAR(best->get_start_value(), 7.93, rounding_tolerance);
  }
}

TEST(Taxi, PenalisesInvalidStopsAndAllowsDropoffAtAnyStand) {
  const SolutionView best = solve_exactly("taxi");
  const SolutionView::State aboard_at_red{0, 0, 4, 2};
  EXPECT_NEAR(best.get_action_value(aboard_at_red, "pickup"), best.get_value(aboard_at_red) - 10,
              rounding_tolerance);
  EXPECT_NEAR(best.get_action_value(aboard_at_red, "dropoff"), best.get_value(aboard_at_red) - 2,
              rounding_tolerance);
  EXPECT_NEAR(best.get_action_value({2, 2, 4, 2}, "dropoff"), best.get_value({2, 2, 4, 2}) - 10,
              rounding_tolerance);
  EXPECT_THROW(
      (void)solve_exactly("taxi", R"({"masked": true})").get_pair_index(aboard_at_red, "north"),
      std::exception);
  EXPECT_TRUE(
      contains(render_state("taxi", {3, 1, 2, 0}),
               "| |@: | : |\n|Y| : |B: |\n+---------+\nthe passenger is at yellow, bound for red"));
}

TEST(RandomWalk, ValuesMatchTheBook) {
  const SolutionView five = solve_exactly("random_walk");
  const SolutionView nineteen =
      solve_exactly("random_walk", R"({"states": 19, "rewards": [-1, 1]})");
  for (int i = 1; i <= 5; ++i) EXPECT_NEAR(five.get_value({i}), i / 6.0, rounding_tolerance);
  for (int i = 1; i <= 19; ++i)
    EXPECT_NEAR(nineteen.get_value({i}), i / 10.0 - 1, rounding_tolerance);
  EXPECT_NEAR(five->get_start_value(), 0.5, rounding_tolerance);
  // These values come from a dense solve in NumPy.
  const SolutionView thousand =
      solve_exactly("random_walk", R"({"states": 1000, "jump": 100, "rewards": [-1, 1]})");
  EXPECT_TRUE(rounds_to(thousand.get_value({1}), "-0.9219605"));
  EXPECT_TRUE(rounds_to(thousand.get_value({250}), "-0.4727017"));
  EXPECT_TRUE(rounds_to(thousand->get_start_value(), "-0.0009435"));
  EXPECT_EQ(render_state("random_walk", {2}), "|-@---|\nposition 2");
}

/// Runs one episode, and compares it with Gymnasium's from the same start state.
void expect_episode(const char* type, const char* start,
                    const std::function<double(const Numbers&)>& policy, int steps,
                    double total_reward, const Numbers& final_observation,
                    double tolerance = 1e-12) {
  SCOPED_TRACE(text(type, " from ", start));
  SteppedRun stepped_run(type, text(R"({"start": )", start, "}"));
  while (stepped_run.step(policy(stepped_run.get_observation())))
    ASSERT_LT(stepped_run.steps, steps);
  EXPECT_EQ(stepped_run.steps, steps);
  EXPECT_NEAR(stepped_run.total_reward, total_reward, rounding_tolerance);
  for (std::size_t i = 0; i < final_observation.size(); ++i)
    EXPECT_NEAR(stepped_run.get_observation()[i], final_observation[i], tolerance);
}

TEST(MountainCar, EpisodesMatchGymnasium) {
  expect_episode("mountain_car", "[-0.5, 0]", [](const Numbers& s) { return s[1] >= 0 ? 2 : 0; },
                 124, -124, {0.5349499825655736, 0.04819097792866507});
  expect_episode("mountain_car", "[-1, -0.06]", [](const Numbers& s) { return s[1] >= 0 ? 2 : 1; },
                 43, -43, {0.5368577983788596, 0.04995707454334301});
  // Gymnasium rounds this car's state to 24 bits on each of the 113 steps.
  expect_episode(
      "mountain_car_continuous", "[-0.5, 0]", [](const Numbers& s) { return s[1] >= 0 ? 2 : -0.5; },
      113, 68.3, {0.502086877822876, 0.06404769420623779}, 113 * 0x1p-24);
}

TEST(CartPole, EpisodesMatchGymnasium) {
  expect_episode("cart_pole", "[0.01, -0.02, 0.03, 0.04]",
                 [](const Numbers& s) { return s[2] > 0 ? 1 : 0; }, 47, 47,
                 {-0.142611462993812, -0.5975187950198457, 0.2127919966227227, 0.7610898696064672});
  expect_episode(
      "cart_pole", "[2, 1, 0, 0]", [](const Numbers& s) { return s[2] + s[3] > 0 ? 1 : 0; }, 21, 21,
      {2.4199971764267394, 0.8050002790436607, 6.243676947076973e-05, 0.2899864881765854});
}

TEST(ControlProblems, StartUniformly) {
  const auto expect = [](const char* type, std::size_t coordinate, double middle,
                         double compute_half_width) {
    SteppedRun stepped_run(type);
    Numbers draws;
    Numbers distances;
    for (int i = 0; i < 2000; ++i, stepped_run.reset()) {
      draws.push_back(stepped_run.get_observation()[coordinate]);
      distances.push_back(std::abs(draws.back() - middle));
      ASSERT_LE(distances.back(), compute_half_width);
    }
    EXPECT_TRUE(has_mean_near(draws, middle)) << type;
    EXPECT_TRUE(has_mean_near(distances, compute_half_width / 2)) << type;
  };
  expect("mountain_car", 0, -0.5, 0.1);
  expect("mountain_car", 1, 0, 0);
  for (std::size_t i = 0; i < 4; ++i) expect("cart_pole", i, 0, 0.05);
}

TEST(ControlProblems, AreSavedAndRestored) {
  for (const char* type : {"mountain_car", "mountain_car_continuous", "cart_pole"}) {
    SteppedRun stepped_run(type);
    const framework::Environment& environment = *stepped_run.problem.environment;
    const framework::EnvironmentRuns saved = environment.create(std::vector<std::uint64_t>{7});
    stepped_run.step(0);
    framework::call_plugin(framework::require_extension(environment.copy).copy, saved.self, 0,
                           stepped_run.runs.self, 0);
    stepped_run.step(1);
    const Numbers first = stepped_run.get_observation();
    stepped_run.reset();
    framework::call_plugin(framework::require_extension(environment.copy).copy,
                           stepped_run.runs.self, 0, saved.self, 0);
    stepped_run.step(1);
    EXPECT_EQ(stepped_run.get_observation(), first) << type;
  }
}

TEST(ControlProblems, RenderBoundaryStatesAndRejectAnOutOfRangeStart) {
  EXPECT_TRUE(contains(SteppedRun("mountain_car", R"({"start": [-1.2, 0.07]})").render(), "\n@ "));
  EXPECT_TRUE(contains(SteppedRun("mountain_car", R"({"start": [0.6, 0]})").render(), "G..@\n"));
  SteppedRun fallen("cart_pole", R"({"start": [-2.4, -10, -0.2, -10]})");
  EXPECT_FALSE(fallen.step(1));
  EXPECT_TRUE(fallen.render().starts_with("\\\n \\\n")) << fallen.render();
  EXPECT_TRUE(contains(get_error("mountain_car", R"({"start": [0, 0.1]})"),
                       "start: the velocity must be from -0.07 to 0.07, not 0.1"));
  EXPECT_TRUE(contains(get_error("cart_pole", R"({"start": [0, 0, 1, 0]})"), "the angle must be"));
}

}  // namespace
}  // namespace rlhost::testing
