#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "plugins/agents/dyna/priority_queue.hpp"
#include "reference_comparison.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

/// From A, 30% of episodes pay 10 in W, and the others go round through L, which costs 1, to A.
constexpr auto lottery = R"([["A", "go", "W", 0.3, 0], ["A", "go", "L", 0.7, 0],
                             ["W", "go", "end", 1, 10], ["L", "go", "A", 1, -1]])";
/// V = 0.3 × 10 + 0.7 (V − 1)
constexpr double lottery_value = 2.3 / 0.3;

TEST(DynaQ, RepeatsTheRealUpdateOnceForEachPlanningStep) {
  // The target is 1 + 0.5 × 4 = 3, and each update halves the distance to it.
  for (const int planning_steps : {0, 1, 2, 3}) {
    const Study study = run_on_rows(
        chain, "dyna_q", R"({"step_size": 0.5, "initial_value": 4})",
        {"steps=1", "discount=0.5", text("agents[0].params.planning_steps=", planning_steps)});
    EXPECT_EQ(get_learned_tables(study).get_action_value({0}, "go"),
              3 + 0.5 / (1 << planning_steps));
    EXPECT_EQ(get_learned_tables(study).get_action_value({1}, "go"), 4);
  }
}

TEST(DynaQ, CountsPlanningUpdatesInItsSchedule) {
  const Study study = run_on_rows(
      chain, "dyna_q", R"({"planning_steps": 2, "step_size": {"initial": 0.5}})", {"steps=1"});
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({0}),
                   1 - (1 - 0.5) * (1 - 0.5 / 2) * (1 - 0.5 / 3));
}

TEST(DynaQ, PlansARewardBackAlongOneEpisode) {
  const Study study = run_on_rows(chain, "dyna_q", R"({"planning_steps": 200, "step_size": 1})",
                                  {"episodes=1", "discount=0.5"});
  EXPECT_EQ(get_learned_tables(study).get_value({0}), 1 + 0.5 * 2 + 0.25 * 3);
}

TEST(DynaQPlus, KeepsItsClockRunningAcrossEpisodes) {
  // Each episode is one step. The poor action is tried on the first step or never, so at discount 0
  // its value is its bonus.
  for (const int episodes : {100, 2500}) {
    const Study study =
        run_on_rows(R"([["A", "good", "end", 1, 1], ["A", "poor", "end", 1, 0]])", "dyna_q_plus",
                    R"({"epsilon": 0, "step_size": 1, "kappa": 0.001, "planning_steps": 100})",
                    {text("episodes=", episodes), "discount=0"});
    const double tried =
        episodes - std::round(study.results[0].get_statistic("mean_return")[0] * episodes);
    ASSERT_LE(tried, 1);
    EXPECT_DOUBLE_EQ(get_learned_tables(study).get_action_value({0}, "poor"),
                     0.001 * std::sqrt(episodes - tried));
  }
}

TEST(DynaQPlus, ModelsAnUntriedActionAsStayingPut) {
  // The action taken is worth 1. The other is worth its bonus and then that: 0.1 √1 + 0.5 × 1.
  const Study study = run_on_rows(
      R"([["A", "a", "end", 1, 1], ["A", "b", "end", 1, 1]])", "dyna_q_plus",
      R"({"step_size": 1, "kappa": 0.1, "planning_steps": 100})", {"steps=1", "discount=0.5"});
  const std::vector<double>& q = study.results[0].get_final_snapshot().tables.action_values;
  EXPECT_EQ(std::max(q[0], q[1]), 1);
  EXPECT_DOUBLE_EQ(std::min(q[0], q[1]), 0.6);
}

TEST(PrioritizedSweeping, WorksBackwardsAsFarAsItsStepsAndThresholdAllow) {
  const auto values = [](const char* params) {
    const Study study =
        run_on_rows(R"([["A", "go", "B", 1, 0], ["B", "go", "C", 1, 0], ["C", "go", "end", 1, 8]])",
                    "prioritized_sweeping", params, {"episodes=1", "discount=0.5"});
    const TableView table = get_learned_tables(study);
    return std::vector{table.get_value({0}), table.get_value({1}), table.get_value({2}),
                       study.results[0].get_statistic("updates")[0]};
  };
  EXPECT_EQ(values(R"({"planning_steps": 2})"), (std::vector<double>{0, 4, 8, 2}));
  EXPECT_EQ(values(R"({"planning_steps": 50})"), (std::vector<double>{2, 4, 8, 3}));
  EXPECT_EQ(values(R"({"planning_steps": 50, "threshold": 3})"), (std::vector<double>{0, 4, 8, 2}));
}

