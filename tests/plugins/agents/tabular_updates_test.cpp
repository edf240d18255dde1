// Single updates of the tabular learners, against arithmetic.
#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "plugins/agents/temporal_difference/sliding_return.hpp"
#include "rlhost/random.hpp"
#include "tests/plugins/agents/small_problems.hpp"

namespace rlhost::testing {
namespace {

/// With one action in each state, a prediction method and its control method must agree.
void expect_on_chain(const std::vector<std::string>& types, const Settings& params,
                     const std::vector<double>& expected) {
  for (const std::string& type : types) {
    SCOPED_TRACE(type);
    expect_values(
        learn(chain, with({type, params}, {"step_size=0.5", "initial_value=8"}), {"discount=0.5"}),
        expected);
  }
}

TEST(MonteCarlo, MovesTowardsTheDiscountedReturn) {
  // The returns are 3, 4 and 4.
  expect_on_chain({"monte_carlo_prediction", "monte_carlo"}, {}, {5.5, 6, 6});
}

TEST(MonteCarlo, TellsTheFirstVisitFromEveryVisit) {
  for (const char* type : {"monte_carlo_prediction", "monte_carlo", "off_policy_monte_carlo"}) {
    SCOPED_TRACE(type);
    expect_values(learn(loop, {type, {"visits=first"}}, {"horizon=3"}), {3});
    expect_values(learn(loop, {type, {"visits=every"}}, {"horizon=3"}), {2});
    expect_values(learn(loop, {type, {"visits=first"}}, {"horizon=3", "episodes=5"}), {3});
  }
}

TEST(MonteCarlo, ExploringStartsTryEveryPairAlike) {
  const Study study =
      learn(fork_in_the_road, {"monte_carlo", {"exploring_starts=true", "epsilon=0"}},
            {"runs=32", "episodes=2000"});
  // A quarter of the episodes each: on and then good, stop, good, bad.
  EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("final_return"), (3 + 0 + 3 - 1) / 4.0));
  EXPECT_EQ(get_learned_tables(study).get_action_value({1}, "bad"), -1);
}

TEST(MonteCarlo, IsRefusedATaskThatNeverEnds) {
  for (const char* type : {"monte_carlo", "off_policy_monte_carlo", "lambda_return"}) {
    EXPECT_TRUE(
        contains(get_manifest_error(text(R"({"environment": {"type": "jump_grid"}, "steps": 10,
                                          "agents": [{"type": ")",
                                         type, R"("}]})")),
                 "set a `step_limit`"));
  }
}

TEST(MonteCarlo, AsksForAStepLimitWhenExploringStartsMeetALoop) {
  constexpr auto manifest = R"({"environment": {"type": "maze"}, "episodes": 300, "agents": [
      {"type": "monte_carlo", "params": {"exploring_starts": true, "epsilon": 0}}]})";
  EXPECT_TRUE(contains(get_manifest_error(manifest), "may never end it: set a `step_limit`"));
  EXPECT_EQ(get_manifest_error(manifest, {"step_limit=100"}), "");
}

TEST(MonteCarlo, LeavesALoopThatItsGreedyPolicyWouldNeverLeave) {
  constexpr auto rows = R"([[0, "wait", 1, 1, -1], [1, "wait", 0, 1, -1], [0, "leave", 2, 1, -5]])";
  for (const char* type : {"monte_carlo", "off_policy_monte_carlo", "lambda_return"}) {
    const Study study = learn(rows, {type, {"epsilon=0"}}, {"episodes=200"});
    EXPECT_EQ(get_learned_tables(study).get_probability({0}, "leave"), 1) << type;
  }
}

