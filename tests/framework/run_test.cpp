// The run loop's statistics, and their independence of the thread count, lane count and instruction
// set.
#include <cstdlib>
#include <numeric>

#include <nlohmann/json.hpp>

#include "framework/base/services.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/results/csv_files.hpp"
#include "framework/results/summary.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using framework::Curve;
using Numbers = std::vector<double>;

const std::string counter_manifest =
    R"({"environment": {"type": "toy_counter"}, "agents": [{"type": "c_constant"}], "runs": 9})";

Numbers get_means(const Curve& curve) {
  Numbers means;
  for (const framework::Moments& point : curve.points) means.push_back(point.mean);
  return means;
}

TEST(Accounting, ByEpisode) {
  const BlockResult result =
      run(counter_manifest, {"environment.params.length=2", "episodes=3"}).results[0];
  EXPECT_EQ(get_means(result.get_curve("return")), (Numbers{1 + 2, 3 + 4, 5 + 6}));
  EXPECT_EQ(get_means(result.get_curve("discounted_return")), (Numbers{1 + 1, 3 + 2, 5 + 3}));
  EXPECT_EQ(get_means(result.get_curve("steps")), (Numbers{2, 2, 2}));
  EXPECT_EQ(result.get_statistic("mean_reward"), Numbers(9, 3.5));
  EXPECT_EQ(result.get_statistic("mean_return"), Numbers(9, 7));
  EXPECT_EQ(result.get_statistic("mean_discounted_return"), Numbers(9, 5));
  EXPECT_EQ(result.get_statistic("final_return"), Numbers(9, 11));
}

TEST(Accounting, ByStepExcludesAnUnfinishedEpisode) {
  const BlockResult result =
      run(counter_manifest, {"environment.params.length=2", "steps=5"}).results[0];
  EXPECT_EQ(get_means(result.get_curve("reward")), (Numbers{1, 2, 3, 4, 5}));
  EXPECT_EQ(get_means(result.get_curve("episodes")), (Numbers{0, 1, 0, 1, 0}));
  EXPECT_EQ(result.get_statistic("episodes"), Numbers(9, 2));
  EXPECT_EQ(result.get_statistic("mean_return"), Numbers(9, 5));
}

TEST(Accounting, CountsEpisodesThatEndAtTheReset) {
  const Settings idle_settings{"environment.params.length=2",
                               "environment.params.idle_episodes=true"};
  const BlockResult by_episode =
      run(counter_manifest, {idle_settings[0], idle_settings[1], "episodes=4"}).results[0];
  EXPECT_EQ(get_means(by_episode.get_curve("return")), (Numbers{3, 100, 7, 100}));
  EXPECT_EQ(get_means(by_episode.get_curve("steps")), (Numbers{2, 0, 2, 0}));
  const BlockResult by_step =
      run(counter_manifest, {idle_settings[0], idle_settings[1], "steps=4"}).results[0];
  EXPECT_EQ(by_step.get_statistic("episodes"), Numbers(9, 3));
  EXPECT_EQ(by_step.get_statistic("mean_reward"), Numbers(9, 110.0 / 4));
}

TEST(Accounting, EndsEpisodesAtTheStepLimitOrTheHorizon) {
  for (const char* limit : {"step_limit=3", "horizon=3"}) {
    EXPECT_EQ(
        get_means(run(counter_manifest, {limit, "episodes=2"}).results[0].get_curve("return")),
        (Numbers{6, 15}));
  }
}

TEST(Accounting, RejectsANonTerminatingEpisode) {
  EXPECT_TRUE(contains(
      get_manifest_error(counter_manifest, {"environment.type=c_corridor",
                                            "agents[0].params.action=0", "runs=1", "episodes=1"}),
      "give a `step_limit`"));
}

TEST(Curves, AreBinnedAboveTenThousandPoints) {
  for (const Settings& budget :
       {Settings{"steps=25001"}, Settings{"episodes=25001", "step_limit=1"}}) {
    const BlockResult result = run(counter_manifest, budget).results[0];
    const Curve& curve = result.curves[0];
    ASSERT_EQ(curve.x.size(), 8334);
    EXPECT_EQ(curve.x[1], 6);
    EXPECT_EQ(curve.points[1].mean, 5);
    EXPECT_EQ(curve.x.back(), 25001);
    EXPECT_EQ(curve.points.back().mean, 25000.5) << "the last bin has two";
  }
}

