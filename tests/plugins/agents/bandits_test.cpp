// The bandit methods' updates by arithmetic, and the findings of the bandit and cliff experiments.
#include "reference_comparison.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using framework::Moments;

constexpr double best_of_ten = 1.538753;  // The expected maximum of ten standard normals.

/// Steps count from 1.
Moments at(const BlockResult& result, const char* curve, int step) {
  return result.get_curve(curve).points.at(step - 1);
}

/// Run 0's tables after the steps, on arms that always pay 0 and 1.
framework::StateTables after(const std::string& agent, int steps,
                             const std::string& arms = "[0, 1]") {
  return run(text(R"({"environment": {"type": "bernoulli_bandit", "params": {"probabilities": )",
                  arms, R"(}}, "agents": [)", agent, R"(], "steps": )", steps, "}"))
      .results[0]
      .get_final_snapshot()
      .tables;
}

TEST(EpsilonGreedy, MovesAnEstimateTowardsTheReward) {
  const char* agent =
      R"({"type": "epsilon_greedy", "params": {"step_size": 0.25, "initial_value": 5}})";
  EXPECT_EQ(after(agent, 2, "[1]").action_values[0], 1 + 4 * 0.75 * 0.75);
  EXPECT_EQ(after(R"({"type": "epsilon_greedy", "params": {"initial_value": 5}})", 1, "[1]")
                .action_values[0],
            1);
}

TEST(Ucb, PullsAsItsFormulaSays) {
  std::array pulls{1.0, 1.0};
  for (int t = 3; t <= 500; ++t) {
    const auto bound = [&](int arm) { return arm + 2 * std::sqrt(std::log(t) / pulls[arm]); };
    ++pulls[bound(0) > bound(1) ? 0 : 1];
  }
  EXPECT_EQ(after(R"({"type": "ucb"})", 500).visits, std::vector(pulls.begin(), pulls.end()));
}

TEST(GradientBandit, MovesThePreferencesApart) {
  const std::vector<double> plain =
      after(R"({"type": "gradient_bandit", "params": {"step_size": 2, "baseline": false}})", 1,
            "[1, 1]")
          .policy;
  EXPECT_DOUBLE_EQ(std::max(plain[0], plain[1]), 1 / (1 + std::exp(-2)));
  EXPECT_EQ(after(R"({"type": "gradient_bandit"})", 5, "[1, 1]").policy, (std::vector{0.5, 0.5}))
      << "no reward beats the baseline";
}

TEST(ThompsonSampling, KeepsThePosteriorMean) {
  EXPECT_DOUBLE_EQ(after(R"({"type": "thompson_sampling", "params": {"prior": "beta"}})", 3, "[1]")
                       .action_values[0],
                   4.0 / 5);
  EXPECT_DOUBLE_EQ(after(R"({"type": "thompson_sampling", "params": {"reward_sd": 2}})", 3, "[1]")
                       .action_values[0],
                   0.75 / 1.75);
  // After one pull of the arm that pays, Beta(2, 1) beats Beta(1, 1) two times in three; likewise
  // after the other.
  const Study study =
      run(R"({"environment": {"type": "bernoulli_bandit", "params": {"probabilities": [0, 1]}},
                              "agents": [{"type": "thompson_sampling", "params": {"prior": "beta"}}], "runs": 4000, "steps": 2})");
  EXPECT_TRUE(has_mean_near(at(study.results[0], "optimal_action", 2), 2.0 / 3));
}

TEST(Findings, BinaryBanditsReachTheirLimits) {
  const Study study = run_manifest("bandits/binary.json");
  // The better arm's share of the first 1,000 pulls is that of an independent ε-greedy.
  const std::array<std::vector<double>, 2> arms{{{0.1, 0.2}, {0.8, 0.9}}};
  for (std::size_t i = 0; i < arms.size(); ++i) {
    const reference::Figures expected = reference::run_epsilon_greedy(
        arms[i],
        {.seed = study.results.at(i).job.seed, .runs = 2000, .steps = 1000, .epsilon = 0.1});
    const std::vector<double> visits = study.results[i].compute_mean_tables().visits;
    EXPECT_TRUE(matches_reference(visits[1] / (visits[0] + visits[1]),
                                  static_cast<double>(study.results[i].run_count),
                                  expected.at("mean_optimal_action")));
  }
  const Study longer = run_manifest("bandits/binary.json", {"runs=64", "steps=50000"});
  EXPECT_TRUE(has_mean_near(longer.results[0].get_statistic("final_reward"), 0.195));
  EXPECT_TRUE(has_mean_near(longer.results[1].get_statistic("final_reward"), 0.895));
}