TEST(ImportanceSampling, WeighsAReturnByTheLaterActionsAlone) {
  constexpr auto rows = R"([[0, "on", 1, 1, 0], [1, "good", 2, 1, 3], [1, "bad", 2, 1, -1]])";
  struct Expected {
    const char* sampling;
    double after_good, after_bad;
  };
  // The behaviour is uniform, so "good" has the ratio 2 and "bad" 0. The estimates start at 1.
  for (const char* policy : {"policy=optimal", "policy=null"}) {
    for (const Expected& expected : {Expected{"weighted", 3, 1}, Expected{"ordinary", 6, 0}}) {
      const Study study =
          learn(rows,
                {"off_policy_monte_carlo",
                 {policy, "epsilon=1", "initial_value=1", text("sampling=", expected.sampling)}},
                {"runs=20"});
      const std::vector<double>& returns = study.results[0].get_statistic("mean_return");
      ASSERT_EQ(std::set(returns.begin(), returns.end()).size(), 2U);
      const std::vector<double> on = estimates(study, {0}, "on");
      for (std::size_t run = 0; run < returns.size(); ++run) {
        EXPECT_EQ(on[run], returns[run] == 3 ? expected.after_good : expected.after_bad);
        EXPECT_EQ(estimates(study, {1}, returns[run] == 3 ? "good" : "bad")[run], returns[run]);
      }
    }
  }
}

TEST(ImportanceSampling, PassesOverAnActionThatStandsStill) {
  // No tail follows "wait" while it is greedy, so its estimate of 0 would stand for ever.
  const Study study =
      learn(R"([[0, "wait", 0, 1, -1], [0, "leave", 1, 1, -5]])",
            {"off_policy_monte_carlo", {"initial_value=0"}}, {"runs=20", "episodes=300"});
  for (const double value : study.results[0].get_statistic("greedy_value")) EXPECT_EQ(value, -5);
}

TEST(ImportanceSampling, PrefersAnActionWithAnEstimateUnlessGivenInitialValues) {
  constexpr auto rows = R"([[0, "a", 1, 1, -1], [0, "b", 1, 1, -1]])";
  const auto keeps_its_action = [&](const char* initial) {
    const TableView tables = get_learned_tables(learn(rows, {"off_policy_monte_carlo", {initial}}));
    return tables.get_probability({0}, tables.get_action_value({0}, "a") == -1 ? "a" : "b");
  };
  EXPECT_EQ(keeps_its_action("initial_value=null"), 1);
  EXPECT_EQ(keeps_its_action("initial_value=0"), 0);
}

TEST(OneStep, MovesTowardsTheRewardAndTheNextEstimate) {
  // The targets are 1 + 4, 2 + 4 and 4.
  const std::vector<double> expected{6.5, 7, 6};
  expect_on_chain({"td_prediction", "sarsa", "q_learning", "expected_sarsa"}, {}, expected);
  expect_on_chain({"sarsa", "q_learning", "expected_sarsa"}, {"noise=1"}, expected);
  expect_on_chain({"td_lambda", "sarsa_lambda", "lambda_return_prediction", "lambda_return"},
                  {"lambda=0"}, expected);
  // One of two tables moves, and their mean is reported.
  expect_on_chain({"double_q_learning"}, {}, {7.25, 7.5, 7});
}

TEST(NStep, SumsNRewardsAndALaterEstimate) {
  // The targets are 1 + 1 + 2, 2 + 2 and 4.
  expect_on_chain({"td_prediction", "sarsa"}, {"n=2"}, {6, 6, 6});
  expect_on_chain({"td_prediction", "sarsa"}, {"n=3"}, {5.5, 6, 6});
  expect_on_chain({"td_prediction", "sarsa"}, {"n=1000"}, {5.5, 6, 6});
}

TEST(NStep, MakesOneUpdateForEachStep) {
  for (const char* type : {"td_prediction", "sarsa"}) {
    for (const char* limit : {"step_limit=null", "step_limit=7"}) {
      const Study study =
          learn_on(R"({"type": "windy_grid"})", {type, {R"(n={"sweep": [2, 3, 16, 1000]})"}},
                   {"runs=3", "episodes=5", limit});
      for (const BlockResult& result : study.results) {
        EXPECT_EQ(result.get_statistic("updates"), result.get_statistic("steps"));
      }
    }
  }
}

TEST(SlidingReturn, StaysExactWhereDividingByTheDiscountWouldNot) {
  for (const double discount : {0.0, 0.5, 0.999, 1.0}) {
    for (const int n : {1, 7, 1000}) {
      temporal_difference::SlidingReturn queue(discount);
      Random random = Random::seeded(1);
      std::vector<double> rewards;
      for (int t = 0; t < 2500; ++t) {
        queue.push(t, rewards.emplace_back(random.uniform(-1, 1)));
        if (queue.size() < n) continue;
        double direct = 5;
        for (int i = t; i > t - n; --i) direct = rewards[i] + discount * direct;
        queue.pop(5, [&](std::int64_t cell, double g) {
          EXPECT_EQ(cell, t - n + 1);
          EXPECT_NEAR(g, direct, 1e-12);
        });
      }
    }
  }
}

