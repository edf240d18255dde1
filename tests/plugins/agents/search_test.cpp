// The simulator that the host lends to an agent, and UCT on it.
#include <cmath>

#include "plugins/agents/search/rollout.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

using Numbers = std::vector<double>;

BlockResult result_of(const std::string& environment, const std::string& agent,
                      const std::string& params, const Settings& settings) {
  return run(one_agent(environment, agent, params), settings).results[0];
}

/// The n-th step of the counter pays n.
Numbers probed(Settings settings, const std::string& params = "{}") {
  settings.insert(settings.end(), {"episodes=2", "runs=3"});
  const BlockResult result = result_of("toy_counter", "toy_prober", params, settings);
  return {result.get_statistic("ahead")[2], result.get_statistic("rewards")[2],
          result.get_statistic("truncations")[2]};
}

TEST(Simulator, GoesOnFromWhereTheRunStandsToWhereItWouldEnd) {
  // Each of the six moves sees the rest of its episode.
  const double rewards = (1 + 2 + 3) + (2 + 3) + 3 + (4 + 5 + 6) + (5 + 6) + 6;
  EXPECT_EQ(probed({"environment.params.length=3"}), (Numbers{12, rewards, 0}));
  EXPECT_EQ(probed({"horizon=3"}), (Numbers{12, rewards, 0}));
  EXPECT_EQ(probed({"step_limit=3"}), (Numbers{12, rewards, 6}));
  EXPECT_EQ(probed({"step_limit=3", "horizon=5"}), (Numbers{12, rewards, 6}));
}

TEST(Simulator, NamesEachMisuse) {
  const auto failure = [](const std::string& params) -> std::string {
    try {
      probed({"horizon=3"}, params);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_TRUE(
      contains(failure(R"({"action": 2})"), "in a simulation, the agent chose the action 2"));
  EXPECT_TRUE(contains(failure(R"({"overruns": true})"), "stepped an episode that had ended"));
  EXPECT_TRUE(contains(failure(R"({"lanes": 4})"), "cannot step 4 lanes in a simulation of 3"));
  EXPECT_TRUE(contains(failure(R"({"restored": 3})"), "cannot restore lane 3 from lane 2"));
}

TEST(Simulator, IsRefusedWhereTheEnvironmentCannotBeCopied) {
  EXPECT_TRUE(contains(get_manifest_error(one_agent("c_corridor", "uct", "{}"), {"steps=1"}),
                       "it needs an environment that can be saved and restored"));
  EXPECT_TRUE(contains(
      get_manifest_error(one_agent("maze", "fixed_policy",
                                   R"({"policy": {"agent": {"type": "uct"}, "steps": 1}})"),
                         {"steps=1"}),
      "uct searches from the current run"));
}

TEST(Simulator, TellsNothingOfTheRunsComingDrawsAndUsesNoneOfThem) {
  // With one simulation of each call, an agent that saw the real toss would always be right.
  constexpr auto toss = R"([["A", "heads", "won", 0.5, 1], ["A", "heads", "lost", 0.5, 0],
                            ["A", "tails", "won", 0.5, 0], ["A", "tails", "lost", 0.5, 1]])";
  const Study calls = run_on_rows(toss, "uct", R"({"simulations": 2})",
                                  {"runs=2000", "episodes=1", "evaluation.episodes=1"});
  EXPECT_TRUE(has_mean_near(calls.results[0].get_statistic("mean_return"), 0.5));
  EXPECT_TRUE(has_mean_near(calls.results[0].get_statistic("test_return"), 0.5));

  constexpr auto lottery = R"([["A", "go", "A", 0.75, 1], ["A", "go", "end", 0.25, 0]])";
  const Settings settings{"runs=20", "episodes=10"};
  EXPECT_EQ(run_on_rows(lottery, "uct", R"({"simulations": 5})", settings)
                .results[0]
                .get_statistic("steps"),
            run_on_rows(lottery, "fixed_policy", "{}", settings).results[0].get_statistic("steps"));
}

TEST(Simulator, RevealsHiddenStateUnlessTheEnvironmentRedrawsIt) {
  const auto calls = [](const char* setting) {
    return result_of("toy_coin", "uct", R"({"simulations": 10})",
                     {setting, "runs=50", "episodes=50"})
        .get_statistic("mean_return");
  };
  EXPECT_EQ(calls("environment.params.redraws=false"), Numbers(50, 1));
  EXPECT_TRUE(has_mean_near(calls("environment.params.redraws=true"), 0.5));
}

