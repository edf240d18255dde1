// The findings of the tabular learners' manifests. Where a manifest is slow, a test takes only a
// part of it.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "tests/plugins/agents/small_problems.hpp"

namespace rlhost::testing {
namespace {

using framework::compute_moments;
using framework::Moments;

/// The same number for each run, to compare a figure with.
std::vector<double> level(const std::vector<double>& figure, double value) {
  std::vector<double> levels(figure.size(), value);
  return levels;
}
::testing::AssertionResult above(const std::vector<double>& figure, double value) {
  return has_greater_mean(figure, level(figure, value));
}
::testing::AssertionResult below(const std::vector<double>& figure, double value) {
  return has_greater_mean(level(figure, value), figure);
}
/// Whether a figure agrees with a number that is quoted to within half of `unit`.
::testing::AssertionResult quoted(const std::vector<double>& figure, double value, double unit) {
  return has_mean_near(figure,
                       std::clamp(compute_mean(figure), value - unit / 2, value + unit / 2));
}

constexpr double stick_at_25 = -0.02075026;

TEST(Blackjack, SampleAveragesKeepImprovingAndAConstantStepStops) {
  const Study study = run_manifest("blackjack/exploring_starts.json", {"grading.every=500000"});
  const BlockResult& average = study.get_result("α = 1/N");
  const BlockResult& constant = study.get_result("α = 0.005");
  EXPECT_TRUE(quoted(average.get_statistic("gap"), 0.001, 0.001));
  EXPECT_TRUE(quoted(constant.get_statistic("gap"), 0.003, 0.001));
  EXPECT_TRUE(quoted(average.get_statistic("action_rms_error"), 0.021, 0.001));
  EXPECT_TRUE(quoted(constant.get_statistic("action_rms_error"), 0.042, 0.001));

  const Study longer = run_manifest("blackjack/exploring_starts.json",
                                    {"episodes=1000000", "runs=8", "grading.every=500000"});
  EXPECT_TRUE(below(longer.results[0].get_statistic("action_rms_error"), 0.02));
  EXPECT_TRUE(quoted(longer.results[1].get_statistic("action_rms_error"), 0.042, 0.001));
}

TEST(Achieve31, MonteCarloApproachesTheExactSurface) {
  const Study study = run_manifest("achieve31/monte_carlo_evaluation.json", {"keep=16"});
  for (const BlockResult& result : study.results) {
    const std::vector<Moments>& errors = result.get_curve("rms_error").points;
    EXPECT_TRUE(has_greater_mean(errors.at(1), errors.at(2)));
    EXPECT_TRUE(has_greater_mean(errors.at(2), errors.at(3)));
  }
  const auto& first = study.get_result("V (visits=first)").get_statistic("rms_error");
  const auto& every = study.get_result("V (visits=every)").get_statistic("rms_error");
  EXPECT_TRUE(quoted(first, 0.12, 0.01));
  EXPECT_TRUE(has_greater_mean(every, first));

  const auto plain = [&](int sum) { return estimates(study, {10, sum, 0, 0, 0}); };
  EXPECT_TRUE(has_mean_near(plain(20), 0.1256240));
  EXPECT_TRUE(has_greater_mean(plain(24), plain(25)));
  EXPECT_TRUE(has_greater_mean(plain(28), plain(25)));
  EXPECT_TRUE(has_greater_mean(plain(31), plain(28)));

  // The squared errors of a common hand, and of one with all three specials low.
  const SolutionView exact = solve("achieve31", "{}", {"agents[0].params.policy=stick_at_25"});
  const auto squared_errors = [&](int flag) {
    std::vector<double> sums(16);
    for (int dealer = 1; dealer <= 10; ++dealer) {
      const TableView::State state{dealer, 24, flag, flag, flag};
      const std::vector<double> values = estimates(study, state);
      for (int run = 0; run < 16; ++run)
        sums[run] += std::pow(values[run] - exact.get_value(state), 2);
    }
    return sums;
  };
  EXPECT_TRUE(has_greater_mean(squared_errors(2), squared_errors(0)));
}

TEST(Achieve31, LongerTargetsAreLessBiasedAndNoisier) {
  const Study study = run_manifest("achieve31/n_step_evaluation.json",
                                   {"runs=100", "keep=100", R"(agents[1].params.n=1)"});
  const auto error = [&](int n) {
    return study.get_result(text("V (n=", n, ")")).get_statistic("rms_error");
  };
  EXPECT_TRUE(has_greater_mean(error(3), error(1)));
  EXPECT_TRUE(has_greater_mean(error(5), error(3)));
  EXPECT_TRUE(has_greater_mean(error(10), error(5)));
  EXPECT_TRUE(quoted(error(1), 0.218, 0.001));
  EXPECT_TRUE(quoted(error(1000), 0.261, 0.001));
  EXPECT_EQ(error(100), error(1000));

  // Estimates start at 0, so their product with the exact values grows as they leave it.
  const SolutionView exact = solve("achieve31", "{}", {"agents[0].params.policy=stick_at_25"});
  const auto progress = [&](int n) {
    std::vector<double> products;
    for (const framework::Snapshot& run : study.get_result(text("V (n=", n, ")")).snapshots) {
      const std::vector<double>& values = run.tables.values;
      products.push_back(
          std::inner_product(values.begin(), values.end(), exact->values.begin(), 0.0));
    }
    return products;
  };
  EXPECT_TRUE(has_greater_mean(progress(3), progress(1)));
  EXPECT_TRUE(has_greater_mean(progress(1000), progress(3)));
}

TEST(Achieve31, MoreRunsSmoothTheMeanSurface) {
  const Study study = run_manifest(
      "achieve31/n_step_evaluation.json",
      {R"(agents=[{"type": "td_prediction", "label": "V", "params": {"policy": "stick_at_25"}}])",
       R"(seed={"sweep": [0, 1]})", "grading=false", "figures=[]"});
  // What two seeds disagree about is noise.
  const auto noise = [&](int runs) {
    std::vector<std::vector<double>> means;
    for (const BlockResult& result : study.results) {
      if (result.run_count == runs) means.push_back(result.compute_mean_tables().values);
    }
    for (std::size_t s = 0; s < means[0].size(); ++s)
      means[0][s] = std::abs(means[0][s] - means[1][s]);
    return means[0];
  };
  EXPECT_TRUE(has_greater_mean(noise(100), noise(1000)));
}

TEST(Achieve31, AHundredEpisodesCannotRankTheLearners) {
  const Study study = run_manifest("achieve31/first_episodes.json");
  ASSERT_EQ(study.results.size(), 10U);
  for (const BlockResult& one : study.results) {
    EXPECT_TRUE(quoted(one.get_statistic("mean_return"), -0.24, 0.01));
    for (const BlockResult& other : study.results) {
      EXPECT_FALSE(has_greater_mean(compute_moments(one.get_statistic("mean_return")),
                                    compute_moments(other.get_statistic("mean_return"))));
    }
  }
}

TEST(Achieve31, ALargerStepIsWorseAndShortTargetsWin) {
  Settings ends;
  for (int agent = 0; agent < 4; ++agent) {
    ends.push_back(text("agents[", agent, R"(].params.step_size={"sweep": [0.1, 0.5]})"));
  }
  const Study study = run_manifest("achieve31/step_size.json", ends);
  ASSERT_EQ(study.results.size(), 20U);
  for (std::size_t job = 0; job < 20; job += 2) {
    const std::string& label = study.results[job].job.label;
    const std::vector<double>& value = study.results[job].get_statistic("greedy_value");
    EXPECT_TRUE(has_greater_mean(value, study.results[job + 1].get_statistic("greedy_value")))
        << label;
    if (!label.contains("n=10")) {
      EXPECT_TRUE(above(value, stick_at_25)) << label;
      EXPECT_TRUE(quoted(value, 0.047, 0.005)) << label;
    } else {
      EXPECT_TRUE(quoted(value, -0.04, 0.03)) << label;
    }
    EXPECT_FALSE(
        has_greater_mean(compute_moments(study.results[job].get_statistic("test_return")),
                         compute_moments(study.results[job + 1].get_statistic("test_return"))));
  }
}

TEST(Achieve31, SarsaLambdaBeatsStickingAt25) {
  const Study study = run_manifest("achieve31/learned_values.json");
  EXPECT_TRUE(quoted(study.results[0].get_statistic("greedy_value"), 0.049, 0.001));
  EXPECT_TRUE(above(study.results[0].get_statistic("gap"), 0));
}

TEST(TicTacToe, ACautiousPlayerNeverLosesAndAnOpportunistWinsMore) {
  const Study study = run_manifest("tic_tac_toe/self_play.json", {"evaluation.every=100000"});
  const auto value = [&](const char* player, const char* side, int randomness) {
    return study
        .get_result(text(player, " (side=", side, ", opponent_randomness=", randomness, ")"))
        .get_statistic("greedy_value");
  };
  // Nobody beats a perfect player, so an exact value of 0 leaves no chance of a loss.
  for (const char* side : {"x", "o"}) {
    for (const double run : value("Cautious", side, 0)) EXPECT_NEAR(run, 0, 1e-12);
  }
  EXPECT_TRUE(quoted(value("Cautious", "x", 1), 0.968, 0.001));
  EXPECT_TRUE(quoted(value("Opportunist", "x", 1), 0.99, 0.01));
  EXPECT_TRUE(has_greater_mean(value("Opportunist", "x", 1), value("Cautious", "x", 1)));
  EXPECT_TRUE(below(value("Opportunist", "o", 0), 0));
}

TEST(WindyGrid, AMiddlingNLearnsFastest) {
  const Study study = run_manifest("windy_grid/n_step_sarsa.json", {"episodes=170"});
  const auto steps = [&](int n) {
    return study.get_result(text("SARSA (n=", n, ")")).get_statistic("steps");
  };
  EXPECT_TRUE(has_greater_mean(steps(1), steps(2)));
  EXPECT_TRUE(has_greater_mean(steps(2), steps(4)));
  EXPECT_TRUE(has_greater_mean(steps(16), steps(8)));
  for (const auto& [n, total] :
       {std::pair{1, 17'400}, {2, 12'600}, {4, 9'800}, {8, 10'000}, {16, 13'900}}) {
    EXPECT_TRUE(quoted(steps(n), total, 100)) << n;
  }
}

TEST(IceLake, EveryRunFinishesAndOptimismFindsAShortestPath) {
  const Study study = run_manifest("ice_lake/q_learning.json");
  const auto shortest = [&](const BlockResult& result) {
    for (const double share : result.get_statistic("final_finished")) EXPECT_EQ(share, 1);
    std::vector<double> flags;
    for (const double steps : result.get_statistic("test_steps"))
      flags.push_back(steps == 18 ? 1 : 0);
    return flags;
  };
  EXPECT_TRUE(quoted(shortest(study.results[0]), 0.86, 0.01));
  EXPECT_EQ(compute_mean(shortest(study.results[1])), 1);
}

TEST(Racetrack, FirstAndEveryVisitPerformAlike) {
  const Study study =
      run_manifest("racetrack/off_policy_monte_carlo.json", {"agents[0].params.epsilon=0.1"});
  for (const BlockResult& result : study.results) {
    EXPECT_EQ(compute_mean(result.get_statistic("greedy_unending")), 0);
    EXPECT_TRUE(quoted(result.get_statistic("updates"), 11 * 100'000, 100'000));
    EXPECT_TRUE(quoted(result.get_statistic("greedy_value"), -15, 1));
  }
  const std::vector<double>& first = study.results[0].get_statistic("greedy_value");
  const std::vector<double>& every = study.results[1].get_statistic("greedy_value");
  EXPECT_FALSE(has_greater_mean(first, every));
  EXPECT_FALSE(has_greater_mean(every, first));
}

TEST(Racetrack, MoreExplorationLeavesShorterTailsAndAWorsePolicy) {
  // The gap is about one deviation of a run, so four standard errors take more than 16 runs.
  const Study study = run_manifest(
      "racetrack/off_policy_monte_carlo.json",
      {"agents[0].params.visits=every", "episodes=20000", "runs=24", "grading=false", "figures=[]",
       R"(objective={"maximise": "test_return"})", "evaluation.params.noise=0.1"});
  for (const char* figure : {"updates", "test_return"}) {
    EXPECT_TRUE(has_greater_mean(study.results[0].get_statistic(figure),
                                 study.results[1].get_statistic(figure)))
        << figure;
  }
}

}  // namespace
}  // namespace rlhost::testing
