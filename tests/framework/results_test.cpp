// Tests statistics, grading, evaluation and saved policies.
#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/results/summary.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using namespace framework;
using Numbers = std::vector<double>;

const std::string cliff = R"({"environment": {"type": "cliff_walking"}, "runs": 4, "episodes": 400,
                              "agents": [{"type": "q_learning", "params": {"step_size": 1}}]})";

/// In state s, "safe" terminates with reward 1, and "risky" with reward 0 or 4.
const std::string bet = R"({"environment": {"type": "table", "params": {"rows": [
    ["s", "safe", "end", 1, 1], ["s", "risky", "end", 0.5, 0], ["s", "risky", "end", 0.5, 4]]}},
    "agents": [{"type": "q_learning", "params": {"step_size": 0}}], "runs": 3, "episodes": 2})";

TEST(Statistics, MatchPrecomputedValues) {
  const Statistics five = compute_statistics(Numbers{4, 1, NAN, 100, 2, 3});
  EXPECT_EQ(five.run_count, 5);
  EXPECT_EQ(five.mean, 22);
  EXPECT_EQ(five.median, 3);
  EXPECT_DOUBLE_EQ(five.interquartile_mean, (0.75 * 2 + 3 + 0.75 * 4) / 2.5);
  // Student's t with 4 degrees of freedom is 2.776445 at 97.5%.
  EXPECT_NEAR(five.high - five.mean, 2.776445 * std::sqrt(7610.0 / 4 / 5), 1e-4);
  const Statistics eight = compute_statistics(Numbers{9, 1, 50, 2, 3, -7, 4, 8});
  EXPECT_EQ(eight.median, 3.5);
  EXPECT_DOUBLE_EQ(eight.interquartile_mean, (2 + 3 + 4 + 8) / 4.0);
  const Statistics one = compute_statistics(Numbers{5});
  EXPECT_EQ(one.interquartile_mean, 5);
  EXPECT_TRUE(std::isnan(one.low));
}

TEST(Statistics, IntervalsHave95PercentCoverage) {
  // Each run has its own arm mean, so an interval over steps would be far too narrow.
  const BlockResult result =
      run(R"({"environment": {"type": "gaussian_bandit", "params": {"centre": 2}},
                                "agents": [{"type": "c_constant"}], "runs": 20000, "steps": 50})")
          .results[0];
  const std::span rewards(result.get_statistic("mean_reward"));
  Numbers covered;
  Numbers false_positives;
  for (std::size_t first = 0; first < rewards.size(); first += 10) {
    const Statistics five = compute_statistics(rewards.subspan(first, 5));
    covered.push_back(five.low <= 2 && 2 <= five.high ? 1 : 0);
    false_positives.push_back(
        compare_paired(rewards.subspan(first, 5), rewards.subspan(first + 5, 5)).significant ? 1
                                                                                             : 0);
  }
  EXPECT_TRUE(has_mean_near(covered, 0.95));
  EXPECT_TRUE(has_mean_near(false_positives, 0.05));
}

TEST(Comparisons, ArePairedAndEstimateTheRequiredRunCount) {
  EXPECT_TRUE(compare_paired(Numbers{11, 101.1, 1001.2}, Numbers{10, 100, 1000}).significant);
  const PairedComparison few = compare_paired(Numbers{1, 2, 9}, Numbers{2, 2, 2});
  EXPECT_FALSE(few.significant);
  EXPECT_EQ(few.required_run_count, std::ceil(2.8016 * 2.8016 * 19 / 4) + 2);
  EXPECT_FALSE(compare_paired(Numbers{1, 1}, Numbers{0, 0}).significant)
      << "two binary outcomes can be equal by chance";
}

