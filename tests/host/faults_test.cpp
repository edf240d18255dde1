// A faulty plugin fails only the jobs that depend on it.
#include "tests/support/studies.hpp"

namespace rlhost::testing {
namespace {

class Faults : public StudyTest {
 protected:
  Faults() {
    write_manifest(R"("environment": {"type": "faulty_environment", "params": {"chance": 0.02}},
        "agents": [{"type": "q_learning"}, {"type": "faulty_agent"}, {"type": "sarsa"}],
        "runs": 300, "steps": 10, "seed": 5)");
  }

  /// Without an injected fault, the affected runs are those whose mean_reward is 1.
  [[nodiscard]] std::int64_t find_first_affected_run() const {
    const std::vector<double> rewards = run(read("m.json")).results[0].get_statistic("mean_reward");
    return std::find(rewards.begin(), rewards.end(), 1) - rewards.begin();
  }

  [[nodiscard]] CommandResult run_with_options(const std::string& options) const {
    return run_shell("rlhost run m.json --out out --force --threads 2 " + options);
  }

  /// Runs the `rlhost replay` command that is printed in `log`.
  [[nodiscard]] CommandResult run_replay_command(const std::string& log) const {
    const std::size_t begin = log.find("rlhost replay");
    return run_shell(log.substr(begin, log.find('\n', begin) - begin));
  }
};

struct FaultCase {
  const char* fault;
  const char* call;
  const char* message;
  int replay_status;  ///< The exit status as the shell reports it; -1 skips the replay.
};

std::string get_case_name(const ::testing::TestParamInfo<FaultCase>& info) {
  return text(info.param.fault, "_in_", info.param.call);
}

/// Only the hang case gets a short timeout, because any call could exceed it on a loaded machine.
std::string get_timeout_option(const FaultCase& fault_case) {
  return fault_case.fault == std::string_view("hang") ? " --time-limit 1" : "";
}

class FaultyAgent : public Faults, public ::testing::WithParamInterface<FaultCase> {};

TEST_P(FaultyAgent, IsReportedWithItsRunAndDoesNotAffectOtherAgents) {
  const FaultCase& fault_case = GetParam();
  const std::int64_t expected = find_first_affected_run();
  ASSERT_TRUE(expected > 0 && expected < 300);
  expect_success("rlhost run m.json --out baseline");
  const CommandResult result = run_with_options(
      text("--set agents[1].params.fault=", fault_case.fault,
           " --set agents[1].params.call=", fault_case.call, get_timeout_option(fault_case)));

  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(
      contains(result.error, text("faulty_agent failed in run ", expected, ", with seed 5: ")));
  EXPECT_TRUE(
      contains(result.error, text("the agent faulty_agent of faulty.so ", fault_case.message)));
  EXPECT_TRUE(contains(result.out, text("failed in run ", expected)));
  const Json results = read_json("out/summary.json")["results"];
  EXPECT_EQ(results[1]["failed"]["run"], expected);
  EXPECT_EQ(results[0], read_json("baseline/summary.json")["results"][0]);
  EXPECT_EQ(results[2], read_json("baseline/summary.json")["results"][2]);
  EXPECT_TRUE(contains(read("out/report.html"), fault_case.message));
  if (fault_case.replay_status >= 0) {
    const CommandResult replayed = run_replay_command(result.error);
    EXPECT_EQ(replayed.status, fault_case.replay_status) << replayed.error;
    EXPECT_EQ(replayed.out, "");
    expect_success(text("rlhost replay out --label faulty_agent --run ", expected - 1));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Each, FaultyAgent,
    ::testing::Values(FaultCase{"crash", "act", "crashed (segmentation fault) in act", 139},
                      FaultCase{"abort", "learn", "aborted in learn", 134},
                      FaultCase{"exit", "act", "exited with status 0 in act", 0},
                      FaultCase{"throw", "learn", "failed in learn: something broke", 1},
                      FaultCase{"hang", "act", "hung for 1 s in act", -1},
                      FaultCase{"action", "act", "chose the action 2", 1}),
    get_case_name);

class FaultyEnvironment : public Faults, public ::testing::WithParamInterface<FaultCase> {};

TEST_P(FaultyEnvironment, FailsOnlyItsOwnSweepPoints) {
  const FaultCase& fault_case = GetParam();
  const CommandResult result = run_with_options(
      text(R"(--set 'environment.params.fault={"sweep": [")", fault_case.fault,
           R"(", "none"]}' --set 'agents=[{"type": "q_learning"}]' --set environment.params.call=)",
           fault_case.call, get_timeout_option(fault_case)));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(
      contains(result.error, text("q_learning (fault=", fault_case.fault, ") failed in run ",
                                  find_first_affected_run(), ", with seed 5: ")));
  EXPECT_TRUE(contains(
      result.error, text("the environment faulty_environment of faulty.so ", fault_case.message)));
  const Json results = read_json("out/summary.json")["results"];
  EXPECT_TRUE(results[0].contains("failed"));
  EXPECT_EQ(results[1]["steps"], 3000);
  EXPECT_EQ(run_replay_command(result.error).status, fault_case.replay_status);
}