TEST(Simulator, HasEachRunsOwnDynamics) {
  const BlockResult result = result_of("gaussian_bandit", "uct", R"({"simulations": 10})",
                                       {"environment.params.reward_sd=0", "runs=70", "steps=3",
                                        R"(evaluation={"episodes": 2, "step_limit": 3})"});
  EXPECT_EQ(result.get_statistic("mean_optimal_action"), Numbers(70, 1));
  EXPECT_EQ(result.get_statistic("test_regret"), Numbers(70, 0));
}

TEST(Simulator, GivesTheSameRunsInAnyLanesAndWhateverIsLookedAt) {
  const std::string manifest = one_agent("frozen_lake", "uct", R"({"simulations": 20})");
  const Settings plain{"runs=11", "episodes=4"};
  Settings watched = plain;
  watched.insert(watched.end(), {R"(evaluation={"episodes": 2, "every": 1})", "grading.every=2"});
  const BlockResult together = run(manifest, watched).results[0];
  const BlockResult alone = run(manifest, watched, 1).results[0];
  for (const char* figure : {"steps", "test_steps", "greedy_value"})
    EXPECT_EQ(together.get_statistic(figure), alone.get_statistic(figure)) << figure;
  EXPECT_EQ(together.get_statistic("steps"),
            run(manifest, plain, 3).results[0].get_statistic("steps"));
}

TEST(Rollout, DrawsEachLegalActionForAnEqualShareOfTheBits) {
  const std::vector<int> legal{0, 7, 8, 30, 63, 64, 66, 129};
  std::array<std::uint64_t, 3> mask{};
  for (const int action : legal) mask[action / 64] |= std::uint64_t{1} << (action % 64);
  for (std::uint64_t i = 0; i < 8; ++i) {
    EXPECT_EQ(search::any_legal({130, mask.data()}, i << 29), legal[i]);
    EXPECT_EQ(search::any_legal({130, mask.data()}, ((i + 1) << 29) - 1), legal[i]);
  }
}

double root_value(const char* rows, const std::string& params, const std::string& action,
                  Settings settings = {}) {
  settings.insert(settings.end(), {"steps=1", "grading=true"});
  return get_learned_tables(run_on_rows(rows, "uct", params, settings))
      .get_action_value({0}, action);
}

TEST(Uct, BacksUpTheDiscountedReturnToItsDepth) {
  EXPECT_EQ(root_value(chain, "{}", "go", {"discount=0.5"}), 1 + 0.5 * 2 + 0.25 * 3);
  EXPECT_EQ(root_value(chain, R"({"depth": 2})", "go", {"discount=0.5"}), 1 + 0.5 * 2);
  EXPECT_EQ(root_value(chain, "{}", "go", {"step_limit=2"}), 1 + 2);
  // 0.5^13 is the last weight above 1e-4.
  EXPECT_EQ(root_value(paying_loop, "{}", "go", {"discount=0.5"}), 2 - std::pow(0.5, 13));
  EXPECT_EQ(root_value(narrowing, "{}", "go"), -1);
  EXPECT_EQ(root_value(three_ways, R"({"simulations": 1})", "c"), 5);
}

TEST(Uct, SelectsByTheUpperConfidenceBound) {
  // The first simulation rolls out from B, and each later one chooses there.
  constexpr auto fork =
      R"([["A", "go", "B", 1, 0], ["B", "low", "end", 1, 3], ["B", "high", "end", 1, 7]])";
  for (const double c : {0.0, 0.5, 2.0}) {
    Numbers visits{1, 1};
    for (int n = 2; n < 199; ++n) {
      const auto bound = [&](int a) {
        return 3 + 4 * a + c * 4 * std::sqrt(std::log(n) / visits[a]);
      };
      ++visits[bound(1) > bound(0) ? 1 : 0];
    }
    const std::string params = text(R"({"simulations": 200, "policy": "optimal", "c": )", c, "}");
    EXPECT_NEAR(root_value(fork, params, "go"), (7 + 3 * visits[0] + 7 * visits[1]) / 200, 1e-12)
        << c;
  }
}

TEST(Uct, ChoosesAfterSeeingWhatChanceDid) {
  // A plan made in advance would earn 0.5 by waiting, and so take the 0.7.
  constexpr auto wait_and_see = R"([["A", "take", "end", 1, 0.7], ["A", "wait", "L", 0.5, 0],
      ["A", "wait", "R", 0.5, 0], ["L", "left", "end", 1, 1], ["L", "right", "end", 1, 0],
      ["R", "left", "end", 1, 0], ["R", "right", "end", 1, 1]])";
  const Study study = run_on_rows(wait_and_see, "uct", "{}", {"runs=20", "episodes=5"});
  EXPECT_EQ(study.results[0].get_statistic("mean_return"), Numbers(20, 1));
}

