// An interrupted study resumes to byte-identical output, in one process or on MPI ranks.
#include <rlhost/random.hpp>

#include "framework/base/platform.hpp"
#include "tests/support/studies.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;

/// The study sleeps for over 1 s in total, so it can be interrupted on any machine.
class Resume : public StudyTest {
 protected:
  Resume() {
    write_manifest(R"("environment": {"type": "cliff_walking"}, "runs": 1000, "steps": 300,
        "agents": [{"type": "q_learning"}, {"type": "toy_sleeper", "params": {"microseconds": {"sweep": [1000, 100]}}},
                   {"type": "sarsa"}, {"type": "auto"}], "grading": {"every": 100, "runs": 70}, "keep": 3)");
    expect_success("rlhost run m.json --out expected --threads 8");
  }

  /// Returns shell code that starts `command` in the background, with its PID in $host. It waits
  /// until `process_count` processes are blocked in the second agent and the first agent has
  /// checkpointed blocks.
  static std::string make_blocked_command(const std::string& command, int process_count) {
    return text("mkdir hold; env --default-signal=INT ", command, " & host=$!; ",
                make_wait_command(text("[ $(ls hold | wc -l) = ", process_count,
                                       " ] && find . -path '*/checkpoint/0.blocks' | grep -q .")),
                "; ");
  }
  static std::string make_start_command(const std::string& options = "--out out") {
    return make_blocked_command("rlhost run m.json --threads 1 " + options, 1);
  }
  static constexpr const char* release_command = "mv hold released; rm -r released; ";
  /// Returns shell code that sends `signal` to the host and exits with the host's status.
  static std::string make_signal_command(const std::string& signal) {
    return text("kill -", signal, " $host; wait $host; status=$?; ", release_command,
                "exit $status");
  }

  void start_and_kill() const {
    ASSERT_EQ(run_shell(make_start_command() + make_signal_command("KILL")).status, 137);
  }

  [[nodiscard]] std::string get_input_error(const std::string& command) const {
    const CommandResult result = run_shell(command);
    EXPECT_EQ(result.status, 2) << command;
    return result.error;
  }
};

TEST_F(Resume, AfterKillsAtRandomTimesGivesIdenticalOutput) {
  Random random = Random::seeded(2027);
  int kill_count = 0;
  for (int study = 0; study < 3; ++study) {
    const std::string out = text("out", study);
    // The maximum delay increases, so that the study also finishes on a slow machine.
    for (double max_delay = 0.2;; max_delay *= 1.15, ++kill_count) {
      const CommandResult result = run_shell(
          text("timeout --foreground -s KILL ", 0.001 + max_delay * random.uniform(),
               " rlhost run m.json --resume --out ", out, " --threads ", 1 + random.below(3)));
      if (result.status == 0) break;
      ASSERT_EQ(result.status, 137) << result.error;
      for (const char* file : {"summary.json", "curves.csv", "runs.csv", "report.html"}) {
        if (!fs::exists(path() / out / file)) continue;
        EXPECT_TRUE(read(out + '/' + file) == read(text("expected/", file)))
            << file << " is incomplete";
      }
    }
    EXPECT_TRUE(have_identical_files("expected", out));
  }
  EXPECT_GE(kill_count, 3);
}

TEST_F(Resume, DoesNotRerunCheckpointedBlocks) {
  ASSERT_EQ(run_shell(make_start_command() + make_signal_command("INT")).status, 130);
  // A block's recorded duration stays bit-identical unless the block is rerun.
  expect_success(
      "cp -r out copy && rlhost run m.json --resume --out out && rlhost run m.json --resume --out "
      "copy");
  const Json first = read_json("out/timing.json")["results"];
  const Json second = read_json("copy/timing.json")["results"];
  EXPECT_EQ(first[0]["thread_seconds"], second[0]["thread_seconds"]);
  EXPECT_NE(first[3]["thread_seconds"], second[3]["thread_seconds"]);
  EXPECT_TRUE(have_identical_files("expected", "out"));
}

