// REINFORCE and actor-critic, from their scores to what they learn; and real actions in the host.
#include <cmath>
#include <numbers>

#include "plugins/agents/policy_gradient/gaussian.hpp"
#include "plugins/agents/policy_gradient/softmax.hpp"
#include "reference_comparison.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

using Numbers = std::vector<double>;

/// ∂f / ∂h_k by central differences.
template <class Function>
double slope(Function f, Numbers h, std::size_t k) {
  constexpr double step = 1e-5;
  h[k] += step;
  const double above = f(h);
  h[k] -= 2 * step;
  return (above - f(h)) / (2 * step);
}

TEST(Softmax, DrawsLegalActionsByTheirProbabilitiesAndGivesTheGradientOfTheLogarithm) {
  const Numbers preferences{0.3, 900, -1, 1.2, 5};
  const std::uint64_t mask = 0b01101;
  const auto log_pi = [](const Numbers& h, int a) {
    return h[a] - std::log(std::exp(h[0]) + std::exp(h[2]) + std::exp(h[3]));
  };
  Random random = Random::seeded(0);
  std::array<Numbers, 5> drawn;
  for (int i = 0; i < 4000; ++i) {
    Numbers score = preferences;
    const int action = policy_gradient::Softmax::draw(score, {5, &mask}, random);
    ASSERT_TRUE(action == 0 || action == 2 || action == 3);
    for (int k = 0; k < 5; ++k) {
      drawn[k].push_back(k == action ? 1 : 0);
      ASSERT_NEAR(score[k], slope([&](auto& h) { return log_pi(h, action); }, preferences, k),
                  1e-8);
    }
  }
  for (const int a : {0, 2, 3})
    EXPECT_TRUE(has_mean_near(drawn[a], std::exp(log_pi(preferences, a))));
}

TEST(Gaussian, GivesTheNaturalGradientAndClipsOnlyTheAction) {
  const std::array<rlhost_interval, 2> bounds{{{"free", -infinity, infinity}, {"held", 2, 6}}};
  policy_gradient::Gaussian policy(bounds, 0.5);
  const Numbers outputs{0.7, -0.4, 0.5, std::log(2)};
  Random random = Random::seeded(0);
  Numbers at_top;
  Numbers held_scores;
  for (int i = 0; i < 4000; ++i) {
    Numbers score = outputs;
    Numbers action(2);
    policy.draw(score, random, action);
    const auto log_pi = [&](const Numbers& h) {
      const double sigma = 0.5 * std::exp(h[1]);
      return -std::log(sigma) - std::pow((action[0] - h[0]) / sigma, 2) / 2;
    };
    ASSERT_NEAR(score[0], slope(log_pi, outputs, 0) * std::pow(0.5 * std::exp(-0.4), 2), 1e-7);
    ASSERT_NEAR(score[1], slope(log_pi, outputs, 1) / 2, 1e-7);
    ASSERT_TRUE(action[1] >= 2 && action[1] <= 6);
    at_top.push_back(action[1] == 6 ? 1 : 0);
    held_scores.push_back(score[2]);
  }
  // The mean is 5 and the deviation 2, so the top is half a deviation away.
  EXPECT_TRUE(has_mean_near(at_top, std::erfc(0.5 / std::numbers::sqrt2) / 2));
  EXPECT_TRUE(has_mean_near(held_scores, 0));
  Numbers mean(2);
  policy.mean(outputs, mean);
  EXPECT_EQ(mean, (Numbers{0.7, 5}));
}

/// Two steps, in each of which both actions do the same. They pay 1 and then 4.
constexpr auto two_forks = R"([["A", "a", "B", 1, 1], ["A", "b", "B", 1, 1],
                               ["B", "a", "end", 1, 4], ["B", "b", "end", 1, 4]])";

/// After an episode at γ = 0.5 from values of 1: the values of A and B, and in each the size of the
/// difference of the two preferences. An update by α δ makes that α δ.
Numbers after_one_episode(const std::string& agent, const std::string& params,
                          Settings settings = {}) {
  settings.insert(settings.end(), {"episodes=1", "discount=0.5"});
  const TableView table = get_learned_tables(run_on_rows(
      two_forks, agent,
      R"({"step_size": 0.5, "policy_step_size": 0.1, "initial_value": 1)" + params + "}",
      settings));
  const auto gap = [&](std::int64_t s) {
    return std::abs(std::log(table.get_probability({s}, "a") / table.get_probability({s}, "b")));
  };
  Numbers numbers{table.get_value({0}), table.get_value({1}), gap(0), gap(1)};
  for (double& x : numbers) x = std::round(x * 1e9) / 1e9;
  return numbers;
}