TEST(Findings, AConstantStepTracksDrift) {
  const Study study = run_manifest("bandits/drifting.json");
  const auto late = [&](const char* label) {
    return study.get_result(label).get_statistic("final_reward");
  };
  EXPECT_TRUE(
      has_greater_mean(late("α = 0.7 (reward_sd=0)"), late("sample averages (reward_sd=0)")));
  EXPECT_TRUE(has_greater_mean(late("α = 0.7 (reward_sd=0)"), late("α = 0.1 (reward_sd=0)")));
  EXPECT_TRUE(has_greater_mean(late("α = 0.1 (reward_sd=1)"), late("α = 0.7 (reward_sd=1)")));
  EXPECT_TRUE(
      has_greater_mean(late("α = 0.1 (reward_sd=1)"), late("sample averages (reward_sd=1)")));
  // A fixed arm's mean is 1, and its regret the best mean less that.
  const Study fixed = run_manifest("bandits/drifting.json",
                                   {R"(agents=[{"type":"c_constant"}])",
                                    "environment.params.reward_sd=0", "runs=640", "figures=null"});
  EXPECT_TRUE(has_mean_near(at(fixed.results[0], "regret", 10'000), best_of_ten));
}

TEST(Findings, SomeExplorationBeatsNone) {
  const Study study = run_manifest("bandits/epsilon.json");
  const auto& [none, little, more] = std::tie(study.results[0], study.results[1], study.results[2]);
  EXPECT_TRUE(
      has_greater_mean(little.get_statistic("final_reward"), none.get_statistic("final_reward")));
  EXPECT_TRUE(
      has_greater_mean(more.get_statistic("final_reward"), little.get_statistic("final_reward")));
  EXPECT_TRUE(
      has_greater_mean(at(little, "optimal_action", 1000), at(little, "optimal_action", 500)));
  EXPECT_TRUE(
      has_mean_near(at(none, "optimal_action", 1000), at(none, "optimal_action", 500).mean));
  EXPECT_TRUE(has_mean_near(at(more, "regret", 1), best_of_ten));
  const Study limit = run_manifest("bandits/epsilon.json",
                                   {"agents[0].params.epsilon=0.1", "runs=256", "steps=200000"});
  EXPECT_TRUE(has_mean_near(limit.results[0].get_statistic("final_regret"), 0.1 * best_of_ten));
  EXPECT_NEAR(
      framework::compute_statistics(limit.results[0].get_statistic("final_optimal_action")).median,
      0.91, 4 * std::sqrt(0.91 * 0.09 / 20'000));
}

TEST(Findings, SampleAveragesSuitAStationaryTask) {
  const Study study = run_manifest("bandits/step_size.json");
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(has_greater_mean(study.results[i].get_statistic("final_optimal_action"),
                                 study.results[i + 1].get_statistic("final_optimal_action")));
  }
}

TEST(Findings, OptimismStartsWorseSpikesAndEndsBetter) {
  const Study study = run_manifest("bandits/optimistic_start.json");
  const auto& [optimist, realist] = std::tie(study.results[0], study.results[1]);
  EXPECT_TRUE(
      has_greater_mean(at(realist, "optimal_action", 50), at(optimist, "optimal_action", 50)));
  EXPECT_TRUE(has_greater_mean(optimist.get_statistic("final_optimal_action"),
                               realist.get_statistic("final_optimal_action")));
  EXPECT_TRUE(has_mean_near(at(optimist, "optimal_action", 10), 0.1));
  EXPECT_TRUE(
      has_greater_mean(at(optimist, "optimal_action", 11), at(optimist, "optimal_action", 12)));
}

TEST(Findings, DirectedExplorationBeatsEpsilonGreedy) {
  const Study study = run_manifest("bandits/ucb.json");
  for (const char* label : {"UCB (c=1)", "UCB (c=2)", "Thompson sampling"}) {
    EXPECT_TRUE(has_greater_mean(study.get_result(label).get_statistic("mean_reward"),
                                 study.get_result("ε-greedy").get_statistic("mean_reward")))
        << label;
  }
  const BlockResult& two = study.get_result("UCB (c=2)");
  EXPECT_TRUE(has_greater_mean(at(two, "reward", 11), at(two, "reward", 10)));
  EXPECT_TRUE(has_greater_mean(at(two, "reward", 11), at(two, "reward", 13)));
  EXPECT_TRUE(
      has_greater_mean(at(study.get_result("UCB (c=0.5)"), "reward", 13), at(two, "reward", 13)));
  EXPECT_TRUE(
      has_greater_mean(at(two, "reward", 15), at(study.get_result("UCB (c=5)"), "reward", 15)));
}

TEST(Findings, ABaselineHelpsTheGradientBandit) {
  const Study study = run_manifest("bandits/gradient.json");
  for (const int i : {0, 2})
    EXPECT_TRUE(has_greater_mean(study.results[i].get_statistic("final_optimal_action"),
                                 study.results[i + 1].get_statistic("final_optimal_action")));
}

TEST(Findings, SarsaEarnsMoreOnTheCliffAndQLearningFindsTheEdge) {
  const Study study = run_manifest("cliff/sarsa_and_q_learning.json");
  const BlockResult& sarsa = study.get_result("SARSA");
  const BlockResult& q = study.get_result("Q-learning");
  EXPECT_TRUE(
      has_greater_mean(sarsa.get_statistic("final_return"), q.get_statistic("final_return")));
  EXPECT_TRUE(
      has_greater_mean(q.get_statistic("greedy_value"), sarsa.get_statistic("greedy_value")));
  EXPECT_NEAR(compute_mean(q.get_statistic("greedy_value")), -13, 1e-6);
  EXPECT_EQ(q.get_final_snapshot().trajectories.at(0).states.size(), 14);
  // The exact returns of ε-greedy play on Q*, and of the best ε-greedy policy.
  const Study longer = run_manifest(
      "cliff/sarsa_and_q_learning.json",
      {"episodes=20000", "runs=16",
       R"(agents[0]={"type":"expected_sarsa","params":{"step_size":1}})", "figures=null"});
  EXPECT_TRUE(has_mean_near(longer.results[0].get_statistic("final_return"), -20.707677));
  EXPECT_TRUE(has_mean_near(longer.results[1].get_statistic("final_return"), -50.800048));
}

}  // namespace
}  // namespace rlhost::testing
