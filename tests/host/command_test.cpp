// End-to-end tests of the rlhost command.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

class Command : public ::testing::Test, public TemporaryDirectory {
 protected:
  Command() {
    write(
        "m.json",
        R"({"environment": {"type": "cliff_walking"}, "agents": [{"type": "sarsa"}], "runs": 3, "episodes": 20})");
  }
  /// Expects exit status 0, and returns the standard output.
  std::string run_successfully(const std::string& line,
                               const std::string& input = "") const {  // NOLINT(*-nodiscard)
    const CommandResult outcome = run_shell(line, input);
    EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.error;
    return outcome.out;
  }
  /// Expects exit status 2 and a single line on standard error, and returns that line.
  [[nodiscard]] std::string get_input_error(const std::string& line) const {
    const CommandResult outcome = run_shell(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_EQ(std::ranges::count(outcome.error, '\n'), 1) << outcome.error;
    return outcome.error;
  }
};

TEST_F(Command, StoredManifestReproducesIdenticalFiles) {
  const Json summary = Json::parse(
      run_successfully("rlhost run m.json --json --set agents[0].type=q_learning --threads 2"));
  EXPECT_EQ(summary, Json::parse(read("results/m/summary.json")));
  EXPECT_EQ(summary["results"][0]["type"], "q_learning");
  EXPECT_EQ(Json::parse(read("results/m/manifest.json"))["agents"][0]["params"]["epsilon"], 0.1);
  run_successfully("cd / && rlhost run " + path().string() +
                   "/results/m/manifest.json --threads 1 --out " + path().string() + "/again");
  for (const std::string file :
       {"summary.json", "curves.csv", "runs.csv", "manifest.json", "report.html"}) {
    EXPECT_TRUE(read("results/m/" + file) == read("again/" + file)) << file;
  }
}

TEST_F(Command, OverwritesResultsOnlyWithForce) {
  run_successfully("rlhost run m.json && rlhost run m.json --set seed=1 --set title=null");
  EXPECT_NE(read("results/m/summary.json"), read("results/m-2/summary.json"));
  const std::string original_summary = read("results/m/summary.json");
  write("results/m/notes.txt", "mine");
  EXPECT_TRUE(
      contains(get_input_error("rlhost run m.json --out results/m --set seed=2"), "--force"));
  EXPECT_TRUE(
      contains(get_input_error("rlhost run m.json --out results/m --force --set runs=0"), "runs"));
  EXPECT_EQ(read("results/m/summary.json"), original_summary);

  run_successfully("rlhost run m.json --out results/m --force --set agents[0].type=q_learning");
  EXPECT_NE(read("results/m/summary.json"), original_summary);
  EXPECT_EQ(read("results/m/notes.txt"), "mine");
  EXPECT_FALSE(fs::exists(path() / "results/m/tables/0-sarsa.json"));
}

TEST_F(Command, ForcePreservesUnrelatedFilesAndInputFiles) {
  write("mine/runs.csv", "mine");
  EXPECT_TRUE(contains(get_input_error("rlhost run m.json --out mine --force"),
                       "runs.csv is not a previous result"));
  run_successfully("rlhost run m.json --out out");
  run_successfully(
      "rlhost run m.json --out out --force --set agents[0].label=more --set "
      "agents[0].start_from=out/tables/0-sarsa.json");
  run_successfully("rlhost run out/manifest.json");
}

TEST_F(Command, ValidatesEveryManifestBeforeRunningAny) {
  write("bad.json", R"({"runz": 1})");
  EXPECT_EQ(get_input_error("rlhost run m.json bad.json"),
            "error: bad.json: runz: unknown key; did you mean 'runs'?\n");
  EXPECT_FALSE(fs::exists(path() / "results"));
  write("other/m.json", read("m.json"));
  EXPECT_EQ(
      Json::parse(run_successfully("rlhost run m.json other/m.json --json --out both")).size(), 2);
  EXPECT_TRUE(fs::exists(path() / "both/other-m/summary.json"));
}

TEST_F(Command, ReportsInvalidArguments) {
  EXPECT_TRUE(contains(get_input_error("rlhost rnu m.json"), "did you mean 'run'?"));
  EXPECT_TRUE(
      contains(get_input_error("rlhost run m.json --thread 2"), "did you mean '--threads'?"));
  EXPECT_TRUE(contains(get_input_error("rlhost run absent.json"), "absent.json: No such file"));
  EXPECT_TRUE(contains(get_input_error("rlhost run m.json --trace 3"), "has no run 3"));
  EXPECT_TRUE(contains(get_input_error("rlhost run m.json --out m.json"), "m.json"));
  EXPECT_TRUE(contains(get_input_error("rlhost describe sarza"), "did you mean 'sarsa'?"));
  EXPECT_TRUE(
      contains(get_input_error("rlhost solve cliff_walking --discount 1.5"), "must be at most 1"));
  EXPECT_TRUE(
      contains(get_input_error("rlhost solve cliff_walking --agent sarsa"), "is a learner"));
  EXPECT_TRUE(contains(get_input_error("rlhost solve gaussian_bandit"), "it needs a model"));
  EXPECT_TRUE(contains(get_input_error("rlhost list --plugin nothing"), "there is no library"));
}

TEST_F(Command, FindsPluginsByOptionPathAndManifest) {
  fs::create_directory(path() / "mine");
  fs::copy(get_test_plugin_path("plain_c"), path() / "mine");
  write(
      "mine/m.json",
      R"({"plugins": ["plain_c"], "environment": {"type": "c_corridor"}, "agents": [{"type": "sarsa"}], "steps": 5})");
  EXPECT_FALSE(contains(run_successfully("rlhost list"), "c_corridor"));
  EXPECT_TRUE(contains(run_successfully("rlhost list --plugin mine/plain_c"), "c_corridor"));
  EXPECT_TRUE(contains(run_successfully("RLHOST_PLUGIN_PATH=:mine rlhost describe c_corridor"),
                       "a whole number from 2 to 100"));
  run_successfully("rlhost run mine/m.json --out first && rlhost run first/manifest.json");
}

TEST_F(Command, TraceMatchesTheStudysRun) {
  run_successfully("rlhost run m.json --trace 2 --out out");
  const std::string totals = run_successfully(
      R"(awk -F, 'NR > 1 { sum += $6 } END { printf "sarsa,2,%d,%.17g", NR - 1, sum / (NR - 1) }' out/trace.csv)");
  const std::string row = run_successfully("tail -1 out/runs.csv");
  const std::size_t reward_offset = totals.rfind(',') + 1;
  EXPECT_EQ(row.substr(0, reward_offset), totals.substr(0, reward_offset));
  EXPECT_EQ(std::stod(row.substr(reward_offset)), std::stod(totals.substr(reward_offset)));
}

TEST_F(Command, SolveUsesTheModelFilesNames) {
  write("model.csv", "state,action,next_state,probability,reward\n=A1,\"x,y\",=A1,1,1\n");
  const Json summary =
      Json::parse(run_successfully("rlhost solve model.csv --discount .5 --json --out out"));
  EXPECT_NEAR(summary["start_value"], 2, summary["error_bound"]);
  EXPECT_EQ(summary["converged"], true);
  EXPECT_EQ(summary["states"], 1);
  EXPECT_TRUE(summary.contains("solve_seconds"));
  EXPECT_EQ(read("out/values.csv"), "state,value,action\n'=A1,2,\"x,y\"\n");
  EXPECT_EQ(
      Json::parse(run_successfully("rlhost solve model.csv --horizon 7 --json"))["start_value"], 7);
  EXPECT_EQ(Json::parse(run_successfully("rlhost solve model.csv --average --json"))["gain"], 1);

  const CommandResult unbounded = run_shell("rlhost solve model.csv");
  EXPECT_EQ(unbounded.status, 1);
  EXPECT_TRUE(contains(unbounded.error, "the state '=A1' has no finite value"));
}

TEST_F(Command, ExportedRewardProcessHasThePolicyValue) {
  const Json policy =
      Json::parse(run_successfully("rlhost solve ice_lake --policy uniform --json --out out"));
  const Json process =
      Json::parse(run_successfully("rlhost solve out/reward_process.csv --discount 0.95 --json"));
  EXPECT_NEAR(process["start_value"], policy["start_value"], 2e-6);
}

TEST_F(Command, PlayPrintsTheResultOfEachAction) {
  const std::string lake_command = R"(rlhost play ice_lake --set 'map=["S.", "HG"]' --episodes 1)";
  const std::string lake_output = run_successfully(lake_command, "R\nsideways\n?\nd\n");
  EXPECT_TRUE(contains(lake_output, "alive"));
  EXPECT_TRUE(contains(lake_output, "'sideways' is not a legal action"));
  EXPECT_TRUE(contains(lake_output, "The optimal action is down, with value 1."));
  EXPECT_TRUE(contains(lake_output, "finished"));
  EXPECT_TRUE(contains(lake_output, "Ended after 2 steps, with return 1."));
  EXPECT_TRUE(contains(run_successfully(lake_command, "d\n"), "dead"));
  EXPECT_TRUE(
      contains(run_successfully(lake_command, "r l u\n"), "Ended after 3 steps, with return -1."));
}

TEST_F(Command, PlayListsOnlyLegalActionsAndAcceptsRealActions) {
  const std::string gambler_output =
      run_successfully("rlhost play gambler --set start=2", "3\nquit\n");
  EXPECT_TRUE(contains(gambler_output, "\n1, 2 > 3\n'3' is not a legal action"));
  EXPECT_TRUE(
      contains(run_successfully("rlhost play toy_slider --plugin " + get_test_plugin_path("toys"),
                                "0.5\n7\n0.75\n"),
               "with return 1.25."));
}

TEST_F(Command, PlayFollowsAPlannerOrASavedPolicy) {
  EXPECT_TRUE(
      contains(run_successfully("rlhost play cliff_walking --agent auto"), "Ended after 13 steps"));
  run_successfully("rlhost solve cliff_walking --out out");
  EXPECT_TRUE(
      contains(run_successfully("rlhost play cliff_walking --policy out/tables/0-auto.json"),
               "Ended after 13 steps"));
}

TEST_F(Command, EveryEnvironmentCanBeDescribedAndPlayed) {
  const framework::Catalogue bundled = framework::Catalogue::load_installed();
  for (const std::string& name : get_type_names(bundled.environments())) {
    EXPECT_TRUE(contains(run_successfully("rlhost describe " + name), name));
    const std::string target =
        name == "table" ? (get_source_directory() / "manifests/machine_repair/model.csv").string()
                        : name;
    EXPECT_TRUE(contains(run_successfully("rlhost play " + target +
                                          " --policy uniform --steps 30 --episodes 5 --seed 0"),
                         "Episode 5"));
  }
}

}  // namespace
}  // namespace rlhost::testing