TEST(Curves, StoreTheMeanAndVarianceOverRuns) {
  // With one step, the curve's only point aggregates the per-run mean_reward values.
  const BlockResult result =
      run(R"({"environment": {"type": "gaussian_bandit", "params": {"centre": 1e8}},
                                "agents": [{"type": "c_constant"}], "runs": 300, "steps": 1})")
          .results[0];
  const Numbers& rewards = result.get_statistic("mean_reward");
  const long double mean = std::accumulate(rewards.begin(), rewards.end(), 0.0L) / 300;
  long double squares = 0;
  for (const double reward : rewards) squares += (reward - mean) * (reward - mean);
  const framework::Moments point = result.get_curve("reward").points[0];
  EXPECT_EQ(point.count, 300);
  EXPECT_NEAR(point.mean, mean, 1e-7);
  EXPECT_NEAR(point.squares / squares, 1, 1e-7);
}

TEST(Plugins, InPlainCRunWithTheBundledOnes) {
  const Study study = run(R"({"environment": {"type": "c_corridor"}, "runs": 20, "episodes": 200,
      "agents": [{"type": "c_constant"}, {"type": "q_learning", "params": {"epsilon": 0, "step_size": 1}}]})");
  EXPECT_EQ(study.results[0].get_statistic("mean_return"), Numbers(20, -4));
  EXPECT_EQ(study.results[1].get_statistic("final_return"), Numbers(20, -4));
  const Study bandit = run(
      R"({"environment": {"type": "bernoulli_bandit"}, "agents": [{"type": "c_constant"}], "runs": 100, "steps": 100})");
  EXPECT_TRUE(has_mean_near(bandit.results[0].get_statistic("mean_reward"), 0.2));
}

TEST(Plugins, MayObserveAndActWithRealVectors) {
  const BlockResult result =
      run(R"({"environment": {"type": "toy_slider"}, "agents": [{"type": "toy_pusher"}], "runs": 9, "episodes": 2})")
          .results[0];
  EXPECT_EQ(result.get_statistic("mean_return"), Numbers(9, 0.125 + 0.25 + 0.5 + 1));
}

TEST(Plugins, FailureMessagesNameThePlugin) {
  const auto get_failure_message = [](const Settings& settings) -> std::string {
    try {
      run(counter_manifest, settings);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(get_failure_message({"steps=5", "agents[0].params.action=2"}),
            "c_constant failed in run 0, with seed 0: on step 1, the agent c_constant of "
            "plain_c.so chose the action 2, which is not legal");
  EXPECT_TRUE(contains(get_failure_message({"steps=5", "agents[0].params.action=-1"}),
                       "chose the action -1"));
  EXPECT_TRUE(contains(get_failure_message({"steps=5", "environment.type=tic_tac_toe"}),
                       "chose the action 1"));
  EXPECT_EQ(get_failure_message(
                {"steps=5", R"(agents[0]={"type":"toy_unstable","params":{"throws":true}})"}),
            "toy_unstable failed in run 0, with seed 0: the agent toy_unstable of toys.so failed "
            "in learn: something broke");
}

TEST(Divergence, ExcludesOnlyTheDivergedRuns) {
  const Study study = run(
      counter_manifest,
      {"steps=50", "runs=70", R"(agents[0]={"type":"toy_unstable","params":{"diverges":0.02}})"});
  const BlockResult& result = study.results[0];
  ASSERT_GT(result.diverged.size(), 0);
  ASSERT_LT(result.diverged.size(), 70);
  for (std::int64_t step = 1; step <= 50; ++step) {
    const auto diverged_count =
        std::count_if(result.diverged.begin(), result.diverged.end(),
                      [&](auto divergence) { return divergence.step <= step; });
    EXPECT_EQ(result.get_curve("reward").points[step - 1].count, 70 - diverged_count);
    EXPECT_EQ(result.get_curve("reward").points[step - 1].mean, step);
  }
  EXPECT_TRUE(std::isnan(result.get_statistic("mean_reward")[result.diverged[0].run]));
  EXPECT_EQ(compute_mean(result.get_statistic("mean_reward")), 25.5);
  EXPECT_TRUE(contains(study.describe_failures().at(0), "runs diverged"));
}

TEST(Divergence, IsDetectedFromNanInTheTables) {
  for (const char* environment : {"cliff_walking", "gambler"}) {  // The gambler has masks.
    const Study study = run(R"({"agents": [{"type": "toy_spoilt"}], "runs": 40, "steps": 2000})",
                            {text(R"(environment={"type":")", environment, "\"}")});
    const BlockResult& result = study.results.at(0);
    ASSERT_GT(result.diverged.size(), 0) << environment;
    ASSERT_LT(result.diverged.size(), 40);
    EXPECT_EQ(result.diverged[0].step, 2000);
    EXPECT_TRUE(std::isnan(result.get_statistic("mean_reward")[result.diverged[0].run]));
    EXPECT_EQ(result.summed_run_count + std::ssize(result.diverged), 40);
    for (const double value : result.compute_mean_tables().action_values)
      EXPECT_FALSE(std::isnan(value));
    EXPECT_TRUE(contains(study.describe_failures().at(0), "runs diverged"));
  }
}

TEST(Runs, ArePairedAcrossAgentsAndIndependentOfRunCountAndEvaluation) {
  const std::string testbed =
      R"({"environment": {"type": "gaussian_bandit"}, "runs": 10, "steps": 20,
                                  "agents": [{"type": "ucb"}, {"type": "epsilon_greedy"}]})";
  const Study study = run(testbed);
  EXPECT_EQ(get_means(study.results[0].get_curve("run_0.mean_3")),
            get_means(study.results[1].get_curve("run_0.mean_3")));
  const Numbers extended_rewards =
      run(testbed, {"runs=100", R"(evaluation={"every":5,"step_limit":3})"})
          .results[1]
          .get_statistic("mean_reward");
  EXPECT_EQ(Numbers(extended_rewards.begin(), extended_rewards.begin() + 10),
            study.results[1].get_statistic("mean_reward"));
  EXPECT_NE(run(testbed, {"seed=1"}).results[1].get_statistic("mean_reward"),
            study.results[1].get_statistic("mean_reward"));
}

