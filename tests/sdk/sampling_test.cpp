// Tests the SDK's arithmetic, samplers and action selection against the standard library and known
// distributions.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <rlhost/greedy.hpp>
#include <rlhost/random.hpp>
#include <rlhost/schedule.hpp>

#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

std::vector<double> draw_samples(int count, const std::function<double(Random&)>& draw) {
  Random random = Random::seeded(0);
  std::vector<double> values(count);
  for (double& value : values) value = draw(random);
  return values;
}

double compute_ulp_error(double value, long double exact) {
  return static_cast<double>(std::abs(value - exact) / std::ldexp(1.0L, std::ilogb(exact) - 52));
}

/// The Kolmogorov-Smirnov test. Under the null hypothesis the statistic exceeds 2.3 with
/// probability 5e-5.
void expect_distribution(std::vector<double> values, const std::function<double(double)>& cdf) {
  std::ranges::sort(values);
  const auto n = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(cdf(values[i]) - (static_cast<double>(i) + 0.5) / n));
  }
  EXPECT_LT(distance * std::sqrt(n), 2.3);
}

TEST(Math, ExpAndLogAreWithinTwoUlp) {
  double max_exp_error = 0;
  double max_log_error = 0;
  Random random = Random::seeded(0);
  for (int i = 0; i < 100'000; ++i) {
    const double x = random.uniform(-1, 1) * (i % 2 == 0 ? 700 : 1);
    max_exp_error = std::max(
        max_exp_error, compute_ulp_error(rlhost::exp(x), std::exp(static_cast<long double>(x))));
    const double y = std::exp(x);
    max_log_error = std::max(
        max_log_error, compute_ulp_error(rlhost::log(y), std::log(static_cast<long double>(y))));
  }
  EXPECT_LE(max_exp_error, 2);
  EXPECT_LE(max_log_error, 2);
  EXPECT_EQ(rlhost::exp(-infinity), 0);
  EXPECT_EQ(rlhost::exp(0.0), 1);
  EXPECT_EQ(rlhost::log(1.0), 0);
}

TEST(Random, FollowsTheDefinitionOfXoroshiro) {
  Random random{1, 2};
  EXPECT_EQ(random.bits(), (3U << 17) + 1);
  EXPECT_EQ(random.a, (std::uint64_t{1} << 49) ^ 3U ^ (3U << 21));
  EXPECT_EQ(random.b, 3U << 28);
}

TEST(Random, AdjacentSeedsRunsAndRolesHaveDisjointStreams) {
  using framework::StreamRole;
  std::set<std::uint64_t> distinct_values;
  for (int seed = 0; seed < 20; ++seed) {
    for (int run = 0; run < 20; ++run) {
      for (const StreamRole role : {StreamRole::environment, StreamRole::agent}) {
        Random random = Random::seeded(framework::derive_stream_seed(seed, run, role));
        for (int i = 0; i < 20; ++i) distinct_values.insert(random.bits());
      }
    }
  }
  EXPECT_EQ(distinct_values.size(), 20 * 20 * 2 * 20);
}

TEST(Random, NormalSamplesMatchTheCdfAndTailProbabilities) {
  const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  expect_distribution(draw_samples(100'000, [](Random& r) { return r.normal(); }), cdf);
  // The last threshold is past the ziggurat's base.
  const std::vector<double> magnitudes =
      draw_samples(3'000'000, [](Random& r) { return std::abs(r.normal()); });
  for (const double threshold : {2.0, 3.0, 3.5, 4.1}) {
    const double expected = 2 * cdf(-threshold) * static_cast<double>(magnitudes.size());
    const auto tail_count =
        std::ranges::count_if(magnitudes, [&](double x) { return x > threshold; });
    EXPECT_NEAR(tail_count, expected, 4 * std::sqrt(expected)) << threshold;
  }
}

TEST(Random, ContinuousSamplersMatchTheirDistributions) {
  expect_distribution(draw_samples(30'000, [](Random& r) { return r.uniform(); }),
                      [](double x) { return x; });
  expect_distribution(draw_samples(30'000, [](Random& r) { return r.exponential(); }),
                      [](double x) { return 1 - std::exp(-x); });
  expect_distribution(draw_samples(30'000, [](Random& r) { return r.gamma(2); }),
                      [](double x) { return 1 - (1 + x) * std::exp(-x); });
  expect_distribution(draw_samples(30'000, [](Random& r) { return r.gamma(0.5); }),
                      [](double x) { return std::erf(std::sqrt(x)); });
  expect_distribution(draw_samples(30'000, [](Random& r) { return r.beta(3, 1); }),
                      [](double x) { return x * x * x; });
}

TEST(Random, DiscreteSamplersMatchTheirProbabilities) {
  EXPECT_TRUE(has_mean_near(draw_samples(30'000, [](Random& r) { return r.poisson(3) == 2; }),
                            4.5 * std::exp(-3)));
  EXPECT_TRUE(has_mean_near(draw_samples(500, [](Random& r) { return r.poisson(1200); }), 1200));
  EXPECT_TRUE(
      has_mean_near(draw_samples(30'000, [](Random& r) { return r.binomial(4, 0.5) == 1; }), 0.25));
  EXPECT_TRUE(
      has_mean_near(draw_samples(30'000, [](Random& r) { return r.below(7) == 6; }), 1.0 / 7));
  const std::array probabilities{0.0, 0.25, 0.0, 0.75, 0.0};
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(has_mean_near(
        draw_samples(10'000, [&](Random& r) { return r.categorical(probabilities) == i; }),
        probabilities[i]));
  }
}

TEST(Greedy, BreaksTiesUniformlyAndExploresOnlyLegalActions) {
  const std::array q{1.0, 0.0, 1.0, 5.0};
  const std::uint64_t first_three = 0b0111;
  const auto sample_indicators = [&](const Row& row, Legal legal, double epsilon, int action) {
    return draw_samples(
        20'000, [&](Random& r) { return epsilon_greedy(row, legal, epsilon, r.bits()) == action; });
  };
  const Row three_actions{q.data(), 3};
  const Row four_actions{q.data(), 4};
  const Legal masked{4, &first_three};
  for (int action = 0; action < 4; ++action) {
    EXPECT_TRUE(has_mean_near(sample_indicators(three_actions, {3}, 0, action),
                              (std::array{0.5, 0.0, 0.5, 0.0})[action]));
    EXPECT_TRUE(has_mean_near(sample_indicators(four_actions, {4}, 0.4, action),
                              (std::array{0.1, 0.1, 0.1, 0.7})[action]));
    EXPECT_TRUE(has_mean_near(sample_indicators(four_actions, masked, 0.3, action),
                              (std::array{0.45, 0.1, 0.45, 0.0})[action]));
  }
  EXPECT_EQ(row_max(four_actions, masked), 1);
  EXPECT_DOUBLE_EQ(epsilon_greedy_value(four_actions, masked, 0.3), 0.7 + 0.3 * 2 / 3);
}

TEST(Schedule, GivesTheNthRate) {
  using Decay = Schedule::Decay;
  EXPECT_EQ(Schedule::sample_average()(4.0), 0.25);
  EXPECT_EQ((Schedule{.initial = 0.5, .decay = Decay::inverse_sqrt})(4.0), 0.25);
  const Schedule halving{
      .initial = 1, .decay = Decay::geometric, .log_factor = std::log(0.5), .minimum = 0.1};
  EXPECT_DOUBLE_EQ(halving(3.0), 0.25);
  EXPECT_EQ(halving(5.0), 0.1);
}

}  // namespace
}  // namespace rlhost::testing