TEST(Lambda, BothViewsGiveTheLambdaReturnWhereNoStateRecurs) {
  const std::vector<std::string> all{"lambda_return_prediction", "lambda_return", "td_lambda",
                                     "sarsa_lambda"};
  // The targets, last first: 4; 2 + (8 + 4) / 4 = 5; 1 + (8 + 5) / 4 = 4.25.
  expect_on_chain(all, {"lambda=0.5"}, {6.125, 6.5, 6});
  expect_on_chain(all, {"lambda=1"}, {5.5, 6, 6});
}

TEST(Traces, LastForOneEpisodeExactly) {
  constexpr auto rows = R"([[0, "go", 1, 1, 0], [1, "go", 2, 1, 1]])";
  for (const char* type : {"td_lambda", "sarsa_lambda"}) {
    const Learner learner{type, {"lambda=1", "step_size=0.1"}};
    expect_values(learn(rows, learner, {"discount=0.9"}), {0.09, 0.1});
    // Again a tenth of the way to 0.9 and 1.
    expect_values(learn(rows, learner, {"discount=0.9", "episodes=2"}), {0.171, 0.19});
  }
}

TEST(Traces, AccumulateOrAreReplaced) {
  // The first δ is 1 and gives V = 0.5. The second is 0.5, with the trace 0.5 + 0.25 or 0.5.
  const Learner learner{"td_lambda", {"lambda=0.5", "step_size=0.5"}};
  expect_values(learn(loop, learner, {"horizon=2"}), {0.875});
  expect_values(learn(loop, with(learner, {"traces=replacing"}), {"horizon=2"}), {0.75});
}

TEST(Traces, FlagARunThatDiverges) {
  const Study study =
      learn(loop, {"td_lambda", {"lambda=1", "step_size=1"}}, {"horizon=10", "episodes=1000"});
  // Each episode's last update multiplies the error by 1 - 10, and 9^323 overflows.
  ASSERT_EQ(study.results[0].diverged.size(), 1U);
  EXPECT_NEAR(static_cast<double>(study.results[0].diverged[0].step), 3230, 30);
}

TEST(Schedules, CountVisitsUpdatesOrEpisodes) {
  const auto after_two_episodes = [](const char* per) {
    const std::string schedule = text(R"(step_size={"initial": 0.5, "per": ")", per, R"("})");
    return get_learned_tables(learn(chain, {"td_prediction", {schedule}}, {"episodes=2"}))
        .get_value({2});
  };
  // The last state's target is 4, and its updates are the third and the sixth.
  EXPECT_DOUBLE_EQ(after_two_episodes("visit"), 4 * (1 - (1 - 0.5) * (1 - 0.25)));
  EXPECT_DOUBLE_EQ(after_two_episodes("episode"), 4 * (1 - (1 - 0.5) * (1 - 0.25)));
  EXPECT_DOUBLE_EQ(after_two_episodes("update"), 4 * (1 - (1 - 0.5 / 3) * (1 - 0.5 / 6)));
}

TEST(SelfPlay, MovesOnlyTheLastPositionOfItsFirstGame) {
  const Study study = learn_on(R"({"type": "tic_tac_toe", "params": {"side": "both"}})",
                               {"self_play", {"epsilon=0", "step_size=0.25"}}, {"runs=20"});
  const std::vector<double>& results = study.results[0].get_statistic("mean_return");
  ASSERT_GT(std::set(results.begin(), results.end()).size(), 1U);
  for (std::int64_t run = 0; run < 20; ++run) {
    std::vector<double> values = study.results[0].get_final_snapshot(run).tables.values;
    std::erase(values, 0.0);
    EXPECT_EQ(values, std::vector<double>(results[run] == 0 ? 0 : 1, 0.25 * results[run]));
  }
}

}  // namespace
}  // namespace rlhost::testing
