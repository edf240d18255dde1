// On seeded random models, every planner's bound contains an independent answer.
#include <gtest/gtest.h>

#include <rlhost/random.hpp>

#include "dense_reference.hpp"
#include "framework/base/services.hpp"

namespace planner_tests {
namespace {

using rlhost::Random;

int below(Random& random, int count) { return static_cast<int>(random.below(count)); }

/// Few successors and often whole rewards, so that ties, traps, idle loops, loops that cancel,
/// periodic chains and separate classes are all common.
Rows try_get_model(Random& random, bool has_penalty) {
  const int states = 1 + below(random, 5);
  const bool ends = below(random, 3) > 0;
  const int style = below(random, 4);
  Rows rows(states);
  for (int s = 0; s < states; ++s) {
    rows[s].resize(s > 0 && ends && below(random, 10) == 0 ? 0 : 1 + below(random, 3));
    for (Pair& pair : rows[s]) {
      for (int i = below(random, 3); i >= 0; --i)
        pair.weights[below(random, states + (ends ? 1 : 0))] += 1 + below(random, 3);
      const double whole = below(random, 3) - 1;
      const std::array rewards{whole, -std::abs(whole), 10 * random.uniform() - 7,
                               pair.weights.contains(states) ? whole : 0};
      pair.reward = rewards[style];
    }
  }
  // A huge penalty is a common way to forbid an action.
  if (has_penalty) rows[0].push_back({-1e12, {{0, 1}}});
  return rows;
}

Vector random_policy(const rlhost::Model& model, Random& random) {
  Vector policy(model.pairs());
  for (std::int64_t s = 0; s < model.states; ++s) {
    const auto count = model.first_pair[s + 1] - model.first_pair[s];
    for (const double share : {0.25, 0.75}) {
      if (count > 0) policy[model.first_pair[s] + random.below(count)] += share;
    }
  }
  return policy;
}

/// `slack` is the reference's own error.
void expect_within(const Vector& found, const Vector& truth, double bound, double slack) {
  ASSERT_EQ(found.size(), truth.size());
  for (std::size_t s = 0; s < truth.size(); ++s) {
    if (std::isfinite(truth[s])) {
      EXPECT_LE(std::abs(found[s] - truth[s]), bound + slack)
          << "state " << s << " is worth " << truth[s];
    } else {
      EXPECT_TRUE(found[s] == truth[s] || (std::isnan(found[s]) && std::isnan(truth[s])))
          << "state " << s << " is worth " << truth[s] << ", not " << found[s];
    }
  }
}

struct Method {
  Method(const rlhost_criterion& criterion, const std::string& type, const std::string& params,
         bool expected = true)
      : name(type + params), planner(type, params, criterion), converges(expected) {}

