// The textbook methods' iterates, the operators' properties, and the analysis of a given policy.
#include <cmath>

#include "made_models.hpp"

namespace planner_tests {
namespace {

using namespace rlhost::testing;
using rlhost::infinity;

void expect_near(std::span<const double> found, const Vector& expected, double margin) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t s = 0; s < found.size(); ++s)
    EXPECT_NEAR(found[s], expected[s], margin) << "state " << s;
}

const Vector& iterate(const Study& study, std::size_t job, std::size_t k) {
  return study.results.at(job).job.solution->iterates.at(k).values;
}

double sup_distance(const Vector& a, const Vector& b) {
  double largest = 0;
  for (std::size_t s = 0; s < a.size(); ++s) largest = std::max(largest, std::abs(a[s] - b[s]));
  return largest;
}

SolutionView analyse(const std::string& environment, const std::string& params,
                     const std::string& options, Settings settings = {}) {
  settings.push_back(R"(agents[0]={"type": "policy_evaluation", "params": )" + options + "}");
  return solve(environment, params, settings);
}

const Settings open_casino{"discount=0.9", "horizon=null"};

TEST(Operators, DoNotContractInTheEuclideanNorm) {
  const Study study = run_manifest("operators/euclidean_norm.json");
  const Vector& a = iterate(study, 0, 1);
  const Vector& b = iterate(study, 1, 1);
  EXPECT_EQ(sup_distance(iterate(study, 0, 0), iterate(study, 1, 0)), 1);
  EXPECT_NEAR(std::hypot(a[0] - b[0], a[1] - b[1]), 1.272792, 5e-7);
  EXPECT_NEAR(sup_distance(a, b), 0.9, 1e-14);
}

TEST(Operators, ContractByTheDiscountInTheSupNorm) {
  const Study study = run_manifest("operators/contraction.json");
  const auto distance = [&](std::size_t job, int k) {
    return sup_distance(iterate(study, 0, k), iterate(study, job, k));
  };
  expect_near(Vector{distance(1, 1), distance(1, 2), distance(1, 5)}, {0.675, 0.5990625, 0.3173339},
              5e-8);
  for (int k = 1; k <= 5; ++k) {
    EXPECT_LT(distance(1, k), std::pow(0.9, k));
    EXPECT_NEAR(distance(2, k), std::pow(0.9, k), 1e-14);
  }
}

TEST(Operators, ModifiedPolicyIterationSpansTheOtherTwo) {
  const Study study = run_manifest("operators/modified_policy_iteration.json");
  for (int k = 0; k <= 3; ++k) EXPECT_EQ(iterate(study, 0, k), iterate(study, 1, k));
  expect_near(iterate(study, 2, 3), {5.256530, 5.566045, 5.163418}, 5e-7);
  expect_near(iterate(study, 3, 1), iterate(study, 4, 0), 1e-12);
}

TEST(Operators, ManyBackupsFollowPolicyIterationStepByStep) {
  const SolutionView modified = solve(
      "car_rental", R"({"max_cars": 8})",
      {"agents[0].type=modified_policy_iteration", R"(agents[0].params={"m": 400, "record": 9})"});
  const rlhost::Model& model = *modified->model;
  Vector first(model.pairs());
  for (std::int64_t s = 0; s < model.states; ++s) {
    for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      first[pair] = model.action[pair] == modified->iterates[0].actions[s] ? 1 : 0;
    }
  }
  const Solution exact =
      Planner("policy_iteration", R"({"record": 9})", discounted(0.9))(model, first);
  ASSERT_GT(exact.iterates.size(), 1);
  for (std::size_t k = 0; k < exact.iterates.size(); ++k)
    expect_near(modified->iterates.at(k + 1).values, exact.iterates[k].values, 1e-9);
}

TEST(Operators, AStationaryPolicyIsWorthTheSameAtAnyTime) {
  // Either state leads to both alike, whose mean value is 1 / (1 - 0.9).
  const Study study = run_manifest("operators/time_shift.json");
  expect_near(study.results[0].job.solution->values, {9.5, 10.5, 9.5, 10.5, 9.5, 10.5}, 1e-12);
}

TEST(ValueIteration, InPlaceUsesEachNewValueAtOnce) {
  const MadeModel model(Rows{{{1, {{3, 1}}}}, {{1, {{0, 1}}}}, {{1, {{1, 1}}}}});
  const auto first_sweep = [&](const std::string& in_place) {
    return Planner("value_iteration", R"({"record": 1, "in_place": )" + in_place + "}",
                   discounted(0.5))(model)
        .iterates.at(1)
        .values;
  };
  EXPECT_EQ(first_sweep("false"), (Vector{1, 1, 1}));
  EXPECT_EQ(first_sweep("true"), (Vector{1, 1.5, 1.75}));
}

