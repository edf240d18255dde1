// The reference of the structured families, against closed forms. No planner is involved.
#include <algorithm>
#include <cmath>
#include <functional>

#include <gtest/gtest.h>

#include "structured/cases.hpp"
#include "structured/families.hpp"
#include "structured/reference.hpp"
#include "structured/wide_float.hpp"

namespace planner_tests::structured {
namespace {

constexpr rlhost_criterion total{1, 0, 0}, average{1, 0, 1};

using Actions = std::vector<std::int32_t>;

ReferenceValues optimise_from(const CompiledModel& model, const rlhost_criterion& criterion,
                              int initial_action) {
  return compute_optimum(model, criterion, Actions(model.states, initial_action));
}

ReferenceValues evaluate_action(const CompiledModel& model, const rlhost_criterion& criterion,
                                int action) {
  return evaluate_policy(model, criterion, tabulate_actions(model, Actions(model.states, action)));
}

/// The tolerance is the rounding of the closed form in long double, far below that of a double.
void expect_values(const CompiledModel& model, const ReferenceValues& actual,
                   const std::function<long double(int)>& get_expected) {
  EXPECT_TRUE(actual.is_resolved);
  long double max_magnitude = 0;
  for (int state = 0; state < model.states; ++state) {
    const int index = model.get_state_order()[state];
    const long double expected = get_expected(state);
    ASSERT_LE(std::abs(actual.values[index] - expected), 2e-18L * std::abs(expected))
        << "state " << state << " has " << actual.values[index] << ", expected " << expected;
    max_magnitude = std::max(max_magnitude, std::abs(expected));
  }
  EXPECT_LE(std::ranges::max(actual.allowances), 1e-17L * max_magnitude);
}

TEST(WideFloat, KeepsMoreThan120Bits) {
  const WideFloat one = 1;
  EXPECT_EQ((one + 0x1p-120 - one).to_long_double(), 0x1p-120L);
  EXPECT_EQ(((one + 0x1p-60) * (one - 0x1p-60) - one).to_long_double(), -0x1p-120L);
  rlhost::Random random = rlhost::Random::seeded(1);
  for (int i = 0; i < 10'000; ++i) {
    const WideFloat x = WideFloat(random.normal()) / random.normal();
    const WideFloat y = WideFloat(random.normal()) / random.normal();
    ASSERT_TRUE(abs(x / y * y - x) < 0x1p-122 * abs(x));
    ASSERT_EQ(x < y, x.to_long_double() < y.to_long_double());
  }
}

TEST(WideFloat, DoesNotOverflowOrUnderflow) {
  WideFloat power = 0x1p1000;
  for (int i = 0; i < 10; ++i) power = power * power;
  EXPECT_EQ((3 / power * power).to_long_double(), 3);
  EXPECT_EQ(power.to_long_double(), infinity);
}

TEST(Reference, SolvesAFairRuinFromWaitingEverywhere) {
  const CompiledModel model(make_rules(GamblersRuin{.state_count = 101}), {.shuffle_seed = 1});
  expect_values(model, optimise_from(model, total, 0),
                [](int state) { return state == 100 ? 0 : state / 100.0L; });
}

TEST(Reference, FindsTheMultichainGainsOfABiasedRuin) {
  const CompiledModel model(
      make_rules(GamblersRuin{.state_count = 41, .win_probability = 0.25, .is_absorbing = true}));
  expect_values(model, optimise_from(model, average, 0),
                [](int state) { return (std::pow(3.0L, state) - 1) / (std::pow(3.0L, 40) - 1); });
}

TEST(Reference, EvaluatesEpisodesOfExponentialLength) {
  // Against the drift, state k is first left to the right after 2 * 3^(k + 1) - 2 steps on average.
  constexpr int length = 2000;
  const CompiledModel model(make_rules(
      Corridor{.state_count = length, .success_rate = 0.75, .prize = 0, .step_cost = 1}));
  expect_values(model, evaluate_action(model, total, 0), [](int state) {
    return -(std::pow(3.0L, length + 1) - std::pow(3.0L, state + 1) - 2 * (length - state));
  });
}

TEST(Reference, ReachesThePrizeUnderEitherActionOfAWalledCorridor) {
  const CompiledModel model(make_rules(Corridor{.state_count = 20'000, .success_rate = 0.875}));
  for (const int action : {0, 1}) {
    expect_values(model, optimise_from(model, total, action), [](int) { return 1000; });
  }
}

TEST(Reference, FindsTheGainOfALongRiver) {
  // Stationary probabilities grow by a factor of 8 per state, so the last state has 7/8.
  const CompiledModel model(make_rules(RiverSwim{
      .state_count = 6000, .upstream_probability = 0.5, .downstream_probability = 0.0625}));
  expect_values(model, optimise_from(model, average, 0), [](int) { return 0.875; });
}

TEST(Reference, FindsAMeanTimeToFailureFromAnImproperPolicy) {
  const CompiledModel model(
      make_rules(RareFailures{.spare_count = 0, .failure_probability = 0x1p-40}));
  EXPECT_EQ(evaluate_action(model, total, 2).values[0], -infinity);
  expect_values(model, optimise_from(model, total, 2), [](int) { return 0x1p40; });
}

TEST(Reference, DiscountsWithAndWithoutAHorizon) {
  const CompiledModel model(make_rules(Corridor{.state_count = 12, .success_rate = 1}));
  for (const double discount : {0.5, 1 - 1e-7}) {
    for (const int horizon : {0, 5}) {
      expect_values(model, optimise_from(model, {discount, horizon, 0}, 0), [=](int state) {
        if (horizon > 0 && 12 - state > horizon) return 0.0L;
        return 1000 * std::pow(static_cast<long double>(discount), 11 - state);
      });
    }
  }
}

TEST(Reference, RescalesRowsToSumToOne) {
  // The stored probabilities sum to 1 + 2^-54, which would add 6e-10 at this discount.
  const auto get_outcomes = [](int, int) { return Outcomes{{0, 0.75, 1}, {1, 0.25 + 0x1p-54, 1}}; };
  const CompiledModel model({2, 1, get_outcomes});
  expect_values(model, evaluate_action(model, {1 - 0x1p-23, 0, 0}, 0), [](int) { return 0x1p23; });
}

TEST(Reference, ClassifiesLoopsUnderTotalReward) {
  // States 0 to 2 loop with rewards 1, -1 and 0; 3 and 4 alternate +1 and -1; 5 reaches 0 or 1.
  const auto get_outcomes = [](int state, int) {
    return std::vector<Outcomes>{{{0, 1, 1}}, {{1, 1, -1}}, {{2, 1, 0}},
                                 {{4, 1, 1}}, {{3, 1, -1}}, {{0, 0.5, 0}, {1, 0.5, 0}}}[state];
  };
  const auto values = evaluate_action(CompiledModel({6, 1, get_outcomes}), total, 0).values;
  EXPECT_EQ(values[0], infinity);
  EXPECT_EQ(values[1], -infinity);
  EXPECT_EQ(values[2], 0);
  for (const int state : {3, 4, 5}) EXPECT_TRUE(std::isnan(values[state])) << "state " << state;
}

TEST(Reference, PrefersAZeroRewardLoopToACostlyExit) {
  const auto get_outcomes = [](int, int action) {
    return action == 0 ? Outcomes{{episode_end, 1, -1}} : Outcomes{{0, 1, 0}};
  };
  const CompiledModel model({1, 2, get_outcomes});
  expect_values(model, optimise_from(model, total, 0), [](int) { return 0; });
}

TEST(Reference, FindsAPositiveLoopFromAProperPolicy) {
  const CompiledModel model(make_rules(PrizeGrid{.column_count = 6}));
  EXPECT_EQ(optimise_from(model, total, 1).values,
            (std::vector<long double>{infinity, infinity, infinity, infinity, infinity, 0}));
}

// A false bound is detected only if policy iteration does not stall near its initial policy.
TEST(Reference, OptimumDoesNotDependOnTheInitialPolicy) {
  for (std::int64_t index = 0; index < 840; ++index) {
    const Case test_case = make_case(index);
    if (test_case.rules.state_count > 200) continue;
    SCOPED_TRACE(format_case(test_case));
    const CompiledModel model(test_case.rules, test_case.encoding);
    const ReferenceValues first = optimise_from(model, test_case.criterion, 0);
    const ReferenceValues last =
        optimise_from(model, test_case.criterion, test_case.rules.action_count - 1);
    long double scale = 1;
    for (const long double value : first.values) {
      if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
    }
    for (std::size_t i = 0; i < first.values.size(); ++i) {
      if (first.values[i] == last.values[i] ||
          std::abs(first.values[i] - last.values[i]) <= 1e-18L * scale) {
        continue;
      }
      ADD_FAILURE() << "value " << i << " differs by " << first.values[i] - last.values[i]
                    << "; resolved: " << first.is_resolved << " and " << last.is_resolved;
      break;
    }
  }
}

}  // namespace
}  // namespace planner_tests::structured