TEST(PrioritizedSweeping, QueueGivesTheHighestPriorityThatEachItemWasOffered) {
  constexpr int items = 40;
  dyna::PriorityQueue queue(items);
  std::map<int, double> expected;
  Random random = Random::seeded(0);
  for (int i = 0; i < 5000; ++i) {
    if (queue.empty() || random.bernoulli(0.6)) {
      const int item = random.below(items);
      const double priority = random.uniform();
      queue.raise(item, priority);
      expected[item] = std::max(expected[item], priority);
    } else {
      const auto top = std::max_element(expected.begin(), expected.end(),
                                        [](auto a, auto b) { return a.second < b.second; });
      ASSERT_EQ(queue.pop(), top->first);
      expected.erase(top);
    }
    ASSERT_EQ(queue.empty(), expected.empty());
  }
}

class LearnedModel : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, LearnedModel, ::testing::Values("dyna_q", "prioritized_sweeping"));

TEST_P(LearnedModel, ReachesEveryOptimalActionValueOfTheMaze) {
  const bool sweeps = GetParam() == std::string("prioritized_sweeping");
  const Study study = run(one_agent("maze", GetParam(), sweeps ? R"({"threshold": 0})" : "{}"),
                          {"agents[0].params.epsilon=1", "episodes=200", "grading=true"});
  EXPECT_NEAR(get_learned_tables(study).get_value({2, 0}), std::pow(0.95, 13), 1e-12);
  EXPECT_LT(study.results[0].get_statistic("action_rms_error")[0], 1e-6);
}

TEST_P(LearnedModel, WeighsRandomOutcomesByTheirFrequencies) {
  // By steps: an episode always ends on a win, which a constant step size would still remember.
  const Study study = run_on_rows(lottery, GetParam(), "{}", {"steps=10000", "runs=64", "keep=64"});
  EXPECT_TRUE(has_mean_near(estimates(study, 0), lottery_value));
}

TEST_P(LearnedModel, CanKeepOnlyTheLatestOutcome) {
  // An episode's last step from A leads to W.
  const Study study = run_on_rows(
      lottery, GetParam(), R"({"model": "latest", "planning_steps": 2000})", {"episodes=20"});
  EXPECT_NEAR(get_learned_tables(study).get_value({0}), 10, 1e-3);
}

TEST(ModelBased, TakeATimeLimitForNoTermination) {
  for (const char* agent : {"dyna_q", "dyna_q_plus", "prioritized_sweeping", "rtdp"}) {
    const Study study = run_on_rows(paying_loop, agent, R"({"initial_value": 0})",
                                    {"episodes=100", "step_limit=5", "discount=0.9"});
    EXPECT_NEAR(get_learned_tables(study).get_value({0}), 10, 1e-3)
        << agent;  // The threshold / (1 − γ).
  }
}

TEST(ModelBased, LeaveIllegalActionsOutOfTheMaximum) {
  const std::map<std::string, std::string> agents{{"dyna_q", "{}"},
                                                  {"dyna_q_plus", R"({"kappa": 0})"},
                                                  {"prioritized_sweeping", "{}"},
                                                  {"rtdp", "{}"}};
  for (const auto& [agent, params] : agents) {
    const Study study = run_on_rows(narrowing, agent, params, {"episodes=300"});
    EXPECT_NEAR(get_learned_tables(study).get_action_value({0}, "go"), -1, 1e-9) << agent;
  }
}

TEST(ModelBased, BreakTiesAtRandom) {
  for (const char* agent : {"dyna_q", "dyna_q_plus", "prioritized_sweeping"}) {
    const Study study =
        run_on_rows(three_ways, agent, R"({"epsilon": 0})", {"episodes=1", "runs=500"});
    EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("mean_return"), 2)) << agent;
  }
}