TEST(ValueIteration, ExtrapolatesNearADiscountOfOne) {
  const SolutionView stand =
      solve("hot_dog_stand", R"({"non_stop": true})",
            {"agents[0].type=value_iteration", "agents[0].params.extrapolate=true"});
  EXPECT_LE(stand->error_bound, 1e-6);
  EXPECT_NEAR(stand->get_start_value(), 2667194.19, 0.005);
  EXPECT_LT(stand->iterations, 100);
}

TEST(BackwardInduction, GivesAPolicyForEachStep) {
  // Waiting pays 1 a step, and leaving 1.5 once.
  const MadeModel model(Rows{{{1, {{0, 1}}}, {1.5, {{1, 1}}}}});
  const Solution solution = Planner("backward_induction", "{}", {1, 3, 0})(model);
  EXPECT_EQ(solution.values, (Vector{3.5, 2.5, 1.5}));
  EXPECT_EQ(solution.actions, (std::vector<std::int32_t>{0, 0, 1}));
  EXPECT_EQ(solution.action_values, (Vector{3.5, 1.5}));
}

TEST(PolicyEvaluation, SweepsTheCornerGridAsTheBookDoes) {
  const SolutionView grid = analyse("corner_grid", "{}", R"({"method": "iterative", "record": 3})");
  EXPECT_EQ(grid->iterates.at(2).values[grid.get_state_index({0, 1})], -1.75);
  EXPECT_EQ(grid->iterates.at(3).values[grid.get_state_index({0, 1})], -2.4375);
  EXPECT_NEAR(grid.get_value({0, 3}), -22, grid->error_bound);
  EXPECT_LE(grid->error_bound, 1e-6);
}

TEST(PolicyEvaluation, SaysWhatEndlessLoopsAreWorth) {
  // Loops that idle, pay, cost and cancel; then a chance of both infinities, and a way to idle.
  const MadeModel model(Rows{{{0, {{0, 1}}}},
                             {{1, {{1, 1}}}},
                             {{-1, {{2, 1}}}},
                             {{1, {{4, 1}}}},
                             {{-1, {{3, 1}}}},
                             {{0, {{1, 1}, {2, 1}}}},
                             {{7, {{0, 1}}}}});
  const Solution solution = Planner("auto", "{}", total)(model, Vector(7, 1));
  EXPECT_TRUE(solution.evaluated && solution.converged);
  const Vector& v = solution.values;
  EXPECT_EQ((Vector{v[0], v[1], v[2], v[6]}), (Vector{0, infinity, -infinity, 7}));
  EXPECT_TRUE(std::isnan(v[3]) && std::isnan(v[4]) && std::isnan(v[5]));
}

TEST(PolicyEvaluation, KeepsItsBoundBesideAnInfiniteValue) {
  // Each line reaches its prize of 10 surely, which is the top of the trivial range. The last state
  // loops at a cost.
  for (int state_count = 2; state_count < 40; ++state_count) {
    Rows rows = line(state_count, 7, 3, 0);
    rows.back() = {{7, {{state_count + 1, 7}, {state_count - 2, 3}}}};
    rows.push_back({{-1, {{state_count, 1}}}});
    const MadeModel model(rows);
    const Solution solution = Planner("auto", "{}", total)(model, Vector(rows.size(), 1));
    EXPECT_LE(solution.error_bound, 1e-6);
    EXPECT_NEAR(solution.values[0], 10, solution.error_bound + 1e-14);
    EXPECT_EQ(solution.values.back(), -infinity);
  }
}

TEST(PolicyEvaluation, SolvesALongRandomWalk) {
  // From s, with a wall below 0, the end is n (n + 1) - s (s + 1) steps away.
  const MadeModel model(line(2000, 1, 1, 1));
  for (const std::string method : {"auto", "direct"}) {
    const Solution solution = Planner("policy_evaluation", R"({"method": ")" + method + R"("})",
                                      total)(model, Vector(2000, 1));
    EXPECT_TRUE(solution.converged);
    for (const int s : {0, 700, 1999})
      EXPECT_NEAR(solution.values[s], 2000 * 2001 - s * (s + 1), solution.error_bound);
  }
}

TEST(PolicyEvaluation, CentresTheBias) {
  const MadeModel model(Rows{{{3, {{1, 1}}}}, {{0, {{2, 1}}}}, {{0, {{0, 1}}}}, {{5, {{0, 1}}}}});
  expect_near(Planner("auto", "{}", average)(model, Vector(4, 1)).values, {1, -1, 0, 5}, 1e-12);
}

TEST(StationaryDistribution, OfTheCasino) {
  const SolutionView casino = analyse("casino", "{}", R"({"stationary": true})", open_casino);
  expect_near(casino->find_column("stationary"), {0.4075829, 0.2203791, 0.3720379}, 5e-8);
}