TEST(Reinforce, MakesTheWorkedUpdates) {
  // The returns are 3 and 4.
  EXPECT_EQ(after_one_episode("reinforce", ""), (Numbers{2, 2.5, 0.2, 0.3}));
  EXPECT_EQ(after_one_episode("reinforce", R"(, "baseline": false)"), (Numbers{2, 2.5, 0.3, 0.4}));
  EXPECT_EQ(after_one_episode("reinforce", R"(, "discounted_updates": true)"),
            (Numbers{2, 2.5, 0.2, 0.15}));
  // Cut short, the return is 1 + γ v̂(B).
  EXPECT_EQ(after_one_episode("reinforce", "", {"step_limit=1"}), (Numbers{1.25, 1, 0.05, 0}));
  EXPECT_EQ(after_one_episode("reinforce", "", {"horizon=1"}), (Numbers{1, 1, 0, 0}));
}

TEST(ActorCritic, MakesTheWorkedUpdates) {
  // The errors are 0.5 and 3. With λ = 0.5, a quarter of the second reaches A.
  EXPECT_EQ(after_one_episode("actor_critic", R"(, "lambda": 0)"), (Numbers{1.25, 2.5, 0.05, 0.3}));
  EXPECT_EQ(after_one_episode("actor_critic", R"(, "lambda": 0.5)"),
            (Numbers{1.625, 2.5, 0.125, 0.3}));
  EXPECT_EQ(after_one_episode("actor_critic", R"(, "lambda": 0, "discounted_updates": true)"),
            (Numbers{1.25, 2.5, 0.05, 0.15}));
  EXPECT_EQ(after_one_episode("actor_critic", "", {"step_limit=1"}), (Numbers{1.25, 1, 0.05, 0}));
  EXPECT_EQ(after_one_episode("actor_critic", "", {"horizon=1"}), (Numbers{1, 1, 0, 0}));
}

TEST(ActorCritic, KeepsNoTraceFromOneEpisodeToTheNext) {
  // From values of 0, each episode moves C half of the way to 3, whatever the errors at A and B.
  const Study study = run_on_rows(chain, "actor_critic", R"({"lambda": 1, "step_size": 0.5})",
                                  {"episodes=2", "discount=1"});
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({2}), 2.25);
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({0}), 4.5);
}

TEST(ActorCritic, LearnsTheAverageRewardAndTheBestGain) {
  // Staying pays 1 a step, and the round trip 2.
  constexpr auto loops =
      R"([["A", "stay", "A", 1, 1], ["A", "leave", "B", 1, 0], ["B", "back", "A", 1, 4]])";
  const Study study = run_on_rows(loops, "actor_critic", R"({"greedy": true})",
                                  {"average=true", "runs=32", "steps=20000"});
  const BlockResult& result = study.results[0];
  for (const double gain : result.get_statistic("greedy_value")) EXPECT_NEAR(gain, 2, 1e-5);
  // The softmax policy still stays with some probability p, so the estimate fluctuates around
  // 2 − p / (2 − p). Its expected bias and absolute error are those of an independent actor-critic.
  const framework::PreparedJob& job = study.results[0].job;
  const reference::Figures expected =
      reference::run_actor_critic(*get_model(job), {.seed = job.seed,
                                                    .runs = 256,
                                                    .steps = 20'000,
                                                    .lambda = 0.9,
                                                    .step_size = 0.1,
                                                    .policy_step_size = 0.01,
                                                    .reward_step_size = 0.01});
  expect_reference_figures(result, expected);
  EXPECT_TRUE(matches_reference(compute_absolute_errors(result.get_statistic("average_reward"), 2),
                                compute_absolute_errors(expected.at("average_reward"), 2)));
}

class Method : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(PolicyGradient, Method, ::testing::Values("reinforce", "actor_critic"));