  std::string name;
  Planner planner;
  bool converges;
};

std::vector<Method> methods_for(const rlhost_criterion& c, bool evaluating) {
  // Plain sweeps take 1 / (1 - γ) iterations.
  const bool slow = c.discount > 0.99 && c.discount < 1 && c.horizon == 0;
  const std::string cap = slow ? R"({"max_iterations": 50)" : R"({"max_iterations": 1e6)";
  if (evaluating) {
    return {{c, "auto", "{}"},
            {c, "policy_evaluation", R"({"method": "direct"})"},
            {c, "policy_evaluation", cap + R"(, "method": "iterative"})", !slow},
            {c, "policy_evaluation",
             R"({"method": "iterative", "in_place": true, "max_iterations": 3})", false}};
  }
  return {{c, "auto", "{}"},
          {c, "policy_iteration", "{}"},
          {c, "policy_iteration", R"({"max_iterations": 1})", false},
          {c, "value_iteration", cap + "}", !slow},
          {c, "value_iteration", cap + R"(, "in_place": true})", !slow},
          {c, "value_iteration", R"({"max_iterations": 2})", false},
          {c, "modified_policy_iteration", cap + R"(, "m": 4, "extrapolate": true})", !slow}};
}

/// Q is one step of look-ahead on the true values, and the best actions are all marked as tied.
void check_action_values(const rlhost::Model& model, const Solution& solution,
                         const Vector& truth) {
  const std::vector<long double> values(truth.begin(), truth.end());
  for (std::int64_t s = 0; s < model.states; ++s) {
    for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      const auto q = static_cast<double>(
          look_ahead<long double>(model, pair, solution.criterion.discount, values));
      const double rounding = 1e-14 * (1 + std::abs(q));
      expect_within({solution.action_values[pair]}, {q}, solution.error_bound, rounding);
      if (solution.evaluated || !std::isfinite(q)) continue;
      const double shortfall = truth[s] - q;
      EXPECT_TRUE(solution.tied[pair] != 0 ? shortfall <= 4 * solution.error_bound + rounding
                                           : shortfall > 0)
          << "pair " << pair << " is short by " << shortfall;
    }
  }
}

void check_small_model(const rlhost_criterion& criterion, const std::vector<Method>& methods,
                       std::uint64_t seed, bool evaluating) {
  Random random = Random::seeded(seed);
  const MadeModel model(try_get_model(random, !evaluating && seed % 4 == 3));
  const Vector policy = evaluating ? random_policy(model, random) : Vector{};
  const Vector truth = criterion.horizon > 0
                           ? over_horizon(model, criterion, [&](auto) { return Vector(policy); })
                       : evaluating ? worth_of(model, criterion, policy)
                                    : best_of_all_policies(model, criterion);
  // Stopping short of γ = 1 by 2^-64 costs about that times a value times its steps.
  const double slack = criterion.discount == 1 && criterion.horizon == 0 ? 1e-14 : 0;
  for (const Method& method : methods) {
    SCOPED_TRACE(rlhost::text("seed ", seed, ", ", method.name));
    const Solution solution = method.planner(model, policy);
    const Vector& found = criterion.average != 0 ? solution.gains : solution.values;
    expect_within(found, truth, solution.error_bound, slack);
    EXPECT_TRUE(solution.converged || !method.converges) << "the bound is " << solution.error_bound;
    if (solution.converged && criterion.discount != 1 - 1e-7) {
      EXPECT_LE(solution.error_bound, 1e-6);
    }
    if (solution.converged && criterion.horizon == 0 && criterion.average == 0)
      check_action_values(model, solution, truth);
    if (evaluating) continue;
    const auto chosen = [&](std::int64_t stage) {
      return table_of(model, &solution.actions[stage * model.states]);
    };
    Vector earned = criterion.horizon > 0 ? over_horizon(model, criterion, chosen)
                                          : worth_of(model, criterion, chosen(0));
    for (std::size_t s = 0; s < truth.size(); ++s) {
      if (std::isnan(truth[s])) earned[s] = truth[s];
    }
    expect_within(found, earned, solution.error_bound, slack);
  }
}

void check_small_models(const rlhost_criterion& criterion, int count) {
  for (const bool evaluating : {false, true}) {
    const std::vector<Method> methods = methods_for(criterion, evaluating);
    for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
      check_small_model(criterion, methods, seed, evaluating);
    }
  }
}

/// States in a row, whose pairs lead to `successors` states within `reach` of their own. Going
/// past the last ends the episode, if `ends`, and every step then costs.
Rows large_model(Random& random, int states, int actions, int successors, int reach, bool ends) {
  Rows rows(states, std::vector<Pair>(actions));
  for (int s = 0; s < states; ++s) {
    for (Pair& pair : rows[s]) {
      pair.reward = random.uniform() - (ends ? 1.5 : 0.5) - 0.5 * s / states;
      pair.weights[ends ? s + 1 : (s + 1) % states] = 0.5;
      for (int i = 0; i < successors; ++i) {
        const int next = s + below(random, 2 * reach + 1) - reach;
        pair.weights[reach >= states ? below(random, states) : std::clamp(next, 0, states - 1)] +=
            random.uniform();
      }
    }
  }
  return rows;
}

/// Returns the method that `auto` chose.
std::string check_large_model(const Rows& rows, const rlhost_criterion& criterion) {
  const MadeModel model(rows);
  const Planner planner("auto", "{}", criterion);
  // The gain is the limit of (1 - γ) V, and this γ leaves it within 2^-40 times the bias.
  const long double discount = criterion.average != 0 ? 1 - 0x1p-40L : criterion.discount;
  const auto check = [&](const Solution& solution, const std::vector<long double>& exact) {
    Vector truth;
    double size = 0;
    for (const long double value : exact) {
      truth.push_back(static_cast<double>(criterion.average != 0 ? value * 0x1p-40L : value));
      size = std::max(size, std::abs(truth.back()));
    }
    // The reference loses the digits of its condition number.
    const double condition = discount < 1 ? static_cast<double>(1 / (1 - discount)) : size;
    const double slack = 16 * std::numeric_limits<long double>::epsilon() * condition * size;
    EXPECT_TRUE(solution.converged);
    EXPECT_LE(solution.error_bound, std::max(1e-6, 1e-12 * size));
    expect_within(criterion.average != 0 ? solution.gains : solution.values, truth,
                  solution.error_bound, slack);
  };
  const Solution best = planner(model);
  const Vector chosen = table_of(model, best.actions.data());
  const auto earned = dense_values(dense_chain<long double>(model, chosen), discount);
  check(best, earned);
  if (criterion.average == 0) check(best, dense_policy_iteration(model, discount, best.actions));
  check(planner(model, chosen), earned);
  check(Planner("policy_evaluation", R"({"method": "direct"})", criterion)(model, chosen), earned);
  if (criterion.average != 0) {
    const Solution howard = Planner("policy_iteration", "{}", criterion)(model);
    expect_within(best.gains, howard.gains, best.error_bound, howard.error_bound);
    expect_within(best.values, howard.values, 1e-6, 0);
  }
  return best.method;
}

