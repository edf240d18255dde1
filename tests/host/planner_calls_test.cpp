// The host's behaviour when the default planner fails, reaches its work limit, or is slow.
#include <numeric>
#include <sstream>

#include "framework/base/platform.hpp"
#include "tests/support/studies.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;

/// An installation in the temporary directory, with the mock planner as `auto`.
///
/// The problem is one choice between the rewards 1 and 2. A run has one step, and its greedy
/// policy then repeats that action. So a run's greedy value equals its reward.
class MockPlanner : public StudyTest {
 protected:
  static constexpr int run_count = 200;

  MockPlanner() {
    const fs::path prefix = framework::get_install_prefix();
    fs::create_directories(path() / "prefix/bin");
    fs::copy_file(prefix / "bin/rlhost", path() / "prefix/bin/rlhost");
    fs::create_directory_symlink(prefix / "share", path() / "prefix/share");
    const fs::path plugins = path() / "prefix/lib/rlhost";
    fs::create_directories(plugins);
    for (const fs::directory_entry& entry : fs::directory_iterator(prefix / "lib/rlhost")) {
      if (entry.path().stem() != "agents_planners")
        fs::create_symlink(entry.path(), plugins / entry.path().filename());
    }
    fs::copy_file(get_test_plugin_path("apart/mock_planner"), plugins / "mock.so");
    write("model.csv", "state,action,next_state,probability,reward\ns,a,end,1,1\ns,b,end,1,2\n");
    write_manifest(text(R"("environment": {"type": "table", "params": {"path": "model.csv"}},
        "agents": [{"type": "q_learning"}], "steps": 1, "runs": )",
                        run_count));
  }

  /// Returns a shell prefix that puts this installation on the PATH and injects `fault` into
  /// `call`.
  static std::string make_injection_prefix(const std::string& fault, const std::string& call) {
    return text("export PATH=$PWD/prefix/bin:$PATH MOCK_LOG=log MOCK_FAULT=", fault,
                " MOCK_CALL=", call, "; ");
  }

  /// Returns the first result of a study that must exit with 0.
  [[nodiscard]] Json run_study(const std::string& injection, const std::string& options = "",
                               const std::string& output_directory = "out") const {
    expect_success(text(injection, "rm -f log; rlhost run m.json --force --out ", output_directory,
                        " ", options));
    return read_json(output_directory + "/summary.json")["results"][0];
  }

  /// The rewards are 1 or 2, so their mean gives the count.
  static int count_first_action_runs(const Json& result) {
    return static_cast<int>(std::lround(run_count * (2 - result["mean_reward"].get<double>())));
  }

  /// Returns the work limits of the last command's planner calls of type `kind`.
  [[nodiscard]] std::vector<double> read_work_limits(const std::string& kind) const {
    std::istringstream log(read("log"));
    std::vector<double> limits;
    std::string logged_kind;
    for (double limit = 0; log >> logged_kind >> limit;) {
      if (logged_kind == kind) limits.push_back(limit);
    }
    return limits;
  }
};

struct FailureCase {
  const char* fault;
  const char* call;
  const char* cause;
  const char* options = "";
};

std::string get_case_name(const ::testing::TestParamInfo<FailureCase>& info) {
  return text(info.param.fault, "_in_", info.param.call, "_", info.index);
}

class JobGradingFailure : public MockPlanner, public ::testing::WithParamInterface<FailureCase> {};

TEST_P(JobGradingFailure, GivesUngradedResultsAndANote) {
  const FailureCase& failure = GetParam();
  const Json expected = run_study(make_injection_prefix("", ""), "--set grading=false", "ungraded");
  Json result = run_study(make_injection_prefix(failure.fault, failure.call), failure.options);
  const std::string note = result["grading_note"];
  EXPECT_TRUE(note.starts_with("not graded, as ")) << note;
  EXPECT_TRUE(contains(note, failure.cause));
  result.erase("grading_note");
  EXPECT_EQ(result, expected);
  EXPECT_EQ(read("out/runs.csv"), read("ungraded/runs.csv"));
  EXPECT_EQ(read("out/curves.csv"), read("ungraded/curves.csv"));
}

