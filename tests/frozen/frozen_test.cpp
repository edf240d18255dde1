// What release 1.0.0 compiled and stored, which every later release must still open. The code here
// may follow the framework, but the files beside it never change.
#include "framework/base/digest.hpp"
#include "framework/scheduling/checkpoint.hpp"
#include "tests/support/studies.hpp"

namespace rlhost::testing {
namespace {

class Frozen : public StudyTest {
 protected:
  void SetUp() override {
    expect_success(text("cp -r '", (get_source_directory() / "tests/frozen").string(),
                        "/.' . && cp '", get_test_plugin_path("apart/frozen"), "' frozen.so"));
  }

  /// The plugin is compiled anew, so its bytes are not those that the record was made with.
  void adopt_plugin(const std::string& record) const {
    Json changed = read_json(record);
    changed["inputs"][0]["digest"] =
        std::to_string(framework::compute_file_digest(path() / "frozen.so"));
    write(record, changed.dump());
  }

  /// Later releases may add to a file, so only what was stored is compared.
  void expect_stored_results_in(const std::string& output_directory) const {
    for (const char* file : {"/summary.json", "/tables/1-frozen_averager-seed-2.json"}) {
      for (const Json& change :
           Json::diff(read_json(text("results", file)), read_json(output_directory + file)))
        EXPECT_EQ(change["op"], "add") << file << ": " << change;
    }
  }

  /// Some of the study's runs diverge, so its exit status is 1.
  [[nodiscard]] CommandResult run_study(const std::string& options) const {
    CommandResult outcome = run_shell("rlhost run study.json " + options);
    EXPECT_EQ(outcome.status, 1) << outcome.error;
    EXPECT_TRUE(contains(outcome.error, "1 of 30 runs diverged; run 7 did at step 1"));
    return outcome;
  }
};

TEST_F(Frozen, APluginOfAbi1RunsAManifestOfVersion1) {
  EXPECT_TRUE(contains(run_study("--out again").out, "-4.332 ± 0.21"));
  expect_stored_results_in("again");
}

TEST_F(Frozen, AStoredManifestRunsAgain) {
  expect_success("rlhost run cliff/manifest.json --out again");
  EXPECT_EQ(read_json("again/summary.json")["results"][1]["start_value"], -5);
}

TEST_F(Frozen, ResultsArePrintedAndDrawn) {
  adopt_plugin("results/timing.json");
  EXPECT_TRUE(contains(run_study("--out results --resume").out, "-4.332 ± 0.21"));
  expect_success("rlhost report results && rlhost report cliff");
  EXPECT_TRUE(contains(read("results/report.html"), "frozen_averager (seed=3)"));
  EXPECT_TRUE(contains(read("cliff/report.html"), "cliff_walking"));
}

TEST_F(Frozen, ACheckpointGivesItsBlocksBack) {
  const Study study =
      run(read("study.json"), {"plugins[0]=" + get_test_plugin_path("apart/frozen")});
  const framework::Checkpoint checkpoint(path() / "unfinished/checkpoint");
  const auto whole = checkpoint.load(study.results[0].job);
  const auto partial = checkpoint.load(study.results[1].job);
  if (!whole || !partial) FAIL() << "a stored checkpoint did not load";
  EXPECT_EQ(whole->merged_count, 4);  // 30 runs, in blocks of 8.
  EXPECT_EQ(partial->merged_count, 1);
  EXPECT_EQ(partial->pending.size(), 2U);
}

TEST_F(Frozen, ACheckpointResumesToTheStoredResults) {
  adopt_plugin("unfinished/checkpoint/study.json");
  EXPECT_FALSE(contains(run_study("--out unfinished --resume").error, "starts again"));
  expect_stored_results_in("unfinished");
}

TEST_F(Frozen, SavedPoliciesAreEvaluatedAndLearnedFrom) {
  // Up, three steps along the cliff, and down.
  for (const char* policy : {"0-q_learning", "1-auto"}) {
    const SolutionView solution = solve(
        "cliff_walking", R"({"rows": 2, "columns": 4})",
        {"agents[0].type=policy_evaluation",
         text("agents[0].params.policy=", path().string(), "/cliff/tables/", policy, ".json")});
    EXPECT_NEAR(solution->get_start_value(), -5, 1e-9) << policy;
  }
  const Study study =
      run(read("cliff/manifest.json"),
          {text("agents[0].start_from=", path().string(), "/cliff/tables/0-q_learning.json"),
           "agents[0].params.epsilon=0", "episodes=1"});
  EXPECT_EQ(compute_mean(study.results[0].get_statistic("steps")), 5);
}

}  // namespace
}  // namespace rlhost::testing