TEST(Comparisons, FindEachAgentsBestSettingWithinEachProblem) {
  const Json summary = summarise_study(run(R"({"runs": 30, "steps": 100,
      "environment": {"type": "bernoulli_bandit", "params": {"probabilities": {"sweep": [[0.1, 0.9], [0.9, 0.1]]}}},
      "agents": [{"type": "c_constant", "label": "C", "params": {"action": {"sweep": [0, 1]}}}, {"type": "fixed_policy"}]})"));
  ASSERT_EQ(summary["best"].size(), 2);
  EXPECT_EQ(summary["best"][0]["label"], "C (probabilities=[0.1,0.9], action=1)");
  EXPECT_EQ(summary["best"][1]["label"], "C (probabilities=[0.9,0.1], action=0)");
  ASSERT_EQ(summary["comparisons"].size(), 2);
  EXPECT_EQ(summary["comparisons"][1]["better"], summary["best"][1]["label"]);
  EXPECT_EQ(summary["comparisons"][1]["second"], "fixed_policy (probabilities=[0.9,0.1])");
}

TEST(Grading, AveragesTiedActionsAndMeasuresTheError) {
  const Json result = summarise_study(run(bet))["results"][0];
  EXPECT_DOUBLE_EQ(result["optimal_value"], 2);
  EXPECT_DOUBLE_EQ(result["greedy_value"], 1.5);
  EXPECT_DOUBLE_EQ(result["gap"], 0.5);
  EXPECT_DOUBLE_EQ(result["rms_error"], 2);
  EXPECT_DOUBLE_EQ(result["action_rms_error"], std::sqrt((1 + 4) / 2.0));
  EXPECT_EQ(result["greedy_unending_runs"], 0);
  EXPECT_FALSE(summarise_study(run(bet, {"grading=false"}))["results"][0].contains("greedy_value"));
}

TEST(Grading, CurveStartsFromTheUniformPolicy) {
  const BlockResult result =
      run(cliff, {R"(grading={"at": [0, 100]})", "environment.type=corner_grid"}).results[0];
  const Curve& value = result.get_curve("greedy_value");
  EXPECT_EQ(value.x, (std::vector<std::int64_t>{0, 100, 400}));
  // These are the uniform policy's published values and the distances to a corner, over 14 cells.
  EXPECT_NEAR(value.points[0].mean, -(4 * 14 + 6 * 20 + 2 * 22 + 2 * 18) / 14.0, 1e-6);
  EXPECT_NEAR(value.points[2].mean, -(4 * 1 + 6 * 2 + 4 * 3) / 14.0, 1e-6);
}

TEST(Grading, CountsAndExcludesNonTerminatingPolicies) {
  // After one step the untried action is greedy, so about half of the runs choose "wait".
  const Study study = run(
      R"({"environment": {"type": "table", "params": {"rows": [["s", "wait", "s", 1, -1], ["s", "go", "end", 1, -1]]}},
                              "agents": [{"type": "q_learning"}], "runs": 200, "steps": 1, "evaluation": {"episodes": 1}})");
  const BlockResult& result = study.results[0];
  EXPECT_EQ(result.get_statistic("greedy_unending"), result.get_statistic("episodes"));
  EXPECT_EQ(result.get_statistic("greedy_unending"), result.get_statistic("test_unfinished"));
  const Json entry = summarise_study(study)["results"][0];
  EXPECT_DOUBLE_EQ(entry["greedy_value"], -1);
  EXPECT_EQ(entry["greedy_unending_runs"], entry["episodes"]);
  EXPECT_NEAR(entry["greedy_unending_runs"], 100, 4 * std::sqrt(50));
}

TEST(Grading, StopsAtTheDefaultWorkLimitWithANote) {
  const Json many =
      summarise_study(run(cliff, {"runs=20000", "episodes=null", "steps=1"}))["results"][0];
  EXPECT_LT(many["graded_runs"], 20000);
  EXPECT_EQ(many["statistics"]["rms_error"]["runs"], many["graded_runs"]);
  EXPECT_TRUE(contains(many["grading_note"], "only the first"));
  const Json large =
      summarise_study(run(cliff, {R"(environment={"type":"car_rental","params":{"max_cars":40}})",
                                  "episodes=null", "steps=1"}))["results"][0];
  EXPECT_FALSE(large.contains("greedy_value"));
  EXPECT_TRUE(contains(large["grading_note"], "not graded"));
}