TEST(Uct, RecoversFromUnluckyFirstReturns) {
  // A quarter of searches see the detour pay nothing twice, when the range of returns is only 0.2.
  constexpr auto detour = R"([["A", "take", "end", 1, 0.2], ["A", "go", "B", 1, 0],
                              ["B", "good", "end", 1, 1], ["B", "bad", "end", 1, 0]])";
  const Study study = run_on_rows(detour, "uct", "{}", {"runs=50", "episodes=1"});
  EXPECT_EQ(study.results[0].get_statistic("mean_return"), Numbers(50, 1));
}

TEST(Uct, PlansForTheStepsThatAreLeft) {
  // Sowing pays 5 two steps later. With five steps: sow, sow, and pick on the last.
  constexpr auto farm =
      R"([["A", "pick", "A", 1, 1], ["A", "sow", "B", 1, 0], ["B", "reap", "A", 1, 5]])";
  for (const char* limit : {"horizon=5", "step_limit=5"}) {
    const Study study = run_on_rows(
        farm, "uct", "{}", {limit, "discount=1", "runs=9", "episodes=3", "evaluation.episodes=3"});
    EXPECT_EQ(study.results[0].get_statistic("mean_return"), Numbers(9, 11)) << limit;
    EXPECT_EQ(study.results[0].get_statistic("test_return"), Numbers(9, 11)) << limit;
  }
}

TEST(Uct, TakesAnOptimalActionInEveryStateOfASmallModel) {
  const Study study = run(one_agent("corner_grid", "uct", R"({"simulations": 3000, "depth": 6})"),
                          {"runs=4", "steps=1", "grading=true", "keep=4"});
  const SolutionView exact = solve("corner_grid");
  for (std::int64_t run = 0; run < 4; ++run) {
    const Numbers& policy = study.results[0].get_final_snapshot(run).tables.policy;
    ASSERT_EQ(policy.size(), exact->tied.size());
    for (std::size_t pair = 0; pair < policy.size(); ++pair)
      EXPECT_LE(policy[pair], exact->tied[pair]);
    EXPECT_NEAR(study.results[0].get_statistic("greedy_value")[run], exact->get_start_value(),
                1e-6);
  }
}

TEST(Uct, ComesCloserToTheBestBlackjackWithMoreSimulations) {
  const Study study =
      run(one_agent("blackjack", "uct", R"({"simulations": {"sweep": [10, 100, 1000]}})"),
          {"runs=32", "steps=1", "grading=true"});
  for (std::size_t i = 0; i < 2; ++i)
    EXPECT_TRUE(has_greater_mean(study.results[i + 1].get_statistic("greedy_value"),
                                 study.results[i].get_statistic("greedy_value")));
}

TEST(Uct, IsGradedOnlyOnRequest) {
  const Study study = run(one_agent("corner_grid", "uct", R"({"simulations": 4})"), {"steps=1"});
  EXPECT_EQ(study.results[0].find_statistic("greedy_value"), nullptr);
  EXPECT_TRUE(contains(study.results[0].job.grading_note, "a search from every state"));
}

TEST(Uct, NeverLosesTicTacToeToAPerfectPlayerOrToItself) {
  const Study study = run(one_agent("tic_tac_toe", "uct", R"({"simulations": 5000})"),
                          {R"(environment.params.side={"sweep": ["x", "o", "both"]})",
                           "environment.params.opponent_randomness=0", "runs=10", "episodes=10"});
  ASSERT_EQ(study.results.size(), 3);
  for (const BlockResult& result : study.results)
    EXPECT_EQ(result.get_statistic("mean_draw"), Numbers(10, 1));
}

TEST(Uct, SearchesTheEnvironmentOfItsTest) {
  // There a loss pays most, and the perfect opponent takes any win that it is given.
  const BlockResult result =
      result_of("tic_tac_toe", "uct", "{}",
                {"runs=4", "episodes=1", "environment.params.opponent_randomness=0",
                 R"(evaluation={"episodes": 5, "params": {"rewards": [0, 0, 1]}})"});
  EXPECT_EQ(result.get_statistic("mean_loss"), Numbers(4, 0));
  EXPECT_EQ(result.get_statistic("test_loss"), Numbers(4, 1));
}

TEST(Uct, BalancesThePoleFromRealObservations) {
  const BlockResult result = result_of("cart_pole", "uct", "{}", {"runs=2", "episodes=1"});
  EXPECT_EQ(result.get_statistic("mean_return"), Numbers(2, 500));
}

TEST(Uct, CanBeWatched) {
  const TemporaryDirectory directory;
  const auto played = directory.run_shell(
      "rlhost play tic_tac_toe --agent uct --set side=o --set opponent_randomness=0 --set "
      "agent.simulations=5000");
  EXPECT_TRUE(contains(played.out, "Ended after 4 steps, with return 0.")) << played.error;
}

}  // namespace
}  // namespace rlhost::testing