INSTANTIATE_TEST_SUITE_P(
    Each, FaultyEnvironment,
    ::testing::Values(FaultCase{"crash", "step", "crashed (segmentation fault) in step", 139},
                      FaultCase{"abort", "reset", "aborted in reset", 134},
                      FaultCase{"throw", "step", "failed in step: something broke", 1},
                      FaultCase{"nan", "step", "gave rewards that are not finite", 1},
                      FaultCase{"state", "step", "gave the state 7", 1}),
    get_case_name);

TEST_F(Faults, DuringPreparationFailOnlyTheirOwnAgent) {
  write_manifest(R"("environment": {"type": "cliff_walking"}, "episodes": 3, "agents": [
      {"type": "faulty_agent", "label": "a", "params": {"fault": "abort", "call": "configure"}},
      {"type": "faulty_agent", "label": "b", "params": {"fault": "throw", "call": "configure"}},
      {"type": "faulty_planner", "label": "it's $c", "params": {"fault": "abort", "call": "plan"}},
      {"type": "auto"}], "figures": ["auto", {"type": "curve", "y": "return", "results": ["a"]}])");
  const CommandResult result = run_with_options("");
  EXPECT_EQ(result.status, 1) << result.error;
  const Json summary = read_json("out/summary.json");
  EXPECT_EQ(summary["failures"],
            Json({"a failed before any run, with seed 0: the agent faulty_agent of faulty.so "
                  "aborted in configure",
                  "b failed before any run, with seed 0: the agent faulty_agent of faulty.so "
                  "failed in configure: something broke",
                  "it's $c failed before any run, with seed 0: the agent faulty_planner of "
                  "faulty.so aborted in plan"}));
  EXPECT_EQ(summary["results"][3]["mean_return"], -13);
  EXPECT_EQ(run_replay_command(result.error.substr(result.error.find("aborted in plan"))).status,
            134);
  expect_success("rlhost replay out --label auto && rlhost report out");
}

TEST_F(Faults, InEveryAgentStillProduceASummaryAndAReport) {
  EXPECT_EQ(run_with_options("--set environment.params.fault=abort").status, 1);
  EXPECT_EQ(read_json("out/summary.json")["failures"].size(), 3);
  expect_success("rlhost report out");
}

TEST_F(Faults, ThatRequireMultipleLanesOrThreadsAreDistinguished) {
  const CommandResult lanes_result = run_with_options("--set agents[1].params.fault=lanes");
  EXPECT_TRUE(contains(lanes_result.error, "faulty_agent failed in runs 0 to 63"));
  EXPECT_TRUE(contains(lanes_result.error, "each of these runs passes on its own"));
  EXPECT_EQ(run_replay_command(lanes_result.error).status, 134);

  const CommandResult threads_result =
      run_with_options("--set agents[1].params.fault=threads --set runs=1000");
  EXPECT_EQ(threads_result.status, 1);
  EXPECT_TRUE(contains(threads_result.error, "try --threads 1"));
}

TEST_F(Faults, DoNotAffectOtherManifestsOrRepeatTheirOutput) {
  const CommandResult result = run_shell(
      "sed 's/\"faulty_agent\"/&, \"params\": {\"fault\": \"abort\", \"call\": \"act\"}/' m.json "
      ">bad.json"
      " && cp m.json last.json && cat bad.json | rlhost run m.json /dev/stdin last.json");
  EXPECT_EQ(result.status, 1) << result.error;
  EXPECT_EQ(result.out.find("m.json"), result.out.rfind("m.json"));
  EXPECT_EQ(run_shell("ls results").out, "last\nm\nstdin\n");
  EXPECT_TRUE(have_identical_files("results/m", "results/last"));
}

TEST_F(Faults, InASolveNameThePlanner) {
  const CommandResult result = run_shell(
      text("rlhost solve gambler --agent faulty_planner --set agent.call=plan --time-limit 0.5"
           " --set agent.fault=hang --plugin ",
           get_test_plugin_path("faulty")));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(
      contains(result.error, "the agent faulty_planner of faulty.so hung for 0.5 s in plan"));
}

TEST_F(Faults, InLibrariesOnThePluginPathFailOnlyCommandsThatRequireThem) {
  expect_success(text("mkdir path && cp ", get_test_plugin_path("unusable/fatal_to_load"),
                      " path && head -c 20000 ", get_test_plugin_path("toys"),
                      " >path/cut.so && echo words >path/text.so"));
  for (const char* command :
       {"list", "solve gambler", "run m.json", "replay m.json --label sarsa"}) {
    const CommandResult result = run_shell(text("RLHOST_PLUGIN_PATH=path rlhost ", command));
    EXPECT_EQ(result.status, 0) << command << result.error;
    for (const char* message : {"cut.so", "fatal_to_load.so aborted while loading", "text.so"})
      EXPECT_TRUE(contains(result.error, message));
  }
  const CommandResult explicit_load = run_shell("rlhost list --plugin path/cut.so");
  EXPECT_EQ(explicit_load.status, 2);
  EXPECT_TRUE(contains(explicit_load.error, "cut.so"));
}

}  // namespace
}  // namespace rlhost::testing