TEST(Grading, UsesEachRunsOwnModel) {
  const BlockResult result =
      run(cliff,
          {R"(environment={"type":"ice_lake","params":{"height":3,"width":3,"holes":1}})",
           "episodes=300", "agents[0].params.initial_value=1", "runs=12", "evaluation.episodes=1"})
          .results[0];
  EXPECT_EQ(result.get_statistic("gap"), Numbers(12, 0));
  EXPECT_EQ(result.get_statistic("test_return"), Numbers(12, 1));
}

TEST(Evaluation, TestsTheGreedyPolicyWithOtherParameters) {
  const BlockResult result =
      run(cliff,
          {R"(evaluation={"episodes": 2, "every": 200, "step_limit": 50, "params": {"fall": 0}})"})
          .results[0];
  EXPECT_EQ(result.get_statistic("test_return"), Numbers(4, -13));
  const Moments untrained = result.get_curve("test_return").points[0];
  EXPECT_GT(untrained.mean, -50) << "a fall has reward 0";
  EXPECT_EQ(result.get_curve("test_steps").x, (std::vector<std::int64_t>{0, 200, 400}));
}

TEST(Evaluation, RejectsReorderedStatesOrActions) {
  EXPECT_TRUE(contains(
      get_manifest_error(
          bet,
          {R"(evaluation.params.rows=[["s", "risky", "end", 1, 0], ["s", "safe", "end", 1, 1]])"}),
      "their order"));
}

TEST(Evaluation, DoesNotAdvanceAChangingEnvironment) {
  // The gap in the wall moves after 5 episodes, and the evaluation alone has 20.
  const BlockResult result =
      run(R"({"environment": {"type": "maze", "params": {"map": "blocking", "switch_episode": 5}},
      "agents": [{"type": "auto"}], "episodes": 2, "step_limit": 50, "evaluation": {"episodes": 20}})")
          .results[0];
  EXPECT_EQ(result.get_statistic("test_steps"), Numbers{10});
}

TEST(Comparisons, DoNotFavourNonTerminatingPolicies) {
  const Json summary = summarise_study(run(
      cliff, {R"(agents=[{"type": "q_learning"}, {"type": "sarsa", "params": {"step_size": 0.3}}])",
              "runs=200", "episodes=230", "objective.maximise=greedy_value"}));
  ASSERT_GT(summary["results"][0]["greedy_unending_runs"],
            summary["results"][1]["greedy_unending_runs"]);
  ASSERT_GT(summary["results"][0]["greedy_value"], summary["results"][1]["greedy_value"]);
  EXPECT_FALSE(summary["comparisons"][0].contains("better"));
}

TEST(Comparisons, UseAStatisticThatIsComparableAcrossJobs) {
  const auto get_objective = [](const Settings& settings) {
    return summarise_study(run(cliff, settings))["objective"]["figure"];
  };
  EXPECT_EQ(get_objective({"discount=0.9"}), "mean_discounted_return");
  EXPECT_EQ(get_objective({R"(discount={"sweep": [0.9, 1]})"}), "mean_return");
  EXPECT_EQ(get_objective({"environment.type=corner_grid",
                           R"(agents=[{"type": "td_prediction"}, {"type": "policy_evaluation"}])"}),
            "rms_error");
  Settings exploring_starts{
      "environment.type=blackjack",
      R"(agents=[{"type": "monte_carlo", "params": {"exploring_starts": true}}, {"type": "sarsa"}])"};
  EXPECT_EQ(get_objective(exploring_starts), "greedy_value");
  exploring_starts.emplace_back("objective.maximise=mean_return");
  EXPECT_TRUE(summarise_study(run(cliff, exploring_starts))["comparisons"].empty());
  EXPECT_TRUE(contains(get_manifest_error(cliff, {"average=true"}), "has episodes that end"));
}