TEST(StationaryDistribution, FollowsTheStartIntoPeriodicClassesAndRestartsEpisodes) {
  const auto shares = [](const Rows& rows) {
    const MadeModel model(rows);
    const Solution solution = Planner("policy_evaluation", R"({"stationary": true})",
                                      discounted(0.5))(model, Vector(rows.size(), 1));
    return solution.columns.at(0).values;
  };
  expect_near(shares({{{0, {{1, 1}, {3, 3}}}}, {{0, {{2, 1}}}}, {{0, {{1, 1}}}}, {{0, {{3, 1}}}}}),
              {0, 0.125, 0.125, 0.75}, 1e-10);
  expect_near(shares({{{0, {{1, 1}}}}, {{0, {{1, 2}, {2, 1}}}}}), {0.25, 0.75}, 1e-10);
  // Each episode visits s 2 (n - s) times.
  Vector expected;
  for (int s = 0; s < 1500; ++s) expected.push_back(2.0 * (1500 - s) / (1500 * 1501));
  expect_near(shares(line(1500, 1, 1, 0)), expected, 1e-10);
}

TEST(Moments, OfTheCasino) {
  const std::string options = R"({"policy": "best_mean", "moments": true})";
  const SolutionView fixed =
      analyse("casino", R"({"random_rewards": false})", options, open_casino);
  expect_near(fixed->find_column("second_moment"), {43.91177, 48.10370, 42.69653}, 5e-6);
  expect_near(fixed->find_column("variance"), {0.06748395, 0.05605521, 0.06695597}, 5e-9);
  const SolutionView sampled = analyse("casino", "{}", options, open_casino);
  expect_near(sampled->find_column("second_moment"), {46.02811, 50.86620, 44.99162}, 5e-6);
  expect_near(sampled->find_column("variance"), {2.183829, 2.818555, 2.362042}, 5e-7);
}

TEST(Moments, PairEachRewardWithItsSuccessor) {
  // The return is the number of heads before the first tail; over two tosses, 0, 1 or 2.
  const std::string coin = R"({"rows": [["A", "toss", "A", 0.5, 1], ["A", "toss", "T", 0.5, 0]]})";
  const auto variance = [&](const Settings& settings) {
    return analyse("table", coin, R"({"moments": true})", settings)->find_column("variance")[0];
  };
  EXPECT_NEAR(variance({"discount=1"}), 2, 1e-12);
  EXPECT_NEAR(variance({"discount=1", "horizon=2"}), 1.25 - 0.75 * 0.75, 1e-12);
}

TEST(Planners, DoNotCallAnOverflowConverged) {
  const MadeModel model(Rows{{{0, {{0, 1}}}}, {{1e308, {{1, 1}}}}});
  for (const char* type : {"auto", "policy_iteration", "value_iteration"}) {
    EXPECT_FALSE(Planner(type, "{}", discounted(0.9))(model).converged) << type;
  }
}

TEST(Planners, DoNotCallAnOverflowingTotalConverged) {
  for (const Rows& rows :
       {Rows{{{1e308, {{0, 3}, {1, 1}}}}}, Rows{{{1e308, {{1, 1}}}}, {{1e308, {{2, 1}}}}}}) {
    const MadeModel model(rows);
    EXPECT_FALSE(Planner("auto", "{}", total)(model).converged);
  }
}

TEST(PolicyIteration, RepairsALongImproperPolicyInLinearWork) {
  const auto count_work = [](int state_count) {
    Rows rows;
    for (int s = 0; s < state_count; ++s)
      rows.push_back({{-1, {{std::max(s - 1, 0), 1}}}, {-1, {{s + 1, 1}}}});
    const MadeModel model(rows);
    const Solution solution = Planner("policy_iteration", "{}", total)(model);
    EXPECT_EQ(solution.values[0], -state_count);
    return solution.work;
  };
  // The geometric mean of linear growth, 10, and quadratic growth, 100.
  EXPECT_LE(count_work(5000), 31 * count_work(500));
}

TEST(Planners, RefuseWhatTheyCannotDo) {
  const auto refused = [](const std::string& agent, const Settings& settings = {}) {
    return get_manifest_error(
        R"({"environment": {"type": "corner_grid"}, "agents": [)" + agent + "]}", settings);
  };
  EXPECT_TRUE(contains(refused(R"({"type": "backward_induction"})"), "horizon"));
  EXPECT_TRUE(contains(
      refused(R"({"type": "policy_iteration", "params": {"initial_action": "north"}})"), "north"));
  EXPECT_TRUE(
      contains(refused(R"({"type": "value_iteration", "params": {"initial_values": [1, 2]}})"),
               "16 states"));
  EXPECT_TRUE(
      contains(refused(R"({"type": "policy_evaluation", "params": {"record": 3}})"), "iterative"));
}

}  // namespace
}  // namespace planner_tests