std::string serialize_results(const std::string& manifest, int thread_count, int lane_count,
                              const char* simd) {
  framework::set_thread_count(thread_count);
  setenv("RLHOST_SIMD", simd, 1);
  const Study study = run(manifest, {}, lane_count);
  unsetenv("RLHOST_SIMD");
  framework::set_thread_count(0);
  const TemporaryDirectory directory;
  framework::write_curves(study, directory.path() / "curves");
  framework::write_runs(study, directory.path() / "runs");
  std::string bytes = framework::dump_json(framework::summarise_study(study)) +
                      directory.read("curves") + directory.read("runs");
  for (const JobResult& result : study.results) {
    if (!has_table_file(result)) continue;
    write_table_file(result, directory.path() / "tables");
    bytes += directory.read("tables");
  }
  return bytes;
}

TEST(Results, AreByteIdenticalForAnyThreadCountLaneCountAndInstructionSet) {
  const std::string control_agents =
      R"json("agents": [{"type": "q_learning"}, {"type": "toy_unstable", "params": {"diverges": 0.001}},
      {"type": "sarsa", "params": {"step_size": "1/n", "epsilon": {"initial": 0.5, "decay": 0.99, "per": "episode"}}},
      {"type": "expected_sarsa", "params": {"epsilon": "1/sqrt(n)"}}, {"type": "auto"}])json";
  const std::string bandit =
      R"("agents": [{"type": "epsilon_greedy"}, {"type": "ucb"}, {"type": "gradient_bandit"},
      {"type": "thompson_sampling"}, {"type": "toy_unstable", "params": {"diverges": 0.002}}])";
  const std::vector<std::string> manifests{
      R"({"environment": {"type": "cliff_walking", "params": {"columns": 5}}, "runs": 269, "episodes": 12, "step_limit": 150,
          "grading": {"every": 6, "runs": 70}, "evaluation": {"episodes": 2, "step_limit": 20}, )" +
          control_agents + "}",
      // Up to 75 stakes: masks of two words, and an odd number of actions.
      R"({"environment": {"type": "gambler", "params": {"goal": 150}}, "runs": 43, "steps": 150, "grading": false, )" +
          control_agents + "}",
      R"({"environment": {"type": "blackjack"}, "runs": 43, "steps": 150, "discount": 0.9, "grading": false, )" +
          control_agents + "}",
      R"({"environment": {"type": "gaussian_bandit", "params": {"arms": 7, "walk_sd": 0.1}}, "runs": 269, "steps": 100, )" +
          bandit + "}",
      R"({"environment": {"type": "bernoulli_bandit"}, "runs": 11, "steps": 10003, "agents": [{"type": "epsilon_greedy"}]})"};
  for (const std::string& manifest : manifests) {
    const std::string expected = serialize_results(manifest, 1, 0, "");
    for (const auto& [thread_count, lane_count, simd] : {std::tuple{3, 0, ""},
                                                         {2, 1, ""},
                                                         {2, 13, ""},
                                                         {1, 0, "avx2"},
                                                         {1, 7, "sse4"},
                                                         {1, 0, "scalar"}}) {
      EXPECT_TRUE(serialize_results(manifest, thread_count, lane_count, simd) == expected)
          << thread_count << " threads, " << lane_count << " lanes, " << simd << " for "
          << manifest.substr(0, 60);
    }
  }
}

}  // namespace
}  // namespace rlhost::testing