TEST(Planners, AreRolledOutLikeLearners) {
  EXPECT_EQ(run(cliff, {R"(agents[0]={"type":"value_iteration"})"})
                .results[0]
                .get_statistic("mean_return"),
            Numbers(4, -13));
}

class SavedPolicy : public ::testing::Test {
 protected:
  std::string save_tables(const Study& study) const {
    write_table_file(study.results[0], directory.path() / "saved.json");
    return (directory.path() / "saved.json").string();
  }
  TemporaryDirectory directory;
};

TEST_F(SavedPolicy, CanBeEvaluatedAndUsedAsStartFrom) {
  const std::string file = save_tables(run(cliff));
  EXPECT_NEAR(solve("cliff_walking", "{}", {"agents[0].params.policy=" + file})->get_start_value(),
              -13, 1e-6);
  const Study resumed =
      run(cliff, {"agents[0].start_from=" + file, "agents[0].params.epsilon=0", "episodes=1"});
  EXPECT_EQ(resumed.results[0].get_statistic("mean_return"), Numbers(4, -13));
}

TEST_F(SavedPolicy, IsKeyedByNamesAndNotByOrder) {
  const std::string file = save_tables(
      run(R"({"agents": [{"type": "auto"}], "environment": {"type": "table", "params": {"rows": [
      ["a", "x", "b", 1, 1], ["a", "y", "b", 1, 0], ["b", "x", "end", 1, 0], ["b", "y", "end", 1, 1]]}}})"));
  const std::string reordered = R"({"start": "a", "rows": [
      ["b", "y", "end", 1, 10], ["b", "x", "end", 1, 200], ["a", "y", "b", 1, 3000], ["a", "x", "b", 1, 40000]]})";
  EXPECT_NEAR(solve("table", reordered, {"agents[0].params.policy=" + file})->get_start_value(),
              40010, 1e-6);
}

TEST_F(SavedPolicy, KeepsEveryStepOfAHorizon) {
  const Settings horizon{"horizon=6", "discount=1"};
  const Study solution =
      run(R"({"agents": [{"type": "auto"}], "environment": {"type": "jump_grid"}})", horizon);
  const SolutionView reloaded =
      solve("jump_grid", "{}",
            {horizon[0], horizon[1], "agents[0].params.policy=" + save_tables(solution)});
  EXPECT_NEAR(reloaded->get_start_value(), solution.results[0].job.solution->get_start_value(),
              1e-9);
}

TEST_F(SavedPolicy, IsRejectedIfMismatchedCorruptOrOfANewerVersion) {
  const std::string file = save_tables(run(cliff));
  const Json valid = Json::parse(directory.read("saved.json"));
  const auto get_error_after_edit = [&](const char* pointer, const Json& value) {
    Json changed = valid;
    changed[Json::json_pointer(pointer)] = value;
    return get_manifest_error(
        cliff, {"agents[0].start_from=" + directory.write("changed.json", changed.dump())});
  };
  EXPECT_TRUE(contains(get_error_after_edit("/format_version", 2), "has format version 2"));
  EXPECT_TRUE(contains(get_error_after_edit("/first_pair/3", 1e6), "corrupt"));
  EXPECT_TRUE(contains(get_error_after_edit("/pair_action/0", 9), "corrupt"));
  EXPECT_TRUE(contains(get_error_after_edit("/snapshots/0/policy/0", -1), "corrupt"));
  EXPECT_TRUE(contains(
      get_manifest_error(cliff, {"environment.type=blackjack", "agents[0].start_from=" + file}),
      "its states are (row, column)"));
}

TEST(Csv, EscapesQuotesAndFormulas) {
  EXPECT_EQ(escape_csv_cell("plain"), "plain");
  EXPECT_EQ(escape_csv_cell("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
  EXPECT_EQ(escape_csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(escape_csv_cell("@SUM(1,2)"), "\"'@SUM(1,2)\"");
  EXPECT_EQ(escape_csv_cell("-1+A1"), "'-1+A1");
  EXPECT_EQ(escape_csv_cell("-5"), "-5");
}

}  // namespace
}  // namespace rlhost::testing