TEST(ModelBased, GiveTheSameResultsInAnyNumberOfLanes) {
  // The gambler has illegal actions and random outcomes, and runs end at different times.
  for (const char* agent : {"dyna_q", "dyna_q_plus", "prioritized_sweeping", "rtdp"}) {
    const auto values = [&](std::int64_t lanes) {
      return run(one_agent("gambler", agent, "{}"),
                 {"episodes=30", "runs=40", "environment.params.goal=12"}, lanes)
          .results[0]
          .compute_mean_tables()
          .action_values;
    };
    EXPECT_EQ(values(1), values(16)) << agent;
  }
}

TEST(Rtdp, BacksUpTheVisitedStateOverAllOfItsOutcomes) {
  const Study study = run_on_rows(
      R"([["A", "stay", "A", 0.25, 4], ["A", "stay", "end", 0.75, 0], ["A", "go", "B", 1, -3],
          ["B", "go", "end", 1, 0]])",
      "rtdp", R"({"initial_value": 8})", {"steps=1", "discount=0.5"});
  EXPECT_EQ(get_learned_tables(study).get_value({0}),
            0.25 * (4 + 0.5 * 8));  // The other is −3 + 0.5 × 8.
  EXPECT_EQ(study.results[0].get_statistic("updates")[0], 1);
  EXPECT_EQ(study.results[0].get_statistic("share_never_updated")[0], 0.5);
}

TEST(Rtdp, FindsTheOptimumFromItsOwnBoundWhenRewardsArePositive) {
  const Study maze = run(one_agent("maze", "rtdp", "{}"), {"episodes=200"});
  EXPECT_NEAR(get_learned_tables(maze).get_value({2, 0}), std::pow(0.95, 13), 1e-12);
  const Study gambler =
      run(one_agent("gambler", "rtdp", "{}"), {"environment.params.goal=16", "episodes=20000"});
  EXPECT_NEAR(get_learned_tables(gambler).get_value({4}), 0.4 * 0.4, 1e-9);  // Two bold stakes.
}

TEST(Rtdp, RefusesWhereNoFirstEstimateWouldDo) {
  const std::string manifest = one_agent("table", "rtdp", "{}");
  EXPECT_TRUE(
      contains(get_manifest_error(manifest, {"steps=1", text("environment.params.rows=", chain)}),
               "no bound on the values"));
  EXPECT_TRUE(contains(
      get_manifest_error(
          manifest,
          {"steps=1",
           R"(environment.params.rows=[["A", "stay", "A", 1, 0], ["A", "go", "end", 1, 1]])"}),
      "circle for ever"));
}

/// The steps of an episode, counted from 1.
framework::Moments length_of(const BlockResult& result, std::size_t episode) {
  return result.get_curve("steps").points.at(episode - 1);
}

TEST(MazeFindings, MorePlanningLearnsSooner) {
  const Study study = run_manifest("maze/planning_steps.json");
  // The expected lengths are those of an independent Dyna-Q. They are compared in an episode before
  // the curve levels off, and in one after.
  const std::array<std::array<int, 3>, 3> cases{{{0, 23, 32}, {5, 4, 7}, {50, 2, 3}}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto [planning_steps, early, late] = cases[i];
    const framework::PreparedJob& job = study.results.at(i).job;
    const auto model = get_model(job);
    const auto expected = reference::run_dyna_q(*model, *model,
                                                {.seed = job.seed,
                                                 .runs = 256,
                                                 .episodes = late,
                                                 .planning_steps = planning_steps,
                                                 .discount = 0.95,
                                                 .epsilon = 0.1,
                                                 .step_size = 0.1});
    for (const int episode : {early, late}) {
      const framework::Moments length = length_of(study.results[i], episode);
      EXPECT_TRUE(matches_reference(length.mean, length.count, expected[episode - 1]))
          << job.label << ", episode " << episode;
    }
    if (i > 0) {
      EXPECT_TRUE(has_greater_mean(length_of(study.results[i - 1], late),
                                   length_of(study.results[i], late)));
    }
  }
}