TEST_F(Resume, AfterCtrlCFindsTheSuggestedOutputDirectory) {
  const CommandResult stopped =
      run_shell("mkdir -p results/m; " + make_start_command("") + make_signal_command("INT"));
  EXPECT_EQ(stopped.status, 130);
  EXPECT_TRUE(contains(stopped.error, "repeat the command with --out results/m-2 --resume"));
  EXPECT_TRUE(contains(get_input_error("rlhost run m.json --out results/m-2"), "add --resume"));
  expect_success("rlhost run m.json --resume");
  EXPECT_TRUE(have_identical_files("expected", "results/m-2"));
}

TEST_F(Resume, AfterAFullDiskGivesIdenticalOutput) {
  // Every write to /dev/full fails with ENOSPC.
  for (const char* file : {"checkpoint/2.blocks", "curves.csv", "report.html"}) {
    expect_success("rm -rf out");
    const CommandResult full = run_shell(text(make_start_command(), "ln -s /dev/full out/", file,
                                              ".partial; ", release_command, "wait $host"));
    EXPECT_EQ(full.status, 1) << file;
    EXPECT_TRUE(contains(full.error, "No space left on device; to continue"));
    EXPECT_FALSE(fs::exists(path() / "out" / file));
    EXPECT_EQ(run_shell("rlhost report out").status, 2);
    expect_success("rlhost run m.json --out out --resume --threads 8");
    EXPECT_TRUE(have_identical_files("expected", "out"));
  }
  EXPECT_TRUE(
      contains(run_shell("ulimit -f 20; rlhost run m.json --out small").error, "File too large"));
}

TEST_F(Resume, RestartsAJobWithACorruptCheckpoint) {
  start_and_kill();
  expect_success(
      "printf x | dd of=out/checkpoint/0.blocks bs=1 seek=999 conv=notrunc; : "
      ">out/checkpoint/1.blocks");
  const CommandResult result = run_shell("rlhost run m.json --out out --resume --threads 8");
  EXPECT_TRUE(contains(result.error, "0.blocks is corrupt"));
  EXPECT_TRUE(have_identical_files("expected", "out"));
}

TEST_F(Resume, RejectsAChangedStudyAndReportsTheDifference) {
  write("model.csv", "state,action,next_state,probability,reward\na,x,a,1,1\n");
  write(
      "m.json",
      R"({"plugins": ["own.so"], "environment": {"type": "table", "params": {"path": "model.csv"}},
      "discount": 0.5, "runs": 1000, "steps": 5, "agents": [{"type": "sarsa"}, {"type": "toy_sleeper"}]})");
  expect_success(text("cp ", get_test_plugin_path("faulty"),
                      " own.so && mkdir kept && cp own.so model.csv kept"));
  start_and_kill();
  const std::string resume_command = "rlhost run m.json --out out --resume --threads 8";
  for (const bool finished : {false, true}) {
    EXPECT_TRUE(contains(get_input_error(resume_command + " --set agents[0].params.epsilon=0.3"),
                         "agents[0].params.epsilon was 0.1 and is now 0.3"));
    EXPECT_TRUE(contains(get_input_error("echo a,y,a,1,2 >>model.csv; " + resume_command),
                         "model.csv has changed"));
    EXPECT_TRUE(contains(get_input_error("cp kept/* .; echo >>own.so; " + resume_command),
                         "own.so has changed"));
    EXPECT_EQ(fs::exists(path() / "out/summary.json"), finished);
    expect_success("cp kept/* .; " + resume_command);
  }
  EXPECT_TRUE(contains(get_input_error("rlhost run m.json --resume --out kept"), "holds no study"));
}