TEST(PlannerBounds, HoldWithDiscounting) {
  for (const double discount : {0.0, 0.3, 0.95, 0.9999, 1 - 1e-7}) {
    SCOPED_TRACE(discount);
    check_small_models(discounted(discount), 100);
  }
}

TEST(PlannerBounds, HoldOverAHorizon) {
  check_small_models({1, 7, 0}, 100);
  check_small_models({0.9, 30, 0}, 50);
}

TEST(PlannerBounds, HoldForTotalReward) { check_small_models(total, 2000); }

TEST(PlannerBounds, HoldForAverageReward) { check_small_models(average, 1000); }

TEST(PlannerBounds, HoldWhereTheChainMixesFast) {
  Random random = Random::seeded(1);
  // Rows that are read in place, and copies that are short, long, and without a gap.
  const std::array<std::array<int, 2>, 4> shapes{{{12, 40}, {300, 4}, {6, 120}, {3, 2500}}};
  for (const auto& [actions, successors] : shapes) {
    SCOPED_TRACE(successors);
    const Rows rows = large_model(random, 260, actions, successors, 260, false);
    for (const rlhost_criterion& criterion : {discounted(0.9), discounted(1 - 1e-7), average}) {
      EXPECT_EQ(check_large_model(rows, criterion), "modified policy iteration");
    }
  }
}

TEST(PlannerBounds, HoldWhereRowsAreSharedOrOnlyLookAlike) {
  constexpr int states = 200;
  Random random = Random::seeded(6);
  for (const bool alike_only : {false, true}) {
    Rows rows(states, std::vector<Pair>(4));
    for (std::vector<Pair>& pairs : rows) {
      for (Pair& pair : pairs) {
        pair.reward = random.uniform();
        const int kind = below(random, 20);
        for (int next = 0; next < states; ++next)
          pair.weights[next] = 1 + (next * kind + kind * kind) % 23;
        if (!alike_only) continue;
        // The same sum, and the same ends and middle.
        const int lucky = 1 + below(random, 90);
        for (int next = 0; next < states; ++next) pair.weights[next] = next == lucky ? 2000 : 1;
      }
    }
    check_large_model(rows, discounted(0.99));
  }
}

TEST(PlannerBounds, HoldWhereItMixesSlowly) {
  Random random = Random::seeded(2);
  const Rows rows = large_model(random, 700, 3, 4, 6, false);
  EXPECT_EQ(check_large_model(rows, discounted(0.999)), "multigrid policy iteration");
  check_large_model(rows, average);
}

TEST(PlannerBounds, HoldOnALongWayToAGoal) {
  Random random = Random::seeded(3);
  const Rows rows = large_model(random, 600, 4, 2, 3, true);
  EXPECT_EQ(check_large_model(rows, discounted(0.999)), "sweeps outwards from the goal");
  check_large_model(rows, discounted(1 - 1e-7));
  EXPECT_EQ(check_large_model(rows, total), "sweeps outwards from the goal");
  Rows with_prize = rows;
  for (Pair& pair : with_prize.back()) pair = {100, {{600, 1}}};
  EXPECT_EQ(check_large_model(with_prize, total), "policy iteration over proper policies");
}

TEST(PlannerBounds, HoldWithoutCycles) {
  Random random = Random::seeded(4);
  Rows rows(300, std::vector<Pair>(3));
  for (int s = 0; s < 300; ++s) {
    for (Pair& pair : rows[s]) {
      pair.reward = 2 * random.uniform() - 1;
      for (int i = 0; i < 3; ++i)
        pair.weights[std::min(300, s + 1 + below(random, 9))] += random.uniform();
    }
  }
  EXPECT_EQ(check_large_model(rows, total), "one backward pass");
  EXPECT_EQ(check_large_model(rows, discounted(0.9)), "one backward pass");
}

TEST(PlannerBounds, DoNotDependOnTheThreads) {
  Random random = Random::seeded(5);
  for (const int reach : {5, 20'000}) {
    const MadeModel model(large_model(random, 20'000, 3, 5, reach, false));
    const Planner planner("auto", "{}", discounted(0.99));
    rlhost::framework::set_thread_count(1);
    const Solution alone = planner(model);
    rlhost::framework::set_thread_count(3);
    const Solution together = planner(model);
    EXPECT_TRUE(alone.values == together.values && alone.action_values == together.action_values);
    EXPECT_TRUE(alone.actions == together.actions && alone.error_bound == together.error_bound);
  }
  rlhost::framework::set_thread_count(0);
}

}  // namespace
}  // namespace planner_tests
