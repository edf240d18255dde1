// The policy "optimal" mixes tied actions only where the mixture attains the optimal value.
#include "framework/solving/optimal_policy.hpp"

#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using Probabilities = std::vector<double>;

/// Solves the model, marks every action as tied, as a very loose error bound would, and returns the
/// resulting policy table.
Probabilities make_all_tied_policy(const std::string& rows, const Settings& settings = {}) {
  const Study study = run(text(R"({"environment": {"type": "table", "params": {"rows": )", rows,
                               R"(}}, "agents": [{"type": "auto"}]})"),
                          settings);
  const framework::PreparedJob& job = study.results[0].job;
  framework::Solution optimum = *job.solution;
  std::ranges::fill(optimum.tied, 1);
  return make_optimal_policy_table(optimum, *job.agent);
}

TEST(OptimalPolicy, KeepsExactTiesAndDropsFalseOnesUnderEveryCriterion) {
  const std::string rows =
      R"([["s", "a", "s", 1, 1], ["s", "b", "s", 1, 0], ["s", "c", "s", 1, 1]])";
  EXPECT_EQ(make_all_tied_policy(rows, {"discount=0.9"}), (Probabilities{0.5, 0, 0.5}));
  EXPECT_EQ(make_all_tied_policy(rows, {"average=true"}), (Probabilities{0.5, 0, 0.5}));
  EXPECT_EQ(make_all_tied_policy(rows, {"horizon=2"}), (Probabilities{0.5, 0, 0.5, 1, 0, 0}));
  EXPECT_EQ(make_all_tied_policy(
                R"([["s", "a", "end", 1, 1], ["s", "b", "end", 1, 0], ["s", "c", "end", 1, 1]])"),
            (Probabilities{0.5, 0, 0.5}));
}

TEST(OptimalPolicy, DropsTiesOnlyInStatesThatLoseValue) {
  // Under the average criterion, the reward in the transient state t does not affect its gain.
  // The state u loses gain, and t does not reach it.
  EXPECT_EQ(make_all_tied_policy(R"([["t", "a", "s", 1, 5], ["t", "b", "s", 1, 0],
                                  ["s", "a", "s", 1, 1],
                                  ["u", "a", "u", 1, 1], ["u", "b", "u", 1, 0]])",
                                 {"average=true"}),
            (Probabilities{0.5, 0.5, 1, 1, 0}));
}

TEST(OptimalPolicy, ChecksStatesUnreachableFromTheStart) {
  EXPECT_EQ(make_all_tied_policy(R"([["s", "a", "end", 1, 1],
                                  ["u", "a", "end", 1, 1], ["u", "b", "end", 1, 0]])"),
            (Probabilities{1, 1, 0}));
}

TEST(OptimalPolicy, MixesInAZeroRewardSelfLoopButNotANonTerminatingAction) {
  EXPECT_EQ(make_all_tied_policy(R"([["s", "go", "end", 1, 1], ["s", "wait", "s", 1, 0]])"),
            (Probabilities{0.5, 0.5}));
  // Both actions have value 0, but the second never terminates the episode.
  EXPECT_EQ(make_all_tied_policy(R"([["s", "go", "end", 1, 0], ["s", "wait", "trap", 1, 0],
                                  ["trap", "wait", "trap", 1, 0]])"),
            (Probabilities{1, 0, 1}));
}

TEST(OptimalPolicy, AcceptsAnyMixtureWhereTheOptimumIsMinusInfinity) {
  EXPECT_EQ(make_all_tied_policy(R"([["s", "a", "end", 1, 1],
                                  ["u", "a", "u", 1, -1], ["u", "b", "u", 1, -2]])"),
            (Probabilities{1, 0.5, 0.5}));
}

TEST(OptimalPolicy, AttainsTheOptimalValueOverAVeryLongEpisode) {
  // An episode of `work` lasts 2^26 steps on average. One `rest` costs less than a loose bound,
  // but taking it every second step would cancel the whole return.
  const std::string params = text(R"({"rows": [["on", "work", "on", )", 1 - 0x1p-26, R"(, 1],
      ["on", "work", "off", )",
                                  0x1p-26, R"(, 1], ["on", "rest", "on", 1, -1]]})");
  for (const char* policy : {"optimal", R"({"agent": {"type": "policy_iteration"}})"}) {
    const SolutionView solution =
        solve("table", params, {text("agents[0].params.policy=", policy)});
    EXPECT_NEAR(solution->get_start_value(), 0x1p26, 100) << policy;
  }
}

TEST(OptimalPolicy, OfAnInexactPlannerIsWithinItsErrorBound) {
  // At this tolerance value iteration cannot distinguish the actions. Their mixture has value 95.
  const SolutionView solution = solve(
      "table", R"({"rows": [["s", "a", "s", 1, 1], ["s", "b", "s", 1, 0.9]]})",
      {"discount=0.99",
       R"(agents[0].params.policy={"agent": {"type": "value_iteration", "params": {"tolerance": 1}}})"});
  EXPECT_NEAR(solution->get_start_value(), 100, 1e-6);
}

}  // namespace
}  // namespace rlhost::testing
