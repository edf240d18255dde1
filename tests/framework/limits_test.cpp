// Tests each limit in docs/limits.md. The memory tests lower RLHOST_MEMORY_LIMIT to stay cheap.
#include <string>

#include <rlhost/random.hpp>

#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

constexpr const char* cliff_manifest = R"({"environment": {"type": "cliff_walking"},
    "agents": [{"type": "q_learning"}], "steps": 1, "grading": false})";

/// "[first,first+1,...]"
std::string format_range(int count, int first = 0) {
  std::string list = text("[", first);
  for (int i = 1; i < count; ++i) list += text(",", first + i);
  return list + "]";
}

std::string format_sweep(int count, int first = 0) {
  return text(R"({"sweep":)", format_range(count, first), "}");
}

TEST(Limits, OnManifestDepthKeyCountAndSize) {
  const auto make_nested_manifest = [](int depth) {
    return text(R"({"$schema": )", std::string(depth - 1, '['), std::string(depth - 1, ']'), ",",
                cliff_manifest + 1);
  };
  EXPECT_EQ(get_manifest_error(make_nested_manifest(64)), "");
  EXPECT_TRUE(
      contains(get_manifest_error(make_nested_manifest(65)), "is nested more than 64 deep"));
  EXPECT_TRUE(
      contains(get_manifest_error(make_nested_manifest(1'000'000)), "is nested more than 64 deep"));
  std::string keys;
  for (int i = 0; i < 10'000; ++i) keys += text("\"k", i, "\": 0,");
  EXPECT_TRUE(contains(get_manifest_error(text("{", keys, cliff_manifest + 1)),
                       "may have 10000 keys at most"));

  const TemporaryDirectory directory;
  std::filesystem::resize_file(directory.write("m.json", cliff_manifest), 64'000'001);
  const CommandResult result = directory.run_shell("rlhost run m.json");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.error, "m.json: is larger than the limit of 64 MB"));
}

TEST(Limits, OnCounts) {
  const auto format_repeated_list = [](int count, const std::string& item) {
    return text("[", framework::join_strings(std::vector(count, item)), "]");
  };
  const std::vector<std::pair<Settings, std::string>> cases{
      {{"agents=" + format_repeated_list(1001, R"({"type": "sarsa"})")}, "from 1 to 1000 agents"},
      {{"seed=" + format_sweep(317), "steps=" + format_sweep(316, 1)},
       "more than 100000 combinations"},
      {{R"(seed={"sweep": [1, {"sweep": [2, 3]}]})"}, "a sweep cannot hold another sweep"},
      {{"steps=1e6", "snapshots=" + format_range(10'001)}, "more than 10000 checkpoints"},
      {{"steps=1e6", "grading.every=1"}, "grading.every: makes more than 10000 checkpoints"},
      {{"steps=1e6", "evaluation.every=99"}, "every: makes more than 10000 checkpoints"},
      {{"keep=10001"}, "keep: must be at most 10000"},
      {{"horizon=1e10"}, "horizon: must be at most 1000000000"},
      {{"steps=1e16"}, "steps: must be at most 9007199254740992"},
      {{R"(environment={"type": "table", "params": {"rows": [[9007199254740993, 0, 1, 1, 0]]}})"},
       "rows[0][0]: expected a whole number within 2^53"},
      {{"figures=" + format_repeated_list(101, R"("auto")")}, "100 figures at most"}};
  for (const auto& [settings, message] : cases)
    EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, settings), message));
}

TEST(Limits, FailureToSampleABoardIsAnInputError) {
  const std::string lake =
      R"(environment={"type": "ice_lake", "params": {"height": 200, "width": 200, "holes": 39000}})";
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, {lake, "agents[0].type=auto"}),
                       "environment.params.holes: none of"));
}

TEST(Limits, DefaultGradingSkipsALongHorizon) {
  const auto get_grading_note = [](const char* horizon) {
    return run(cliff_manifest, {"grading=null", horizon}).results[0].job.grading_note;
  };
  EXPECT_EQ(get_grading_note("horizon=100"), "");
  EXPECT_TRUE(contains(get_grading_note("horizon=1e9"), "not graded"));
}

class Memory : public ::testing::Test {
 protected:
  Memory() { directory.write("m.json", cliff_manifest); }

  /// Runs rlhost under the memory limit `limit`. Returns stderr if it exits with status 2, and
  /// otherwise "status N".
  [[nodiscard]] std::string run_with_limit(const std::string& limit,
                                           const std::string& arguments) const {
    const CommandResult result =
        directory.run_shell(text("RLHOST_MEMORY_LIMIT='", limit, "' rlhost ", arguments));
    return result.status == 2 ? result.error : text("status ", result.status);
  }
  [[nodiscard]] std::string run_cliff(const Settings& settings, int thread_count = 1) const {
    return run_with_limit("100MB", text("run m.json --threads ", thread_count, " --set '",
                                        framework::join_strings(settings, "' --set '"), "'"));
  }

  TemporaryDirectory directory;
};

