// What the tabular learners converge to, and what all of them must get right.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/plugins/agents/small_problems.hpp"

namespace rlhost::testing {
namespace {

const std::vector<Learner> predictors{{"monte_carlo_prediction", {"step_size=0.1"}},
                                      {"td_prediction"},
                                      {"td_prediction", {"n=3"}},
                                      {"lambda_return_prediction"},
                                      {"td_lambda"},
                                      {"td_lambda", {"traces=replacing"}}};
const std::vector<Learner> on_policy{{"monte_carlo", {"step_size=0.1"}},
                                     {"sarsa"},
                                     {"sarsa", {"n=3"}},
                                     {"expected_sarsa"},
                                     {"lambda_return"},
                                     {"sarsa_lambda"}};
const std::vector<Learner> off_policy{{"q_learning"}, {"double_q_learning"}};

std::vector<Learner> join_strings(std::vector<Learner> first, const std::vector<Learner>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}
const std::vector<Learner> with_step_sizes =
    join_strings(join_strings(predictors, on_policy), off_policy);
const std::vector<Learner> controllers =
    join_strings(join_strings(on_policy, off_policy), {{"off_policy_monte_carlo"}});
const std::vector<Learner> everyone = join_strings(predictors, controllers);

std::string get_plugin_name(const Learner& learner) {
  return learner.type + " " + ::testing::PrintToString(learner.params);
}

const Settings many_episodes{"runs=64", "episodes=4000", "discount=0.5"};

TEST(Prediction, FindsThePolicysStateValues) {
  for (const Learner& learner : predictors) {
    const Study study = learn(fork_in_the_road, learner, many_episodes);
    EXPECT_TRUE(has_mean_near(estimates(study, {1}), 1)) << get_plugin_name(learner);
    EXPECT_TRUE(has_mean_near(estimates(study, {0}), 0.25)) << get_plugin_name(learner);
  }
}

TEST(Prediction, FindsThePolicysActionValues) {
  for (const Learner& learner : predictors) {
    const Study study =
        learn(fork_in_the_road,
              with(learner, {"values=action", R"(policy={"name": "optimal", "epsilon": 0.5})"}),
              many_episodes);
    EXPECT_TRUE(has_mean_near(estimates(study, {0}, "on"), 0.5 * (0.75 * 3 - 0.25)))
        << get_plugin_name(learner);
  }
}

TEST(Prediction, FindsThePublishedValuesOfTheCornerGrid) {
  for (const Learner& learner : predictors) {
    // A constant step biases the estimates where states recur, in proportion to its size.
    const Study study = learn_on(R"({"type": "corner_grid"})", with(learner, {"step_size=0.01"}),
                                 {"runs=16", "episodes=12000"});
    EXPECT_TRUE(has_mean_near(estimates(study, {0, 1}), -14)) << get_plugin_name(learner);
    EXPECT_TRUE(has_mean_near(estimates(study, {0, 3}), -22)) << get_plugin_name(learner);
  }
}

TEST(Prediction, TakesATrainedAgentsPolicy) {
  const Learner learner{"td_prediction",
                        {R"(policy={"agent": {"type": "q_learning"}, "episodes": 500})"}};
  expect_values(learn(fork_in_the_road, learner, {"episodes=1000", "discount=0.5"}), {1.5, 3});
}

TEST(Prediction, FindsThePublishedValueOfABlackjackHand) {
  const Settings sampled{"exploring_starts=true", "values=action"};
  for (const Learner& learner : {Learner{"monte_carlo_prediction", sampled},
                                 Learner{"off_policy_monte_carlo", {"epsilon=1"}},
                                 Learner{"off_policy_monte_carlo", {"sampling=ordinary"}}}) {
    const Study study = learn_on(R"({"type": "blackjack"})", with(learner, {"policy=stick_at_20"}),
                                 {"runs=16", "episodes=200000"});
    EXPECT_TRUE(has_mean_near(estimates(study, {13, 2, 1}, "hit"), -0.2772042))
        << get_plugin_name(learner);
  }
}

TEST(Control, OnPolicyFindsTheValuesOfTheBestEpsilonGreedyPolicy) {
  for (const Learner& learner : on_policy) {
    const Study study = learn(fork_in_the_road, with(learner, {"epsilon=0.5"}), many_episodes);
    EXPECT_TRUE(has_mean_near(estimates(study, {0}, "on"), 0.5 * (0.75 * 3 - 0.25)))
        << get_plugin_name(learner);
  }
}

TEST(Control, OffPolicyFindsTheOptimalValues) {
  // From 0, "bad" is never greedy once tried, so no average holds returns of a worse target.
  for (const Learner& learner :
       join_strings(off_policy, {{"off_policy_monte_carlo", {"initial_value=0"}}})) {
    const Study study = learn(fork_in_the_road, with(learner, {"epsilon=0.5"}), many_episodes);
    EXPECT_TRUE(has_mean_near(estimates(study, {0}, "on"), 1.5)) << get_plugin_name(learner);
  }
  const Study ordinary =
      learn(fork_in_the_road, {"off_policy_monte_carlo", {"epsilon=0.5", "sampling=ordinary"}},
            many_episodes);
  EXPECT_TRUE(has_mean_near(estimates(ordinary, {0}, "on"), 1.5));
}

TEST(Control, ImportanceSamplingOutgrowsTheReturnsOfEarlierTargets) {
  const auto shortfall = [](int episodes, double factor) {
    const Study study = learn(fork_in_the_road, {"off_policy_monte_carlo", {"epsilon=0.5"}},
                              {"runs=256", text("episodes=", episodes)});
    std::vector<double> errors = estimates(study, {0}, "on");
    for (double& error : errors) error = factor * (3 - error);
    return errors;
  };
  // Their share falls as 1/N.
  EXPECT_TRUE(has_greater_mean(shortfall(400, 1), shortfall(4000, 5)));
}

TEST(Control, DoubleQLearningRemovesTheBiasOfTheMaximum) {
  // Each of eight bets wins or loses 1 with equal chances, so going on to them is worth 0.
  std::string rows = R"([[0, "on", 1, 1, 0])";
  for (int bet = 0; bet < 8; ++bet) {
    rows += text(", [1, ", bet, ", 2, 0.5, 1], [1, ", bet, ", 2, 0.5, -1]");
  }
  const auto on = [&](const char* type) {
    return estimates(learn(rows + "]", {type, {"epsilon=1"}}, many_episodes), {0}, "on");
  };
  EXPECT_TRUE(has_mean_near(on("double_q_learning"), 0));
  EXPECT_TRUE(has_greater_mean(on("q_learning"), on("double_q_learning")));
}

TEST(Control, BreaksTiesAtRandom) {
  // The values stay (1, below 1, 1), and the third action takes two steps.
  constexpr auto rows = R"([[0, "a", 2, 1, 1], [0, "b", 2, 1, 0], [0, "c", 1, 1, 0],
                            [1, "a", 2, 1, 1]])";
  for (const Learner& learner : controllers) {
    const Study study =
        learn(rows, with(learner, {"epsilon=0", "initial_value=1"}), {"runs=32", "episodes=2000"});
    EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("final_steps"), 1.5))
        << get_plugin_name(learner);
  }
}