TEST_F(Resume, LocksTheOutputDirectory) {
  const CommandResult second =
      run_shell(text(make_start_command(), "rlhost run m.json --out out --force; status=$?; ",
                     release_command, "wait $host; exit $status"));
  EXPECT_EQ(second.status, 2);
  EXPECT_TRUE(contains(second.error, "out is in use by another rlhost"));
  EXPECT_TRUE(have_identical_files("expected", "out"));
}

TEST_F(Resume, WorkerExitsWhenTheHostIsKilled) {
  expect_success(make_start_command() + "worker=$(pgrep -P $host) || exit 1; kill -KILL $host; " +
                 make_wait_command("! grep -qs 'State:.[^Z]' /proc/$worker/status"));
}

TEST_F(Resume, IsAutomaticWhenOnlyTheWorkerIsKilled) {
  expect_success(text(make_start_command(), "kill -KILL $(pgrep -P $host) || exit 1; ",
                      release_command, "wait $host"));
  EXPECT_TRUE(have_identical_files("expected", "out"));
}

class Mpi : public Resume {
 protected:
  void SetUp() override {
    if (!fs::exists(framework::get_install_prefix() / "lib/rlhost/support/mpi.so"))
      GTEST_SKIP() << "built without MPI";
  }

  static std::string make_mpi_command(int rank_count) {
    return make_mpirun_prefix(rank_count) + "rlhost run m.json --threads 1 ";
  }
};

TEST_F(Mpi, GivesIdenticalOutputOnOneTwoAndThreeRanks) {
  for (const int rank_count : {1, 2, 3}) {
    const std::string out = text("out", rank_count);
    const CommandResult result = run_shell(
        text(make_blocked_command(make_mpi_command(rank_count) + "--json --out " + out, rank_count),
             release_command, "wait $host"));
    EXPECT_EQ(result.status, 0) << result.error;
    EXPECT_EQ(result.out, read("expected/summary.json"));
    EXPECT_TRUE(have_identical_files("expected", out));
    const Json remote_block_counts =
        read_json(out + "/timing.json").value("blocks_of_other_ranks", Json::array());
    EXPECT_EQ(remote_block_counts.size(), rank_count - 1);
    for (const Json& block_count : remote_block_counts) EXPECT_GT(block_count, 0);
  }
}

TEST_F(Mpi, SurvivesAFaultyPluginOnEveryRank) {
  write_manifest(R"("environment": {"type": "faulty_environment", "params": {"chance": 0.02}},
      "agents": [{"type": "toy_sleeper"}, {"type": "faulty_agent", "params": {"fault": "abort", "call": "act"}},
                 {"type": "toy_sleeper", "params": {"microseconds": 500}}], "runs": 1000, "steps": 10)");
  EXPECT_EQ(run_shell("rlhost run m.json --out alone --threads 8").status, 1);
  const CommandResult result = run_shell(make_mpi_command(3) + "--out shared");
  EXPECT_EQ(result.status, 1) << result.error;
  EXPECT_TRUE(have_identical_files("alone", "shared"));
}

TEST_F(Mpi, ResumesOnAnyNumberOfRanksAfterLosingOne) {
  const CommandResult interrupted = run_shell(text(
      make_blocked_command(make_mpi_command(2) + "--out out", 2),
      "kill -KILL $(pgrep -n -P $host); wait $host; status=$?; ", release_command, "exit $status"));
  EXPECT_NE(interrupted.status, 0);
  EXPECT_TRUE(fs::exists(path() / "out/checkpoint/0.blocks"));
  expect_success(make_mpi_command(3) + "--out out --resume");
  EXPECT_TRUE(have_identical_files("expected", "out"));
}

TEST_F(Mpi, ReportsAnInputErrorOnce) {
  const std::string message = get_input_error(make_mpi_command(2) + "--set runs=-1");
  EXPECT_TRUE(contains(message, "m.json: runs:"));
  EXPECT_EQ(message.find("m.json: runs:"), message.rfind("m.json: runs:"));
}

}  // namespace
}  // namespace rlhost::testing