INSTANTIATE_TEST_SUITE_P(
    Each, JobGradingFailure,
    ::testing::Values(
        FailureCase{"throw", "configure", "failed in configure: injected exception"},
        FailureCase{"abort", "configure", "the agent auto of mock.so aborted in configure"},
        FailureCase{"throw", "optimum", "failed in plan: injected exception"},
        FailureCase{"memory", "optimum", "the mock's workspace"},
        FailureCase{"memory", "optimum", "the mock's workspace", "--set grading=true"},
        FailureCase{"not_converged", "optimum", "the planner did not converge"},
        FailureCase{"work_limit", "optimum", "the planner reached its work limit"},
        FailureCase{"abort", "optimum", "the agent auto of mock.so aborted in plan"},
        FailureCase{"abort", "optimum", "aborted in plan", "--set grading=true"},
        FailureCase{"hang", "optimum", "hung for 1 s in plan", "--time-limit 1"},
        FailureCase{"abort", "first_action", "aborted in plan", "--threads 1"},
        FailureCase{"abort", "policy", "aborted in plan", "--threads 4 --trace 0"},
        FailureCase{"abort", "first_action", "aborted in plan",
                    "--set grading.every=1 --set objective.maximise=greedy_value --set "
                    "'figures=[{\"type\": \"curve\", \"y\": \"gap\"}]'"},
        FailureCase{"hang", "first_action", "hung for 1 s in plan", "--time-limit 1 --threads 1"}),
    get_case_name);

class RunGradingFailure : public MockPlanner, public ::testing::WithParamInterface<FailureCase> {};

TEST_P(RunGradingFailure, IsCountedInTheNoteAndExcludedFromTheMeans) {
  const FailureCase& failure = GetParam();
  const std::string injection = make_injection_prefix(failure.fault, failure.call);
  const Json result = run_study(injection, text("--threads 1 ", failure.options));
  const int failed_count = count_first_action_runs(result);
  ASSERT_TRUE(failed_count > 0 && failed_count < run_count);
  EXPECT_TRUE(contains(result["grading_note"],
                       text(failed_count, " of 200 runs have no greedy_value or gap, as ")));
  EXPECT_TRUE(contains(result["grading_note"], failure.cause));
  EXPECT_EQ(result["greedy_value"], 2);
  EXPECT_EQ(result["statistics"]["gap"]["runs"], run_count - failed_count);
  EXPECT_EQ(result["statistics"]["rms_error"]["runs"], run_count);
  EXPECT_FALSE(read("out/curves.csv").contains(failure.cause));
  EXPECT_EQ(run_study(injection, text("--threads 3 ", failure.options), "parallel"), result);
  EXPECT_TRUE(have_identical_files("out", "parallel"));
}

INSTANTIATE_TEST_SUITE_P(
    Each, RunGradingFailure,
    ::testing::Values(FailureCase{"throw", "first_action", "injected exception"},
                      FailureCase{"throw", "first_action", "at one or more checkpoints",
                                  "--set grading.every=1"},
                      FailureCase{"memory", "first_action", "the mock's workspace"},
                      FailureCase{"not_converged", "first_action", "did not converge"},
                      FailureCase{"not_evaluated", "first_action", "does not evaluate policies"},
                      FailureCase{"nan", "first_action", "the policy's value is NaN"},
                      FailureCase{"work_limit", "first_action", "reached its work limit"}),
    get_case_name);

using Grading = MockPlanner;

TEST_F(Grading, OfAVaryingModelCountsRunsWhoseOptimumFails) {
  // The first call precedes the runs, and the mock fails in all later ones.
  const Json result = run_study(
      make_injection_prefix("throw_after_first", "optimum"),
      R"(--set 'environment={"type": "ice_lake", "params": {"height": 3, "width": 3, "holes": 1}}' --set runs=5)");
  EXPECT_TRUE(contains(result["grading_note"], "5 of 5 runs are not graded, as "));
  EXPECT_EQ(result["steps"], 5);
  EXPECT_FALSE(result.contains("rms_error"));
}

TEST_F(Grading, OnRequestSurvivesASolutionThatExceedsTheMemoryLimit) {
  const Json result = run_study(make_injection_prefix("", "") + "export RLHOST_MEMORY_LIMIT=1GB; ",
                                "--set grading=true --set horizon=1e9");
  EXPECT_EQ(result["steps"], run_count);
  EXPECT_TRUE(contains(result["grading_note"], "a solution for 1000000000 stages"));
}