TEST(MazeFindings, PrioritizedSweepingLearnsSoonerThanDynaQ) {
  const Study study = run_manifest("maze/prioritized_sweeping.json");
  EXPECT_TRUE(
      has_greater_mean(exactly(20), length_of(study.get_result("Prioritized sweeping"), 3)));
  EXPECT_TRUE(has_greater_mean(length_of(study.get_result("Dyna-Q"), 4), exactly(20)));
}

TEST(MazeFindings, BothRecoverFromABlockedPathAndDynaQPlusSooner) {
  const Study study = run_manifest("maze/blocking.json");
  EXPECT_TRUE(has_greater_mean(length_of(study.get_result("Dyna-Q"), 51),
                               length_of(study.get_result("Dyna-Q+"), 51)));
  // The new path takes 16 steps. What exploration adds is that of an independent Dyna-Q or Dyna-Q+.
  const Study switched =
      run(one_agent("maze", "dyna_q", "{}"),
          {R"(environment.params={"map": "blocking", "switch_episode": 0})", "steps=1"});
  for (const auto& [label, kappa] : {std::pair{"Dyna-Q", 0.0}, {"Dyna-Q+", 0.001}}) {
    const framework::PreparedJob& job = study.get_job(label);
    const auto lengths = reference::run_dyna_q(*get_model(job), *get_model(switched.results[0].job),
                                               {.seed = job.seed,
                                                .runs = 64,
                                                .episodes = 200,
                                                .step_limit = 2000,
                                                .planning_steps = 10,
                                                .switch_episode = 50,
                                                .discount = 0.95,
                                                .epsilon = 0.1,
                                                .kappa = kappa,
                                                .step_size = 1});
    std::vector<double> final_steps(lengths[0].size());  // The mean over the last 20 episodes.
    for (const std::vector<double>& episode : std::span(lengths).last(20)) {
      for (std::size_t i = 0; i < episode.size(); ++i) final_steps[i] += episode[i] / 20;
    }
    EXPECT_TRUE(
        matches_reference(study.get_result(label).get_statistic("final_steps"), final_steps))
        << label;
  }
}

TEST(MazeFindings, OnlyDynaQPlusFindsTheShortcut) {
  const Study study = run_manifest("maze/shortcut.json");
  const auto late = [&](const char* label) {
    return framework::compute_moments(study.get_result(label).get_statistic("final_steps"));
  };
  // The old path takes 16 steps, so any mean below that needs the new one.
  EXPECT_TRUE(has_greater_mean(exactly(16), late("Dyna-Q+")));
  EXPECT_TRUE(has_greater_mean(late("Dyna-Q"), exactly(16)));
  EXPECT_TRUE(
      has_mean_near(study.get_result("Dyna-Q").get_statistic("greedy_value"), std::pow(0.95, 15)));
  for (const double value : study.get_result("Dyna-Q+").compute_mean_tables().action_values) {
    EXPECT_TRUE(std::isfinite(value));
  }
}

TEST(RacetrackFindings, RtdpNearsTheOptimumWithFewerUpdatesAndBarelyTouchesMostStates) {
  const Study study = run_manifest("racetrack/planning.json");
  const framework::Solution& swept = *study.get_job("Value iteration").solution;
  EXPECT_NEAR(swept.get_start_value(), -11.694577, 1e-4);
  const auto of_rtdp = [&](const char* name) {
    return framework::compute_moments(study.get_result("RTDP").get_statistic(name));
  };
  EXPECT_TRUE(has_greater_mean(exactly(static_cast<double>(swept.iterations * swept.model->states)),
                               of_rtdp("updates")));
  EXPECT_TRUE(has_greater_mean(of_rtdp("share_updated_up_to_10"), exactly(0.5)));
  // The size of each effect is that of an independent RTDP. The horizon is over 8 mean episodes.
  const framework::PreparedJob& job = study.get_job("RTDP");
  expect_reference_figures(
      study.get_result("RTDP"),
      reference::run_rtdp(*get_model(job),
                          {.seed = job.seed, .runs = 48, .episodes = 4000, .horizon = 100}));
}

}  // namespace
}  // namespace rlhost::testing