TEST_P(Method, FindsTheOptimalPolicyAmongTheLegalActions) {
  const Study study = run_on_rows(narrowing, GetParam(), R"({"greedy": true})",
                                  {"runs=8", "episodes=500", "discount=1"});
  EXPECT_EQ(get_learned_tables(study).get_probability({0}, "go"), 1);
  for (const double value : study.results[0].get_statistic("greedy_value"))
    EXPECT_NEAR(value, -1, 1e-6);

  const BlockResult grid =
      run(one_agent("corner_grid", GetParam(), R"({"greedy": true})"), {"runs=8", "episodes=30000"})
          .results[0];
  const double best = solve("corner_grid")->get_start_value();
  for (const double value : grid.get_statistic("greedy_value")) EXPECT_NEAR(value, best, 1e-5);
}

TEST_P(Method, FlagsDivergence) {
  const Settings settings{"runs=3", "steps=20000"};
  EXPECT_EQ(
      run_on_rows(chain, GetParam(), R"({"step_size": 50})", settings).results[0].diverged.size(),
      3);
  for (const char* params : {R"({"step_size": 50})", R"({"policy_step_size": 1e6})"}) {
    const Study study = run(one_agent("mountain_car_continuous", GetParam(), params), settings);
    EXPECT_EQ(study.results[0].diverged.size(), 3) << params;
  }
}

TEST_P(Method, GivesTheSameRunsInAnyLanes) {
  const std::string manifest = one_agent("mountain_car_continuous", GetParam(), "{}");
  const Settings settings{"runs=9", "episodes=3", "evaluation.episodes=1"};
  for (const char* figure : {"mean_return", "test_return"}) {
    EXPECT_EQ(run(manifest, settings).results[0].get_statistic(figure),
              run(manifest, settings, 1).results[0].get_statistic(figure));
  }
}

TEST(Reinforce, ClimbsTheTrueGradientOfTheShortCorridor) {
  // Going right with chance p is worth J = −2 (2 − p) / (p (1 − p)), whose slope at 1/2 is 8. The
  // two preferences move apart by α × 2 p (1 − p) × 8 on average, with or without a baseline.
  const Study study = run_manifest(
      "short_corridor/reinforce.json",
      {R"(agents=[{"type": "reinforce", "params": {"features": {"type": "aggregation", "tiles": [1]},
           "policy_step_size": 0.001, "initial_value": -9, "baseline": {"sweep": [true, false]}}}])",
       "runs=10000", "keep=10000", "episodes=1", "grading=false", "figures=[]"});
  for (const BlockResult& result : study.results) {
    Numbers moves;
    const std::int64_t right = get_learned_tables(study).get_pair_index({0}, "right");
    for (const auto& snapshot : result.snapshots) {
      const double p = snapshot.tables.policy[right];
      moves.push_back(std::log(p / (1 - p)) / 0.001);
    }
    EXPECT_TRUE(has_mean_near(moves, 4));
  }
}

TEST(Reinforce, FindsTheBestStochasticPolicyOfTheShortCorridor) {
  const Study study = run_manifest(
      "short_corridor/reinforce.json",
      {R"(agents=[{"type": "reinforce", "params": {"features": {"type": "aggregation", "tiles": [1]},
           "policy_step_size": 0.00002, "step_size": 0.001}}])",
       "runs=16", "keep=16", "episodes=40000", "grading=true", "figures=[]"});
  Numbers chances;
  for (std::int64_t run = 0; run < 16; ++run) {
    const double p = study.results[0]
                         .get_final_snapshot(run)
                         .tables.policy[get_learned_tables(study).get_pair_index({0}, "right")];
    EXPECT_NEAR(study.results[0].get_statistic("greedy_value")[run], -2 * (2 - p) / (p * (1 - p)),
                1e-5);
    chances.push_back(p);
  }
  EXPECT_TRUE(has_mean_near(chances, 2 - std::numbers::sqrt2));
  EXPECT_TRUE(has_greater_mean(chances, Numbers(16, 0.5)));
}

// The thresholds are those at which Gymnasium calls the problems solved.

TEST(ActorCritic, BalancesThePole) {
  const Study study =
      run_manifest("cart_pole/policy_gradient.json", {"runs=16", "evaluation.episodes=10"});
  EXPECT_GT(compute_mean(study.get_result("Actor-critic").get_statistic("test_return")), 475);
}

