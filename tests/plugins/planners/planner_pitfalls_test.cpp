// Models on which solvers are known to go wrong, each given to every planner.
#include <cmath>

#include "made_models.hpp"

namespace planner_tests {
namespace {

using namespace rlhost::testing;
using rlhost::infinity;

SolutionView solve_rows(const std::string& rows, const Settings& settings) {
  return solve("table", R"({"rows": )" + rows + "}", settings);
}

class AnyPlanner : public ::testing::TestWithParam<const char*> {
 protected:
  static std::string choice() { return std::string("agents[0].type=") + GetParam(); }

  static void expect_values(const Rows& rows, const rlhost_criterion& criterion,
                            const Vector& truth) {
    const MadeModel model(rows);
    const Solution solution = Planner(GetParam(), "{}", criterion)(model);
    EXPECT_TRUE(solution.converged);
    EXPECT_LE(solution.error_bound, 1e-6);
    for (std::size_t s = 0; s < truth.size(); ++s) {
      const double found = (criterion.average != 0 ? solution.gains : solution.values)[s];
      if (std::isfinite(truth[s])) {
        // A discount such as 0.99 is not quite a double.
        EXPECT_NEAR(found, truth[s], solution.error_bound + 1e-12) << "state " << s;
      } else {
        EXPECT_EQ(found, truth[s]) << "state " << s;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Pitfalls, AnyPlanner,
                         ::testing::Values("auto", "value_iteration", "policy_iteration",
                                           "modified_policy_iteration"),
                         [](const auto& instance) { return std::string(instance.param); });

const Rows paying_loop{{{1, {{0, 1}}}}};

TEST_P(AnyPlanner, FindsTheValuesAndNotJustTheirSpan) {
  expect_values(paying_loop, discounted(0.99), {100});
}

TEST(Pitfalls, AStopOnTheSpanAddsWhatIsLeft) {
  const MadeModel model(paying_loop);
  const Solution solution =
      Planner("value_iteration", R"({"extrapolate": true})", discounted(0.99))(model);
  EXPECT_NEAR(solution.values[0], 100, 1e-12);
  EXPECT_LT(solution.iterations, 2);
}

TEST(Pitfalls, AnIterationCapIsReportedWithATrueBound) {
  const MadeModel model(paying_loop);
  const Solution solution =
      Planner("value_iteration", R"({"max_iterations": 100})", discounted(0.99))(model);
  EXPECT_FALSE(solution.converged);
  EXPECT_EQ(solution.iterations, 100);
  EXPECT_NEAR(solution.values[0], 100 * (1 - std::pow(0.99, 100)), 1e-10);
  EXPECT_GE(solution.error_bound, 1 / (1 - 0.99L) - solution.values[0]);
  EXPECT_LT(solution.error_bound, 37);
}

TEST_P(AnyPlanner, DoesNotTakeSmallChangesForConvergence) {
  // It goes up a third of the time, so the last step, which pays 1, comes after 2^27 others or so.
  Rows rows = line(25, 1, 2, 0);
  rows.back()[0].reward = 1.0 / 3;
  const MadeModel model(rows);
  const bool sweeps = std::string(GetParam()) == "value_iteration" || GetParam()[0] == 'm';
  const Solution solution =
      Planner(GetParam(), sweeps ? R"({"max_iterations": 500})" : "{}", total)(model);
  EXPECT_EQ(solution.converged, !sweeps);
  EXPECT_NEAR(solution.values[0], 1, solution.error_bound);
  EXPECT_LE(solution.error_bound, sweeps ? 1.001 : 1e-6);
}

TEST(Pitfalls, AChainBeyondDoublePrecisionIsCertified) {
  // The expected length is 6 (2^80 - 1) - 240.
  const MadeModel model(line(80, 1, 2, -1));
  const Solution solution = Planner("auto", "{}", total)(model);
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[0], -6 * 0x1p80, solution.error_bound);
}

TEST(Pitfalls, AValueBeyondTheRangeOfADoubleIsNotCalledConverged) {
  const MadeModel model(line(1100, 1, 2, -1));
  const Solution solution = Planner("auto", "{}", total)(model);
  EXPECT_FALSE(solution.converged);
  EXPECT_EQ(solution.error_bound, infinity);
}

TEST_P(AnyPlanner, TakesDegenerateRewardsAndDiscounts) {
  const auto model = [](double stay, double move) -> Rows {
    return {{{stay, {{0, 1}}}, {move, {{1, 1}}}}, {{stay, {{1, 1}}}, {2 * move - stay, {{0, 1}}}}};
  };
  for (const rlhost_criterion& criterion : {discounted(0.9), total, average})
    expect_values(model(0, 0), criterion, {0, 0});
  expect_values(model(1, 1), discounted(0.9), {10, 10});
  expect_values(model(1, 3), discounted(0), {3, 5});
}

TEST(Pitfalls, PolicyIterationRecoversFromAPolicyThatNeverEnds) {
  const SolutionView grid = solve("corner_grid", "{}",
                                  {"agents[0].type=policy_iteration",
                                   R"(agents[0].params={"initial_action": "up", "record": 9})"});
  EXPECT_TRUE(grid->converged);
  EXPECT_EQ(grid->iterates.at(0).values[grid.get_state_index({3, 0})], -3);
  EXPECT_EQ(grid->iterates.at(0).values[grid.get_state_index({0, 1})], -infinity);
  for (int cell = 0; cell < 16; ++cell) {
    const int distance = cell / 4 + cell % 4;
    EXPECT_NEAR(grid.get_value({cell / 4, cell % 4}), -std::min(distance, 6 - distance), 1e-12);
  }
}

TEST_P(AnyPlanner, DoesNotStakeNothingForEver) {
  const SolutionView gambler = solve("gambler", R"({"zero_stake": true})", {choice()});
  EXPECT_NEAR(gambler.get_value({50}), 0.4, gambler->error_bound + 1e-15);
  EXPECT_EQ(gambler.get_tied_actions({50}).at(0), "0");
  const Solution earned =
      Planner("auto", "{}", total)(*gambler->model, gambler->make_policy_table());
  for (int capital = 1; capital < 100; ++capital) {
    EXPECT_NEAR(earned.values[gambler.get_state_index({capital})], gambler.get_value({capital}),
                gambler->error_bound + earned.error_bound);
  }
}

TEST_P(AnyPlanner, FindsWhichValuesAreInfinite) {
  // 0 can avoid the trap 1. 2 pays for ever, and 3 can get there. 4 falls into the trap by chance.
  const Rows rows{{{5, {{1, 1}}}, {-2, {{5, 1}}}},
                  {{-1, {{1, 1}}}},
                  {{1, {{2, 1}}}},
                  {{9, {{5, 1}}}, {-9, {{2, 1}, {5, 9}}}},
                  {{0, {{0, 99}, {1, 1}}}}};
  expect_values(rows, total, {-2, -infinity, infinity, infinity, -infinity});
}

TEST(Pitfalls, TheCommandNamesAStateWithNoFiniteValue) {
  const TemporaryDirectory directory;
  for (const std::string reward : {"1", "-1"}) {
    directory.write(
        "loop.csv",
        "state,action,next_state,probability,reward\ndoor,go,maze,1,0\nmaze,go,maze,1," + reward +
            "\n");
    const auto outcome = directory.run_shell("rlhost solve loop.csv --discount 1");
    EXPECT_NE(outcome.status, 0);
    EXPECT_TRUE(contains(outcome.error, "door"));
    EXPECT_TRUE(contains(outcome.error, "finite"));
  }
}

TEST_P(AnyPlanner, StopsAmongTiesAndListsThem) {
  const SolutionView gambler =
      solve("gambler", "{}", {choice(), "agents[0].params.tolerance=1e-12"});
  EXPECT_TRUE(gambler->converged);
  EXPECT_EQ(gambler.get_tied_actions({51}), (std::vector<std::string>{"1", "49"}));
  EXPECT_EQ(gambler.get_action({51}), "1");
}

TEST_P(AnyPlanner, TakesRewardsOfEitherSign) {
  // V0 = -2 + V1 and V1 = 1 + V0 / 2; leaving at once costs 5.
  expect_values({{{-5, {{2, 1}}}, {-2, {{1, 1}}}}, {{1, {{0, 1}, {2, 1}}}}}, total, {-2, 0});
  // Idling is worth 0, and does not keep the 1 that comes before the -2.
  expect_values({{{0, {{0, 1}}}, {1, {{1, 1}}}}, {{-2, {{2, 1}}}}}, total, {0, -2});
  // A loop whose rewards cancel, with a way out of each state.
  expect_values({{{1, {{1, 1}}}, {0, {{2, 1}}}}, {{-1, {{0, 1}}}, {0, {{2, 1}}}}}, total, {1, 0});
}

TEST_P(AnyPlanner, IgnoresAHugePenaltyOnAnUnusedAction) {
  for (const double penalty : {-1e9, -1e12, -1e18}) {
    SCOPED_TRACE(penalty);
    expect_values({{{1, {{0, 1}}}, {penalty, {{0, 1}}}, {0, {{1, 1}}}}}, total, {infinity});
    // Going round pays 1 and then `back`, and leaving from state 1 pays 10.
    const auto make_loop = [&](double back) -> Rows {
      return {{{1, {{1, 1}}}, {0, {{2, 1}}}, {penalty, {{0, 1}}}},
              {{back, {{0, 1}}}, {10, {{2, 1}}}}};
    };
    for (const double back : {-3.0, -1.000001, -1.0})
      expect_values(make_loop(back), total, {11, 10});
    expect_values(make_loop(-0.999999), total, {infinity, infinity});
    expect_values({{{3, {{0, 1}}}, {1, {{1, 1}}}, {penalty, {{0, 1}}}},
                   {{0, {{3, 1}}}},
                   {{1, {{2, 1}}}, {3, {{1, 1}}}}},
                  average, {3, 0, 1});
  }
}

TEST_P(AnyPlanner, EarnsNothingAfterTheEnd) {
  const SolutionView solution = solve_rows(
      R"([["A", "go", "T", 1, 1, true], ["T", "go", "T", 1, 1]])", {choice(), "discount=0.9"});
  EXPECT_NEAR(solution->get_start_value(), 1, solution->error_bound);
}

TEST(Pitfalls, RowSumsAreCheckedNeitherLooselyNorStrictly) {
  const std::string message =
      get_manifest_error(R"({"environment": {"type": "table", "params": {"rows":
      [["here", "jump", "here", 0.6, 0], ["here", "jump", "there", 0.9, 0]]}}, "agents": [{"type": "auto"}]})");
  for (const char* part : {"here", "jump", "1.5"}) EXPECT_TRUE(contains(message, part));
  EXPECT_NE(get_manifest_error(R"({"environment": {"type": "table", "params": {"rows":
      [["here", "jump", "here", 1.2, 0], ["here", "jump", "there", 2.0, 0]]}}, "agents": [{"type": "auto"}]})")
                .find("3.2"),
            std::string::npos);
  std::string rows;
  for (int i = 0; i < 144; ++i)
    rows += rlhost::text(i == 0 ? "[[" : ", [", i / 12, ", 0, ", i % 12, ", 0.08333333333, 1]");
  // Left as it is, the missing 4e-11 of each row would cost over 40 here.
  EXPECT_NEAR(solve_rows(rows + "]", {"discount=0.99999904632568359375"})->get_start_value(),
              0x1p20, 1e-6);
}

