// The findings of the manifests on the standard problems.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "reference_comparison.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

using framework::compute_moments;
using Numbers = std::vector<double>;

framework::Moments point_at(const BlockResult& result, const char* curve_name, std::int64_t x) {
  const framework::Curve& curve = result.get_curve(curve_name);
  return curve.points.at(std::find(curve.x.begin(), curve.x.end(), x) - curve.x.begin());
}

/// Of the results whose labels start so, the one with the least error.
std::size_t best_of(const Study& study, const std::string& prefix) {
  std::size_t best = study.results.size();
  double least = infinity;
  for (std::size_t i = 0; i < study.results.size(); ++i) {
    const double error = compute_mean(study.results[i].get_statistic("rms_error"));
    if (!study.results[i].job.label.starts_with(prefix) || error >= least) continue;
    best = i;
    least = error;
  }
  return best;
}

const Numbers& least_error(const Study& study, const std::string& prefix) {
  return study.results.at(best_of(study, prefix)).get_statistic("rms_error");
}

TEST(FrozenLakeFindings, SafetyTakesTime) {
  const Study study = run_manifest("frozen_lake/best_crossing.json");
  // By backward induction on Gymnasium's table.
  const Numbers chances{0.0414063, 0.1991327, 0.5459087, 0.7441903, 0.8167335, 0.8235251};
  for (std::size_t i = 0; i < chances.size(); ++i) {
    EXPECT_NEAR(study.results.at(i).job.solution->get_start_value(), chances[i], 1e-7);
    EXPECT_TRUE(has_mean_near(study.results[i].get_statistic("mean_return"), chances[i]));
  }
}

TEST(FrozenLakeFindings, ALargeStepSizeFollowsTheSlips) {
  const Study study = run_manifest("frozen_lake/q_learning.json");
  for (const int small : {0, 1}) {
    EXPECT_TRUE(has_greater_mean(study.results[small].get_statistic("greedy_value"),
                                 study.results[2].get_statistic("greedy_value")));
    // A constant step size never converges to the optimum, so the expected values are those of an
    // independent Q-learning. The horizon truncates less than 0.99^1000 < 5e-5.
    const framework::PreparedJob& job = study.results[small].job;
    SCOPED_TRACE(job.label);
    expect_reference_figures(
        study.results[small],
        reference::run_q_learning(*get_model(job), {.seed = job.seed,
                                                    .runs = 96,
                                                    .episodes = 5000,
                                                    .step_limit = 100,
                                                    .horizon = 1000,
                                                    .discount = 0.99,
                                                    .epsilon = 0.1,
                                                    .step_size = small == 0 ? 0.05 : 0.2}));
  }
}

TEST(TaxiFindings, TheMaskSpeedsLearning) {
  const Study study = run_manifest("taxi/learning.json");
  const BlockResult& plain = study.results[0];
  const BlockResult& masked = study.results[1];
  EXPECT_TRUE(
      has_greater_mean(masked.get_statistic("mean_return"), plain.get_statistic("mean_return")));
  EXPECT_TRUE(has_greater_mean(point_at(masked, "test_return", 1000),
                               point_at(plain, "test_return", 1000)));
  // After 3,000 episodes the greedy policy is still short of the optimal 7.93, so the expected
  // returns are those of an independent Q-learning.
  for (const framework::PreparedJob& job : std::views::transform(study.results, &JobResult::job)) {
    SCOPED_TRACE(job.label);
    expect_reference_figures(study.get_result(job.label),
                             reference::run_q_learning(*get_model(job), {.seed = job.seed,
                                                                         .runs = 64,
                                                                         .episodes = 3000,
                                                                         .step_limit = 200,
                                                                         .test_episodes = 100,
                                                                         .epsilon = 0.1,
                                                                         .step_size = 0.5}));
  }
}

TEST(RandomWalkFindings, TdBeatsMonteCarlo) {
  const Study study = run_manifest("random_walk/td_and_monte_carlo.json");
  for (std::size_t td = 0; td < 3; ++td) {
    for (std::size_t mc = 3; mc < 7; ++mc) {
      EXPECT_TRUE(has_greater_mean(point_at(study.results[mc], "rms_error", 20),
                                   point_at(study.results[td], "rms_error", 20)));
    }
  }
  EXPECT_TRUE(has_greater_mean(least_error(study, "MC"), least_error(study, "TD")));
  const BlockResult& hasty = study.get_result("TD (step_size=0.15)");
  EXPECT_TRUE(
      has_greater_mean(point_at(hasty, "rms_error", 100), point_at(hasty, "rms_error", 20)));
}

TEST(RandomWalkFindings, AFewStepsAreBest) {
  const Study study = run_manifest("random_walk/n_step.json");
  for (const char* extreme : {"TD (n=1,", "TD (n=64,"}) {
    for (const char* few : {"TD (n=2,", "TD (n=4,"})
      EXPECT_TRUE(has_greater_mean(least_error(study, extreme), least_error(study, few)))
          << extreme << few;
  }
  double last = infinity;
  for (const int n : {1, 4, 16, 64}) {
    const double best =
        std::stod(*study.results.at(best_of(study, text("TD (n=", n, ","))).job.sweep.back().json);
    EXPECT_LT(best, last);
    last = best;
  }
}