TEST(ActorCritic, DrivesTheContinuousCarToTheFlag) {
  const Study study = run_manifest("mountain_car/continuous_throttle.json");
  EXPECT_GT(compute_mean(study.get_result("Actor-critic").get_statistic("test_return")), 90);
}

const std::string slider = one_agent("toy_slider", "toy_pusher", "{}");

std::string failure(Settings settings) {
  settings.insert(settings.end(), {"runs=2", "episodes=1"});
  try {
    run(slider, settings);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

TEST(RealActions, OutOfBoundsOrNotANumberAreNamed) {
  EXPECT_TRUE(contains(failure({"agents[0].params.extra=0.75"}),
                       "in run 0, with seed 0: on step 2, the agent toy_pusher"));
  EXPECT_TRUE(contains(failure({"agents[0].params.extra=0.75"}),
                       "chose push = 1.5, which is not a number from 0 to 1"));
  EXPECT_TRUE(contains(failure({"agents[0].params.extra=-1"}), "chose push = -1,"));
  EXPECT_TRUE(contains(failure({"agents[0].params.extra=null"}), "chose push = nan,"));
  EXPECT_TRUE(contains(failure({"agents[0].params.final_push=2", "evaluation.episodes=1"}),
                       "a test of run 0, step 1 of an episode: the policy chose push = 2,"));
}

TEST(RealObservations, ThatAreNotFiniteAreNamed) {
  EXPECT_TRUE(contains(failure({"environment.params.lost_from=0.3"}),
                       "on step 2, the environment toy_slider"));
  EXPECT_TRUE(
      contains(failure({"environment.params.lost_from=0.3"}), "gave x = nan, which is not finite"));
  EXPECT_TRUE(contains(failure({"environment.params.lost_from=0"}), "on step 0, the environment"));
  EXPECT_TRUE(contains(failure({"evaluation.params.lost_from=0.6"}),
                       "a test of run 0, step 3 of an episode: the environment"));
}

TEST(RealActions, AreTestedAndLentAsTheFinalAction) {
  EXPECT_EQ(
      run(slider, {"episodes=1", "evaluation.episodes=2"}).results[0].get_statistic("test_steps"),
      Numbers{4});
  const std::string lent =
      one_agent("toy_slider", "fixed_policy",
                R"({"policy": {"agent": {"type": "toy_pusher"}, "episodes": 1}})");
  EXPECT_EQ(run(lent, {"episodes=3"}).results[0].get_statistic("steps"), Numbers{12});
}

TEST(RealActions, CanBeDrawnUniformlyWithinBounds) {
  // On average it takes e uniform numbers to pass 1.
  const std::string manifest = one_agent("toy_slider", "fixed_policy", "{}");
  const BlockResult result =
      run(manifest, {"runs=50", "episodes=200", "evaluation.episodes=200"}).results[0];
  EXPECT_TRUE(has_mean_near(result.get_statistic("mean_steps"), std::numbers::e));
  EXPECT_TRUE(has_mean_near(result.get_statistic("test_steps"), std::numbers::e));
  EXPECT_TRUE(
      contains(get_manifest_error(manifest, {"episodes=1", "environment.params.unbounded=true"}),
               "no action can be drawn uniformly, as 'push' has no bounds"));
}

TEST(RealActions, AreTracedAndShownInPlay) {
  const TemporaryDirectory directory;
  directory.write("slider.json", slider);
  const std::string plugin = " --plugin " + get_test_plugin_path("toys");
  EXPECT_EQ(
      directory.run_shell("rlhost run slider.json --set episodes=1 --trace 0 --out out" + plugin)
          .status,
      0);
  EXPECT_TRUE(
      contains(directory.read("out/trace.csv"), "toy_pusher,1,2,0.125,0.25,0.25,0.375,0,0"));
  const auto played = directory.run_shell(
      R"(rlhost play toy_slider --policy '{"agent": {"type": "toy_pusher"}, "episodes": 1}')" +
      plugin);
  EXPECT_TRUE(contains(played.out, "x=0.5\n> 0.25\n")) << played.error;
}

}  // namespace
}  // namespace rlhost::testing
