// Reaches every method of `auto` and every hand-over between methods, and checks each answer
// against the reference. Work is counted, so its growth and its limits are tested here too.
#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "structured/checker.hpp"
#include "structured/families.hpp"

namespace planner_tests::structured {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr rlhost_criterion total{1, 0, 0}, average{1, 0, 1};
constexpr rlhost_criterion make_discounted(double discount) { return {discount, 0, 0}; }

const PlannerLibrary& get_library() {
  static const PlannerLibrary library(RLHOST_PLANNERS_LIBRARY);
  return library;
}

/// Requires a true bound on the optimum and on the reported policy.
PlannerResult solve_and_check(const Rules& rules, const rlhost_criterion& criterion,
                              const SolveOptions& options = {}) {
  const CompiledModel model(rules);
  const PlannerResult result = get_library().solve(model, criterion, options);
  EXPECT_EQ(check_policy(model, criterion, result), std::nullopt);
  EXPECT_EQ(check_bound(result, compute_optimum(model, criterion, result.actions)), std::nullopt);
  return result;
}

/// Evaluates the policy that always takes `action`.
PlannerResult evaluate_and_check(const Rules& rules, const rlhost_criterion& criterion,
                                 int action) {
  const CompiledModel model(rules);
  const PolicyTable policy =
      tabulate_actions(model, std::vector<std::int32_t>(model.states, action));
  const PlannerResult result = get_library().solve(model, criterion, {.policy = policy});
  EXPECT_EQ(check_bound(result, evaluate_policy(model, criterion, policy)), std::nullopt);
  return result;
}

void expect_route(const PlannerResult& result, const std::string& method,
                  const std::vector<std::string>& handovers) {
  EXPECT_TRUE(result.converged) << result.error_bound;
  EXPECT_EQ(result.method, method);
  for (const std::string& handover : handovers)
    EXPECT_THAT(result.log, Contains(HasSubstr(handover)));
  if (handovers.empty()) {
    EXPECT_THAT(result.log, testing::IsEmpty());
  }
}

/// A walk that drifts towards the nearer end of a line, each of which reflects. Only the last state
/// pays. Crossing the middle takes about (success_rate / (1 - success_rate))^(state_count / 2)
/// steps.
Rules make_double_well(int state_count, double success_rate) {
  return {state_count, 1, [=](int state, int) {
            const double up = state < state_count / 2 ? 1 - success_rate : success_rate;
            const double reward = state == state_count - 1 ? 1 : 0;
            return Outcomes{{std::min(state + 1, state_count - 1), up, reward},
                            {std::max(state - 1, 0), 1 - up, reward}};
          }};
}

/// A corridor that drifts away from its last state, which pays 1 on every step. Action 1 leaves for
/// a state that pays 0.5 instead. Persisting is best, and takes about 9^length steps.
Rules make_distant_prize(int length) {
  return {length + 2, 2, [=](int state, int action) {
            if (state >= length) return Outcomes{{state, 1, state == length ? 1 : 0.5}};
            if (action == 1) return Outcomes{{length + 1, 1, 0}};
            return Outcomes{{state + 1, 0.1, 0}, {std::max(state - 1, 0), 0.9, 0}};
          }};
}

/// 120,000 outcomes, which is enough for the series under every criterion.
const RandomEnding fast_mixing{.state_count = 200, .action_count = 20, .successor_count = 36};
const TandemQueues two_queues{.level_count = 30, .load = 0.9};

TEST(PlannerMethods, AcyclicModelTakesOnePass) {
  const RandomEnding acyclic{.topology = RandomEnding::Topology::acyclic};
  expect_route(solve_and_check(make_rules(acyclic), total), "one backward pass", {});
}

TEST(PlannerMethods, FastMixingModelNeedsOnlyTheSeries) {
  const Rules episodic = make_rules(fast_mixing);
  for (const auto& [rules, criterion] : {std::pair{episodic, total},
                                         {episodic, make_discounted(0.9999)},
                                         {add_restart(episodic), make_discounted(0.9999)},
                                         {add_restart(episodic), average}}) {
    expect_route(solve_and_check(rules, criterion), "modified policy iteration", {});
    expect_route(evaluate_and_check(rules, criterion, 0), "summed series", {});
  }
}

TEST(PlannerMethods, SmallModelIsSolvedByPolicyIteration) {
  expect_route(solve_and_check(make_rules(Corridor{.state_count = 128}), make_discounted(0.9)),
               "policy iteration", {});
  expect_route(solve_and_check(make_rules(RiverSwim{}), average),
               "vanishing discount policy iteration", {});
  expect_route(solve_and_check(make_rules(GamblersRuin{}), total),
               "policy iteration over proper policies", {});
}

TEST(PlannerHandovers, SlowPropagationLeadsToTheOutwardSweep) {
  const Corridor corridor{.state_count = 300, .success_rate = 1, .prize = 0, .step_cost = 1};
  expect_route(solve_and_check(make_rules(corridor), make_discounted(0.7)),
               "sweeps outwards from the goal", {"improvements spread slowly"});
  expect_route(solve_and_check(make_rules(corridor), total), "sweeps outwards from the goal", {});
}

TEST(PlannerHandovers, SlowSeriesLeadsToMultigrid) {
  expect_route(solve_and_check(make_rules(two_queues), make_discounted(0.999)),
               "multigrid policy iteration", {"the series converges slowly"});
}

TEST(PlannerHandovers, SeriesContinuesWithoutMemoryForMultigrid) {
  // The model takes about 290 kB, and a chain with its hierarchy 450 kB more.
  expect_route(
      solve_and_check(make_rules(two_queues), make_discounted(0.999), {.memory_limit = 500'000}),
      "modified policy iteration", {"multigrid exceeds the memory limit"});
}

TEST(PlannerHandovers, SlowSeriesLeadsToTheGeneralMethods) {
  const Rules ring = make_rules(Ring{.state_count = 30'000, .max_jump = 2});
  expect_route(evaluate_and_check(ring, make_discounted(0.9999), 0), "linear solve",
               {"the series converges slowly"});
  expect_route(solve_and_check(ring, average), "vanishing discount policy iteration",
               {"the series converges slowly"});
}

TEST(PlannerHandovers, NarrowModelLeadsToPrecisePolicyIteration) {
  expect_route(solve_and_check(make_rules(RiverSwim{.state_count = 1000}), make_discounted(0.999)),
               "policy iteration", {"the model is narrow"});
}

TEST(PlannerHandovers, IterationLimitLeadsToPrecisePolicyIteration) {
  expect_route(solve_and_check(make_rules(FrozenLake{.side_length = 40, .seed = 1}),
                               make_discounted(0.9999)),
               "policy iteration",
               {"the values are not certified", "too wide for elimination sweeps"});
}

TEST(PlannerHandovers, WideResidualBoundLeadsToAnEnclosure) {
  const PlannerResult result =
      solve_and_check(make_rules(Corridor{.prize = 1e5}), make_discounted(1 - 1e-7));
  expect_route(result, "policy iteration", {"the residual bound is too wide"});
  EXPECT_LE(result.error_bound, 1e-6);
}

TEST(PlannerHandovers, TotalRewardThatMayEndOnEveryStepIsAContraction) {
  const RandomEnding ring{
      .state_count = 1000, .end_probability = 1e-5, .topology = RandomEnding::Topology::local};
  expect_route(solve_and_check(make_rules(ring), total), "policy iteration",
               {"the model is narrow"});
}

TEST(PlannerHandovers, UncertifiedGuessLeadsToLoopAnalysis) {
  // No bound is within a tolerance of 0.
  const Corridor corridor{.state_count = 300, .prize = 0, .step_cost = 1};
  expect_route(solve_and_check(make_rules(corridor), total, {.tolerance = 0}),
               "policy iteration over proper policies", {"the costs do not certify"});
}

TEST(PlannerHandovers, StalledMultigridLeadsToBiCgStab) {
  const TandemQueues queues{
      .queue_count = 3, .level_count = 15, .load = 1.1, .ends_when_empty = true};
  expect_route(solve_and_check(make_rules(queues), total), "policy iteration over proper policies",
               {"multigrid stalled"});
}

TEST(PlannerHandovers, StalledBiCgStabLeadsToElimination) {
  // Without the faster service the queues fill, and take over 1e16 steps to empty.
  const TandemQueues queues{
      .queue_count = 3, .level_count = 15, .load = 3, .ends_when_empty = true};
  expect_route(evaluate_and_check(make_rules(queues), total, 0), "linear solve",
               {"BiCGSTAB stalled"});
}

TEST(PlannerHandovers, TiesAreMergedForTheUpperBound) {
  const PlannerResult result = solve_and_check(make_rules(Corridor{.state_count = 2000}), total);
  expect_route(result, "policy iteration over proper policies", {"merging states"});
  EXPECT_NEAR(result.values[0], 1000, 1e-9);
  // Moving left ties everywhere, and would take 9^2000 steps.
  EXPECT_THAT(result.actions, testing::Each(1));
}

TEST(PlannerHandovers, UpperBoundDoesNotDependOnMerging) {
  // Merging the states that are worth almost 0 would let the gambler avoid ruin.
  const PlannerResult result = solve_and_check(
      make_rules(GamblersRuin{.state_count = 1001, .win_probability = 0.45}), total);
  expect_route(result, "policy iteration over proper policies", {"merging states"});
  EXPECT_THAT(result.log, testing::Not(Contains(HasSubstr("finer precision"))));
}

TEST(PlannerHandovers, VeryLongEpisodesLeadToMultiprecision) {
  const RareFailures system{.spare_count = 3, .phase_count = 5, .failure_probability = 1e-11};
  const PlannerResult result = solve_and_check(make_rules(system), total);
  expect_route(result, "policy iteration over proper policies", {"finer precision", "320 bits"});
  EXPECT_GT(result.values[0], 1e38);
}

TEST(PlannerHandovers, PolicyWithVeryLongEpisodesLeadsToExactElimination) {
  const PlannerResult corridor =
      evaluate_and_check(make_rules(Corridor{.state_count = 2000}), total, 0);
  expect_route(corridor, "linear solve", {"trying exact elimination"});
  EXPECT_NEAR(corridor.values[0], 1000, 1e-6);
  // By symmetry each well has half of the time, and its end state 8/9 of that.
  const PlannerResult wells = evaluate_and_check(make_double_well(1000, 0.9), average, 0);
  expect_route(wells, "linear solve", {"trying exact elimination"});
  EXPECT_NEAR(wells.values[0], 4.0 / 9, 1e-9);
}

TEST(PlannerHandovers, SlowMixingLeadsToASmallerDiscountGap) {
  for (const int state_count : {24, 28, 36}) {
    expect_route(solve_and_check(make_double_well(state_count, 0.9), average),
                 "vanishing discount policy iteration", {"a discount closer to 1"});
  }
}

TEST(PlannerHandovers, DistantComponentLeadsToDecomposition) {
  const PlannerResult result = solve_and_check(make_distant_prize(30), average);
  expect_route(result, "end-component decomposition", {"the gain is not certified"});
  EXPECT_NEAR(result.values[0], 1, 1e-6);
}

TEST(PlannerLimits, UncertifiableModelGetsTheTrivialEnclosure) {
  // The prize takes 9^200 steps, which no precision resolves. The gain is 1 from every state but
  // one.
  const CompiledModel model(make_distant_prize(200));
  const PlannerResult result = get_library().solve(model, average);
  EXPECT_LE(result.error_bound, 1 + 1e-12);
  EXPECT_NEAR(result.values[0], 1, result.error_bound);
  EXPECT_EQ(check_range(model, average, result), std::nullopt);
}

TEST(PlannerLimits, WorkLimitStopsEveryPlannerWithATrueBound) {
  const Rules lake = make_rules(FrozenLake{.side_length = 16, .seed = 2});
  for (const char* planner :
       {"auto", "value_iteration", "policy_iteration", "modified_policy_iteration"}) {
    for (const rlhost_criterion& criterion :
         {total, average, make_discounted(0.999), {1, 300, 0}}) {
      for (const std::int64_t limit : {1, 30'000, 300'000}) {
        SCOPED_TRACE(testing::Message()
                     << planner << ", discount " << criterion.discount << ", limit " << limit);
        const PlannerResult result =
            solve_and_check(lake, criterion, {.planner = planner, .work_limit = limit});
        EXPECT_TRUE(result.converged || result.work >= limit);
        // The largest single charge is a few dozen sweeps, each of about 5,500 units.
        EXPECT_LE(result.work, limit + 300'000);
        EXPECT_LE(result.error_bound, 1 + 1e-12);
        EXPECT_THAT(result.values,
                    testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1 + 1e-15))));
      }
    }
  }
}

TEST(PlannerLimits, MaxIterationsLimitsTheCertificate) {
  const Rules lake = make_rules(FrozenLake{.side_length = 40, .seed = 3});
  const CompiledModel model(lake);
  const std::int64_t sweep_work = model.outcomes() + 2 * model.pairs() + 2 * model.states;
  const PlannerResult result =
      solve_and_check(lake, total, {.planner = "value_iteration", .max_iterations = 1});
  EXPECT_FALSE(result.converged);
  // 100 sweeps for the certificate, and at most as many for the analysis of the graph.
  EXPECT_LE(result.work, 200 * sweep_work);
  EXPECT_GT(get_library().solve(model, total).work, 200 * sweep_work);
}

/// A fair ruin in which each capital has two states, and waiting swaps them. Its end components can
/// be found only one after another.
Rules make_ruin_with_loops(int state_count) {
  return {state_count, 2, [=](int state, int action) {
            if (action == 0) return Outcomes{{state ^ 1, 1, 0}};
            const bool wins = state + 2 >= state_count;
            return Outcomes{{state < 2 ? episode_end : state - 2, 0.5, 0},
                            {wins ? episode_end : state + 2, 0.5, wins ? 1.0 : 0.0}};
          }};
}

TEST(PlannerGrowth, WorkOnChainsIsAboutLinear) {
  const std::vector<std::function<Rules(int)>> families{
      [](int count) { return make_rules(RiverSwim{.state_count = count}); },
      [](int count) { return make_rules(GamblersRuin{.state_count = count}); },
      [](int count) { return make_rules(Corridor{.state_count = count, .has_hole = true}); },
      [](int count) { return make_rules(Ring{.state_count = count}); },
      [](int count) { return make_rules(OptimalStopping{.state_count = count}); },
      [](int count) {
        return reverse_actions(make_rules(GamblersRuin{.state_count = count, .max_stake = 2}));
      },
      make_ruin_with_loops};
  for (std::size_t family = 0; family < families.size(); ++family) {
    for (const rlhost_criterion& criterion :
         {make_discounted(0.999), make_discounted(1 - 1e-7), total, average}) {
      SCOPED_TRACE(testing::Message() << "family " << family << ", discount " << criterion.discount
                                      << ", average " << criterion.average);
      const auto count_work = [&](int state_count) {
        const Rules rules = families[family](state_count);
        const PlannerResult result = get_library().solve(
            CompiledModel(criterion.average != 0 ? add_restart(rules) : rules), criterion);
        EXPECT_TRUE(result.converged);
        return result.work;
      };
      // The geometric mean of linear growth, 10, and quadratic growth, 100.
      EXPECT_LE(count_work(20'000), 31 * count_work(2000));
    }
  }
}

}  // namespace
}  // namespace planner_tests::structured