TEST(Control, ExploresByNormalNoiseThatFades) {
  // Once the values are 1 and 0, the first wins when a normal of variance 2σ² is below 1.
  constexpr auto rows = R"([[0, "a", 1, 1, 1], [0, "b", 1, 1, 0]])";
  constexpr auto fading = R"(noise={"initial": 1000, "decay": "1/n", "per": "episode"})";
  for (const Learner& learner : join_strings(on_policy, off_policy)) {
    const Study study = learn(rows, with(learner, {"epsilon=0", "step_size=1", fading}),
                              {"runs=256", "episodes=2000", "keep=1"});
    for (const int episode : {500, 1000, 2000}) {
      const double sigma = 1000.0 / episode;
      EXPECT_TRUE(has_mean_near(study.results[0].get_curve("return").points[episode - 1],
                                1 - std::erfc(0.5 / sigma) / 2))
          << get_plugin_name(learner);
    }
  }
}

TEST(Control, KeepsIllegalActionsOutOfItsTargets) {
  // Their estimates stay at 5, and nothing else is worth more than 1.
  for (const Learner& learner : controllers) {
    const Study study =
        learn_on(R"({"type": "gambler", "params": {"goal": 6}})",
                 with(learner, {"initial_value=5", "epsilon=0.5"}), {"episodes=20000"});
    const std::vector<double>& q = study.results[0].get_final_snapshot().tables.action_values;
    EXPECT_LE(*std::max_element(q.begin(), q.end()), 1) << get_plugin_name(learner);
  }
}

TEST(Learners, DoNotTakeATimeLimitForTermination) {
  const Settings limited{"discount=0.9", "step_limit=5", "episodes=5000"};
  for (const Learner& learner : with_step_sizes) {
    EXPECT_NEAR(get_learned_tables(learn(loop, learner, limited)).get_value({0}), 10, 1e-9)
        << get_plugin_name(learner);
  }
  // A sample average keeps its early targets, so this one shows that 10 is its fixed point.
  expect_values(learn(loop, {"off_policy_monte_carlo", {"initial_value=10"}}, limited), {10});
}

TEST(Learners, GiveTheSameTablesInAnyNumberOfLanes) {
  const std::vector<Learner> noisy{{"q_learning", {"noise=0.5"}}, {"sarsa", {"noise=0.5"}}};
  for (const Learner& learner : join_strings(everyone, noisy)) {
    Settings settings{"agents[0].type=" + learner.type};
    for (const std::string& param : learner.params) settings.push_back("agents[0].params." + param);
    const auto sums = [&](std::int64_t lanes) {
      constexpr auto manifest = R"({"environment": {"type": "gambler", "params": {"goal": 9}},
                                    "agents": [{}], "runs": 40, "episodes": 50})";
      return run(manifest, settings, lanes).results[0].table_sums.values;
    };
    EXPECT_EQ(sums(1), sums(16)) << get_plugin_name(learner);
  }
}

TEST(SelfPlay, FindsTheMinimaxValues) {
  const Study study = learn_on(R"({"type": "tic_tac_toe", "params": {"side": "both"}})",
                               {"self_play", {"epsilon=1", "step_size=1"}}, {"episodes=100000"});
  const TableView values = get_learned_tables(study);
  EXPECT_EQ(values.get_value({0, 0, 0, 0, 0, 0, 0, 0, 0}), 0);
  // Against a corner, every reply but the centre loses.
  for (int square = 1; square < 9; ++square) {
    TableView::State board{1, 0, 0, 0, 0, 0, 0, 0, 0};
    board[square] = 2;
    EXPECT_EQ(values.get_value(board), square == 4 ? 0 : 1);
  }
  // X is to move, and O threatens three lines.
  EXPECT_EQ(values.get_value({2, 0, 2, 1, 2, 1, 0, 1, 0}), -1);
}

}  // namespace
}  // namespace rlhost::testing