TEST_F(Grading, IsNotAffectedByASingleWorkerDeath) {
  const Json expected = run_study(make_injection_prefix("", ""), "", "expected");
  EXPECT_DOUBLE_EQ(expected["greedy_value"], expected["mean_reward"]);
  EXPECT_FALSE(expected.contains("grading_note"));
  for (const char* call : {"configure", "optimum", "first_action"}) {
    EXPECT_EQ(run_study(make_injection_prefix("abort_once", call), "--threads 1"), expected)
        << call;
    EXPECT_TRUE(fs::remove(path() / "aborted"));
  }
}

TEST_F(Grading, WithAPlannerThatIsNotThreadSafeKeepsTheRuns) {
  const Json result =
      run_study(make_injection_prefix("race", "policy"), "--threads 4 --set runs=2000");
  EXPECT_EQ(result["steps"], 2000);
  EXPECT_TRUE(contains(result["grading_note"], "aborted in plan"));
}

TEST_F(Grading, CrashDoesNotHideAFaultOfAnotherLearner) {
  const CommandResult command_result =
      run_shell(make_injection_prefix("abort", "policy") + R"(rlhost run m.json --out out --set \
      'agents=[{"type": "q_learning"},
               {"type": "faulty_agent", "params": {"fault": "abort", "call": "learn"}}]')");
  EXPECT_EQ(command_result.status, 1);
  EXPECT_TRUE(
      contains(command_result.out, "Grading: not graded, as the agent auto of mock.so aborted"));
  const Json results = read_json("out/summary.json")["results"];
  EXPECT_EQ(results[0]["steps"], run_count);
  EXPECT_EQ(results[1]["failed"]["run"], 0);
}

TEST_F(Grading, CrashInASharedOptimumIsNotRepeatedForEachJob) {
  const Json result = run_study(make_injection_prefix("abort", "optimum"),
                                R"(--set 'steps={"sweep": [1, 2, 3, 4, 5, 6]}')");
  EXPECT_EQ(read_json("out/summary.json")["results"][5]["grading_note"], result["grading_note"]);
  EXPECT_EQ(read_work_limits("optimum").size(), 2);
}

TEST_F(Grading, FailuresGiveIdenticalOutputAfterResuming) {
  const std::string command =
      R"(rlhost run m.json --set 'agents=[{"type": "q_learning"}, {"type": "toy_sleeper"}]')";
  for (const char* fault : {"throw", "abort"}) {
    const std::string injection = make_injection_prefix(fault, "first_action");
    expect_success(
        text(injection, "rm -rf expected resumed; ", command, " --threads 3 --out expected"));
    // The second agent waits while `hold` exists, and the interruption stores the first's blocks.
    EXPECT_EQ(run_shell(text(injection, "mkdir hold; ", command, " --threads 1 --out resumed & ",
                             make_wait_command("ls hold | grep -q ."), "; kill -TERM $!; wait $!"))
                  .status,
              143);
    EXPECT_TRUE(fs::exists(path() / "resumed/checkpoint/0.blocks"));
    expect_success(text(injection, "rm -r hold log; ", command, " --resume --out resumed"));
    EXPECT_TRUE(read_work_limits("policy").empty()) << "a stored block was graded again";
    EXPECT_TRUE(have_identical_files("expected", "resumed")) << fault;
  }
}

TEST_F(Grading, FailuresGiveIdenticalOutputOnSeveralRanks) {
  if (!fs::exists(path() / "prefix/lib/rlhost/support/mpi.so")) GTEST_SKIP() << "built without MPI";
  const std::string command =
      R"(rlhost run m.json --set 'agents=[{"type": "q_learning"}, {"type": "toy_sleeper"}]')";
  for (const char* fault : {"throw", "abort"}) {
    const std::string injection = make_injection_prefix(fault, "first_action");
    expect_success(
        text(injection, "rm -rf expected ranks; ", command, " --threads 3 --out expected"));
    expect_success(text(injection, make_mpirun_prefix(3), command, " --threads 1 --out ranks"));
    EXPECT_TRUE(have_identical_files("expected", "ranks")) << fault;
  }
}