TEST(RandomWalkFindings, TrueOnlineTracesAreStableWhereAccumulatingOnesAreNot) {
  const Study study = run_manifest("random_walk/lambda.json");
  for (const std::string agent : {"offline", "TD(λ)", "true online"}) {
    for (const char* extreme : {" (lambda=0,", " (lambda=0.95,"}) {
      EXPECT_TRUE(has_greater_mean(least_error(study, agent + extreme),
                                   least_error(study, agent + " (lambda=0.4,")))
          << agent << extreme;
    }
  }
  const auto hasty = [&](const std::string& agent) -> const Numbers& {
    return study.get_result(agent + " (lambda=0.95, step_size=0.6)").get_statistic("rms_error");
  };
  EXPECT_GT(compute_mean(hasty("TD(λ)")), 1000);
  EXPECT_TRUE(has_greater_mean(hasty("offline"), hasty("true online")));
}

TEST(RandomWalkFindings, EachMethodFindsItsOwnStaircase) {
  const Study study = run_manifest("random_walk/state_aggregation.json", {"keep=8"});
  // By NumPy: the least-squares fit under the policy's visits, and the TD fixed point.
  const std::array<Numbers, 2> stairs{
      {{-0.8301, -0.6516, -0.4661, -0.2791, -0.0867, 0.0928, 0.2791, 0.4661, 0.6516, 0.8301},
       {-0.6932, -0.4805, -0.3033, -0.1458, -0.0009, 0.1224, 0.2497, 0.3881, 0.5437, 0.7305}}};
  for (std::size_t job = 0; job < 2; ++job) {
    for (std::int64_t group = 0; group < 10; ++group)
      EXPECT_TRUE(has_mean_near(estimates(study, 100 * group, job), stairs[job][group]))
          << job << group;
  }
  EXPECT_TRUE(has_mean_near(study.get_result("TD").get_statistic("rms_error"), 0.1167));
  for (const double error : study.get_result("Monte Carlo").get_statistic("rms_error"))
    EXPECT_GT(error, 0.0543);
  EXPECT_TRUE(has_greater_mean(study.get_result("TD").get_statistic("rms_error"),
                               study.get_result("Monte Carlo").get_statistic("rms_error")));
}

TEST(MountainCarFindings, TracesLeaveTheValleySooner) {
  const Study study = run_manifest("mountain_car/true_online_sarsa.json");
  for (const char* figure : {"mean_steps", "final_steps"})
    EXPECT_TRUE(has_greater_mean(study.results[1].get_statistic(figure),
                                 study.results[0].get_statistic(figure)));
  EXPECT_TRUE(has_greater_mean(compute_moments(study.results[0].get_statistic("test_return")),
                               exactly(-110)));
}

TEST(MountainCarFindings, TheCostToGoPeaksAtRestOnTheValleysFloor) {
  const Study study = run_manifest("mountain_car/cost_to_go.json");
  // The tables are read at 41 positions from −1.2 to 0.6, by 41 velocities from −0.07 to 0.07.
  const Numbers& values = study.results[0].get_final_snapshot().tables.values;
  ASSERT_EQ(values.size(), 41 * 41);
  const auto peak = std::div(
      static_cast<int>(std::min_element(values.begin(), values.end()) - values.begin()), 41);
  // Within a tile of the floor, where sin 3x is −1.
  EXPECT_NEAR(-1.2 + peak.quot * 1.8 / 40, -std::numbers::pi / 6, 1.8 / 8);
  EXPECT_NEAR(-0.07 + peak.rem * 0.14 / 40, 0, 0.14 / 8);
}

TEST(CartPoleFindings, TilesBalanceThePoleWithBoundsOrWithout) {
  const Study study = run_manifest("cart_pole/balancing.json");
  // The manifest's bounds, and those of Gymnasium's observation space.
  constexpr double angle = 24 * std::numbers::pi / 180;
  const std::array<reference::CartPoleBounds, 2> bounds{
      {{{{-2.4, 2.4}, {-2, 2}, {-0.21, 0.21}, {-2, 2}}},
       {{{-4.8, 4.8}, {-infinity, infinity}, {-angle, angle}, {-infinity, infinity}}}}};
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const framework::PreparedJob& job = study.results.at(i).job;
    SCOPED_TRACE(job.label);
    const auto compute_mean_return = [&](std::size_t first, std::size_t end) {
      framework::Moments pooled;
      for (std::size_t episode = first; episode < end; ++episode)
        pooled.merge(study.results[i].get_curve("return").points.at(episode));
      return pooled.mean;
    };
    // The first 100 episodes must match an independent true online SARSA(λ), and the other 400 must
    // average above the return at which Gymnasium calls CartPole-v1 solved.
    constexpr double solved_return = 475;
    const Numbers expected = reference::run_cart_pole_sarsa(bounds[i], {.seed = job.seed,
                                                                        .runs = 32,
                                                                        .episodes = 100,
                                                                        .step_limit = 500,
                                                                        .discount = 0.99,
                                                                        .epsilon = 0.01,
                                                                        .lambda = 0.9,
                                                                        .initial_value = 100,
                                                                        .step_size = 0.2})
                                 .at("mean_return");
    EXPECT_TRUE(matches_reference(compute_mean_return(0, 100), static_cast<double>(job.run_count),
                                  expected));
    EXPECT_GT(compute_mean_return(100, 500), solved_return);
    // Those give a lower bound for all 500. Unlike them, `has_greater_mean` also fails if runs vary
    // widely.
    const double early_bound =
        compute_mean(expected) - 4 * compute_standard_error(compute_moments(expected));
    EXPECT_TRUE(has_greater_mean(compute_moments(study.results[i].get_statistic("mean_return")),
                                 exactly((100 * early_bound + 400 * solved_return) / 500)));
  }
}

}  // namespace
}  // namespace rlhost::testing