TEST(Pitfalls, ASuccessorListedTwiceCountsTwice) {
  const SolutionView solution = solve_rows(
      R"([["A", "go", "A", 0.25, 1], ["A", "go", "A", 0.5, 1], ["A", "go", "T", 0.25, 1]])",
      {"discount=1"});
  EXPECT_NEAR(solution->get_start_value(), 4, solution->error_bound);
}

TEST(Pitfalls, APoissonTailLandsOnTheCap) {
  // One place at each site, and no moves. A site is full at night unless it was emptied, or was
  // empty, and nothing came back.
  const SolutionView rental =
      solve("car_rental", R"({"max_cars": 1, "max_move": 0})", {"horizon=2", "discount=1"});
  const double first = 1 - std::exp(-3);
  const double second = 1 - std::exp(-4);
  EXPECT_NEAR(rental.get_value({0, 0}), 10 * (first * first + (1 - std::exp(-2)) * second), 1e-12);
}

TEST(Pitfalls, ARingStaysSparse) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer cannot start under a limit on memory";
#endif
  const TemporaryDirectory directory;
  std::string rows = "state,action,next_state,probability,reward\n";
  for (int s = 0; s < 100'000; ++s)
    rows += rlhost::text(s, ",0,", (s + 1) % 100'000, ",1,", s == 0 ? 1 : 0, "\n");
  directory.write("ring.csv", rows);
  // A dense matrix would take 80 GB.
  const auto outcome = directory.run_shell(
      "ulimit -d 100000 && rlhost solve ring.csv --discount 0.99999 --threads 1");
  EXPECT_EQ(outcome.status, 0) << outcome.error;
  EXPECT_TRUE(contains(outcome.out, "1.58197"));  // 1 / (1 - γ^100000)
}

TEST_P(AnyPlanner, FindsTheGainOfAPeriodicChain) {
  expect_values({{{3, {{1, 1}}}}, {{0, {{2, 1}}}}, {{0, {{0, 1}}}}}, average, {1, 1, 1});
}

TEST_P(AnyPlanner, FindsAGainForEachRecurrentClass) {
  // From 0: a sure 2 a step after a large bribe, or a one in four chance of 9.
  const Rows rows{
      {{1000, {{1, 1}}}, {0, {{2, 1}, {3, 3}}}}, {{2, {{1, 1}}}}, {{9, {{2, 1}}}}, {{0, {{3, 1}}}}};
  expect_values(rows, average, {2.25, 2, 9, 0});
}

}  // namespace
}  // namespace planner_tests