TEST_F(Memory, EnvironmentVariableCanOnlyLowerTheLimit) {
  const std::string oversized_command = "run m.json --set runs=1e15";
  EXPECT_TRUE(contains(run_with_limit("300MB", oversized_command), "the limit is 300 MB"));
  EXPECT_TRUE(contains(run_with_limit("0.25 g", oversized_command), "the limit is 250 MB"));
  EXPECT_TRUE(contains(run_with_limit("100MiB", oversized_command), "the limit is 105 MB"));
  EXPECT_EQ(run_with_limit("1e6TB", oversized_command), run_with_limit("", oversized_command));
  for (const char* invalid_limit : {"8", "lots", "-1GB", "0MB", "nanGB"})
    EXPECT_TRUE(
        contains(run_with_limit(invalid_limit, oversized_command), "write a size such as 500MB"));
}

TEST_F(Memory, ErrorNamesTheLargestComponentOfAStudy) {
  // 10,000 states with 4 actions: values, action values and a policy take 0.7 MB.
  const std::string large_grid = R"(environment.params={"rows": 100, "columns": 100})";
  EXPECT_EQ(run_cliff({large_grid, "runs=200"}), "status 0");
  EXPECT_TRUE(contains(run_cliff({"runs=1e7"}), "lower `runs`"));
  EXPECT_TRUE(contains(run_cliff({large_grid, "runs=200", "keep=200"}), "lower `keep`"));
  EXPECT_TRUE(contains(run_cliff({large_grid, "steps=200", "snapshots=" + format_range(200)}),
                       "list fewer"));
  EXPECT_TRUE(
      contains(run_cliff({large_grid, "seed=" + format_sweep(200)}), "part is the learned tables"));
  EXPECT_TRUE(
      contains(run_cliff({"steps=1e4", "seed=" + format_sweep(1000)}), "sweep fewer values"));
  // The solution fits within the limit, but the solution and its policy table together do not.
  EXPECT_TRUE(contains(run_cliff({"agents[0].type=auto", "horizon=1e5"}), "shorten the horizon"));
  EXPECT_TRUE(
      contains(run_cliff({"agents[0].type=auto", "horizon=1e3", "seed=" + format_sweep(1000)}),
               "shorten the horizon"));
  EXPECT_TRUE(contains(run_cliff({large_grid, "runs=2000"}, 16), "try --threads 4"));
}

TEST_F(Memory, EnvironmentAllocationsAreMeasured) {
  // Each of these environments allocates a 4 MB map, and the agent has no tables.
  EXPECT_TRUE(contains(run_cliff({"agents[0].type=fixed_policy",
                                  R"(environment.params={"rows": 2000, "columns": 2000})",
                                  "environment.params.fall=" + format_sweep(100)}),
                       "part is the environments"));
}

TEST_F(Memory, AgentAllocationsCountTowardsTheLimit) {
  for (
      const char* agent :
      {R"({"type": "sarsa", "params": {"n": 1e6}})",
       R"({"type": "semi_gradient_td", "params": {"hidden": [4096, 4096]}})",
       R"({"type": "semi_gradient_td", "params": {"features": {"type": "fourier", "order": 999}}})"}) {
    EXPECT_TRUE(contains(run_with_limit("40MB", text("run m.json --set 'agents[0]=", agent, "'")),
                         "the limit is 40 MB"));
  }
}

TEST_F(Memory, OversizedModelIsRejectedBeforeItIsBuilt) {
  EXPECT_TRUE(contains(run_with_limit("20MB", "solve corner_grid --set size=1000"),
                       "the model is too large: its 1000000 states"));
  EXPECT_TRUE(
      contains(run_with_limit("20MB", "solve cliff_walking --set rows=1000 --set columns=1000"),
               "the model is too large: its first "));
  directory.write("m.csv",
                  "state,action,next_state,probability,reward" + std::string(1'000'000, '\n'));
  EXPECT_TRUE(contains(run_with_limit("20MB", "solve m.csv"), "reading the 1000001 lines of"));
}

TEST_F(Memory, OversizedPlannerWorkspaceIsRejected) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory counts towards the limit";
#endif
  // The model of 40,000 states fits in 25 MB, including the workspace for value iteration sweeps.
  const std::string grid = "solve corner_grid --set size=200 ";
  EXPECT_EQ(run_with_limit("25MB", grid + "--discount 0.9"), "status 0");
  for (const char* agent_options :
       {"--agent policy_iteration", "--agent policy_iteration --average"})
    EXPECT_TRUE(contains(run_with_limit("25MB", grid + agent_options),
                         "solving this model would take about"));
  EXPECT_TRUE(contains(
      run_with_limit("25MB",
                     grid + "--discount 0.99 --agent value_iteration --set agent.record=1000"),
      "iterates would take about"));
}

TEST_F(Memory, FactorisationLimitDependsOnFillInNotStateCount) {
  const auto evaluate_chain = [&](bool has_random_successors) {
    constexpr int state_count = 5000;
    Random random = Random::seeded(0);
    std::string model = "state,action,next_state,probability,reward\n";
    for (int s = 0; s < state_count; ++s) {
      for (int k = 1; k <= 5; ++k)
        model += text(s, ",go,",
                      has_random_successors ? random.below(state_count) : (s + k) % state_count,
                      ",0.2,1\n");
    }
    directory.write("m.csv", model);
    return run_with_limit(
        "30MB", "solve m.csv --discount 0.9 --agent policy_evaluation --set agent.method=direct");
  };
  EXPECT_EQ(evaluate_chain(false), "status 0");
  EXPECT_TRUE(contains(evaluate_chain(true), "factorising a chain of"));
}

}  // namespace
}  // namespace rlhost::testing