TEST_F(Grading, HasAWorkLimitOnlyByDefault) {
  // At 2 ns for each unit of work.
  const auto to_seconds = [](double work) { return 2e-9 * work; };
  for (const char* runs : {"1", "200", "100000"}) {
    const Json result = run_study(make_injection_prefix("", ""), text("--set runs=", runs));
    EXPECT_NEAR(to_seconds(read_work_limits("optimum").at(0)), 0.5, 0.01);
    const std::vector<double> limits = read_work_limits("policy");
    EXPECT_EQ(limits.size(), result["graded_runs"]);
    EXPECT_GE(std::ranges::min(limits), 1e5);
    EXPECT_LT(to_seconds(std::accumulate(limits.begin(), limits.end(), 0.0)), 1);
  }
  EXPECT_FALSE(run_study(make_injection_prefix("work_limit", "policy"), "--set grading=true")
                   .contains("grading_note"));
  EXPECT_EQ(read_work_limits("optimum"), std::vector<double>{0});
  EXPECT_EQ(read_work_limits("policy"), std::vector<double>(run_count, 0));
}

TEST_F(Grading, WorkLimitGrowsWithTheStudyAndIsDividedAmongItsOptima) {
  const auto get_limits = [&](const std::string& options) {
    EXPECT_FALSE(run_study(make_injection_prefix("", ""), options).contains("grading_note"));
    return read_work_limits("optimum");
  };
  const double limit = get_limits("").at(0);
  EXPECT_GT(get_limits("--set steps=1000").at(0), limit);
  const std::vector<double> limits = get_limits(R"(--set 'seed={"sweep": [1, 2, 3, 4]}')");
  EXPECT_EQ(limits.size(), 4);
  EXPECT_NEAR(limits.at(0), limit / 4, limit / 100);
}

using TiedActions = MockPlanner;

TEST_F(TiedActions, AreNotEvaluatedIfThereAreNoneOrInAPlainSolve) {
  expect_success(make_injection_prefix("", "") + "rlhost solve model.csv --policy optimal");
  EXPECT_EQ(read_work_limits("policy"), std::vector<double>{0}) << "only the requested evaluation";
  write("model.csv", "state,action,next_state,probability,reward\ns,a,end,1,1\ns,b,end,1,1\n");
  expect_success(make_injection_prefix("", "") + "rm log; rlhost solve model.csv --out out");
  EXPECT_EQ(read("log"), "optimum 0\n");
}

TEST_F(TiedActions, AreNotMixedIfTheEvaluationFails) {
  write("model.csv", "state,action,next_state,probability,reward\ns,a,end,1,1\ns,b,end,1,1\n");
  const auto takes_second_action = [&](const char* fault) {
    expect_success(make_injection_prefix(fault, "policy") +
                   R"(rlhost run m.json --force --out out --trace 0 --set runs=1 \
        --set steps=100 --set 'agents=[{"type": "fixed_policy", "params": {"policy": "optimal"}}]')");
    return read("out/trace.csv").contains(",s,b,");
  };
  EXPECT_TRUE(takes_second_action(""));
  for (const char* fault :
       {"throw", "memory", "not_converged", "not_evaluated", "work_limit", "nan"})
    EXPECT_FALSE(takes_second_action(fault)) << fault;
}

using SolveProgress = MockPlanner;

TEST_F(SolveProgress, IsShownOnATerminalAndErased) {
  const std::string report = " s: mock method, iteration 42, bound 0.12";
  for (const char* command : {"solve model.csv", "run m.json"}) {
    // The planner waits until its report has reached the pseudo-terminal.
    expect_success(text(
        make_injection_prefix("wait", "optimum"), "rm -f release screen; script -qefc 'rlhost ",
        command, " >stdout' screen >/dev/null & ",
        make_wait_command(text("grep -qs '", report, "' screen")), "; touch release; wait $!"));
    const std::string screen = read("screen");
    EXPECT_TRUE(contains(screen, "solving for "));
    EXPECT_TRUE(contains(screen.substr(screen.rfind(report)), "\r\033[K"));
    EXPECT_FALSE(read("stdout").contains("solving"));
  }
}

TEST_F(SolveProgress, IsNotWrittenToAFile) {
  const CommandResult command_result =
      run_shell(text(make_injection_prefix("wait", "optimum"), "rlhost solve model.csv & ",
                     make_wait_command("[ -s log ]"), "; sleep 1; touch release; wait $!"));
  EXPECT_EQ(command_result.status, 0);
  EXPECT_EQ(command_result.error, "");
}

}  // namespace
}  // namespace rlhost::testing
