// Tests `rlhost check`: every bundled plugin passes, and each check detects an injected fault.
#include <set>
#include <sstream>

#include "framework/base/platform.hpp"
#include "framework/base/process.hpp"
#include "framework/conformance/sequential_tests.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

using framework::quote_for_shell;

/// Unwraps the lines of the output, so that a test can search for a phrase.
CommandResult run_check(const std::string& arguments, const std::string& variables = "") {
  CommandResult outcome = TemporaryDirectory().run_shell(variables + " rlhost check " + arguments);
  const std::string wrap = "\n" + std::string(15, ' ');
  for (std::size_t index = 0; (index = outcome.out.find(wrap)) != std::string::npos;)
    outcome.out.replace(index, wrap.size(), " ");
  return outcome;
}

std::string quote_flawed_plugin() { return quote_for_shell(get_test_plugin_path("apart/flawed")); }

CommandResult run_check_with_fault(const std::string& type, const std::string& fault,
                                   const std::string& options = "") {
  return run_check(
      text(quote_flawed_plugin(), " --type ", type, " --set fault=", fault, " ", options));
}

template <class Types>
std::string find_library(const Types& types, const std::string& name) {
  for (const auto& type : types) {
    if (type.name == name) return quote_for_shell(type.library.string());
  }
  return "";
}

TEST(Check, PassesEveryBundledPlugin) {
  const auto installed = framework::Catalogue::load_installed();
  std::set<std::filesystem::path> libraries;
  for (const auto& type : installed.environments()) libraries.insert(type.library);
  for (const auto& type : installed.agents()) libraries.insert(type.library);
  ASSERT_FALSE(libraries.empty());
  for (const std::filesystem::path& library : libraries) {
    // The table environment is the only one whose defaults define no problem.
    const char* rows = R"( --set 'rows=[["a", "x", "b", 0.3, 1], ["a", "x", "a", 0.7, 0],
        ["a", "y", "c", 1, 0], ["b", "x", "a", 1, 2]]')";
    const CommandResult outcome = run_check(text(
        quote_for_shell(library.string()), library.stem() == "environments_table" ? rows : ""));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.error;
  }
}

TEST(Check, PassesBundledTypesWithNonDefaultParameters) {
  const auto installed = framework::Catalogue::load_installed();
  for (const auto& [type, setting] :
       {std::pair{"tic_tac_toe", "side=both"},
        {"gaussian_bandit", "walk_sd=0.1"},
        {"ice_lake", "map=null"},
        {"maze", R"('map=["S.", "#G"]' --set 'later_map=["S#", ".G"]' --set switch_episode=3)"},
        {"monte_carlo", "exploring_starts=true"},
        {"off_policy_monte_carlo", "policy=uniform"},
        {"td_prediction", "values=action"},
        {"sarsa", "n=3"},
        {"semi_gradient_sarsa", "hidden=[4]"}}) {
    const CommandResult outcome = run_check(text(find_library(installed.environments(), type),
                                                 find_library(installed.agents(), type), " --type ",
                                                 type, " --set ", setting));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.error;
  }
}

TEST(Check, RunsAndPassesEveryCheckWithoutInjectedFault) {
  for (const auto& [type, check_count] : {std::pair{"walk", 16}, {"learner", 13}, {"planner", 3}}) {
    const CommandResult outcome = run_check_with_fault(type, "none");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(contains(outcome.out, text(check_count, " passed, 0 failed, 0 skipped\n")));
  }
}

struct Fault {
  const char *type, *fault, *check_name, *message;
};

void expect_detected(std::initializer_list<Fault> faults) {
  for (const auto& [type, fault, name, message] : faults) {
    SCOPED_TRACE(text(type, " with ", fault));
    const CommandResult outcome = run_check_with_fault(type, fault);
    EXPECT_EQ(outcome.status, 1);
    const std::size_t first = outcome.out.find("FAILED");
    ASSERT_NE(first, std::string::npos) << outcome.out;
    const std::string line = outcome.out.substr(first, outcome.out.find('\n', first) - first);
    EXPECT_TRUE(contains(line, text(" ", name, ": ")));
    EXPECT_TRUE(contains(line, message));
    EXPECT_TRUE(contains(outcome.out, "    likely "));
  }
}

TEST(Check, DetectsEachEnvironmentFault) {
  expect_detected({
      {"walk", "duplicate_actions", "declarations", "two of its actions are named 'go'"},
      {"walk", "extension_by_prefix", "declarations", "rlhost.model/10"},
      {"walk", "probability_sum", "model", "action go in state 1 sum to 0.75"},
      {"walk", "no_step", "steps", "no swap, reset or step function"},
      {"walk", "silent_failure", "steps", "`step` failed: it returned the status 2 and no message"},
      {"walk", "stale_status", "steps", "`step` returned with status 1"},
      {"walk", "reward_unwritten", "steps", "`step` did not write the reward"},
      {"walk", "resets_wrong_lane", "steps", "of unrequested lane"},
      {"walk", "declared_continuing", "steps", "declared continuing"},
      {"walk", "state_out_of_range", "observations", "the state 4, which is out of range"},
      {"walk", "no_legal_action", "actions", "no action is legal"},
      {"walk", "rand", "determinism", "with the same seed"},
      {"walk", "global_stream", "instances", "while other runs"},
      {"walk", "shared_stream", "lanes", "in another lane"},
      {"walk", "swap_omits_stream", "swap", "after lanes were swapped"},
      {"walk", "static_scratch", "threads", "while other threads"},
      {"walk", "reading_draws", "reading", "after it was drawn"},
      {"walk", "start_ignored", "start", "gave state 0"},
      {"walk", "wrong_probability", "sampling", "the model gives probability 0.5"},
      {"walk", "seed_ignored", "sampling", "different seeds had identical outcomes"},
      {"walk", "wrong_reward", "rewards", "the model"},
      {"walk", "copy_omits_state", "copy", "in a copy of run"},
      {"walk", "copy_rounds_state", "copy", "was the outlier"},
      {"walk", "copy_includes_stream", "copy", "repeated its original's random outcomes"},
      {"walk", "illegal_policy", "policies", "in state 2, the policy 'hurry' chose action 0"},
  });
}

TEST(Check, DetectsEachAgentFault) {
  expect_detected({
      {"bad_default", "none", "declarations", "invalid default: rate"},
      {"planner_as_learner", "none", "declarations", "has no create function"},
      {"undeclared_need", "none", "actions", "its process"},
      {"learner", "no_swap", "actions", "no swap or act function"},
      {"learner", "ignores_mask", "actions", "which is not legal"},
      {"learner", "policy_sum", "tables", "sum to 0.9"},
      {"learner", "writes_lane_0", "tables", "set to 0.375, and read back as 0"},
      {"learner", "rand", "determinism", "with the same seed"},
      {"learner", "global_stream", "instances", "while other runs"},
      {"learner", "shared_stream", "lanes", "in another lane"},
      {"learner", "swap_omits_stream", "swap", "after lanes were swapped"},
      {"learner", "static_scratch", "threads", "while other threads"},
      {"learner", "reading_draws", "reading", "after its tables"},
      {"learner", "bootstraps_terminal", "termination", "is 4, expected 1"},
      {"learner", "never_bootstraps", "learning", "with probability 0 in state 0"},
      {"learner", "truncation_terminates", "truncation", "expected 4"},
      {"learner", "truncation_without_tables", "truncation",
       "the behaviour policy takes the best action, 1"},
      {"learner", "illegal_in_maximum", "masks", "is 0, expected -0.75"},
      {"planner", "bound_is_last_change", "planning", ", expected "},
      {"planner", "action_is_rank", "planning", "state 1 at stage 0 is 0, expected 1"},
      {"planner", "warm_start", "determinism", "solved the model again"},
  });
}

TEST(Check, ReportsWorkerCrashOrTimeoutAsCheckFailure) {
  expect_detected({{"walk", "exit", "steps", "its process exited with status 0"}});
  const CommandResult crash = run_check_with_fault("walk", "crash");
  EXPECT_TRUE(contains(crash.out, "passed       declarations, model\n"));
  EXPECT_TRUE(contains(crash.out, "FAILED       steps: its process"));
  EXPECT_TRUE(contains(crash.out, "policies: `steps` must pass first"));
  EXPECT_TRUE(contains(run_check_with_fault("walk", "hang", "--only steps --time-limit 1").out,
                       "steps: timed out after 1 s"));
  EXPECT_TRUE(contains(run_check(quote_flawed_plugin() + " --type undeclared_need").out,
                       "the probe 'tangle', with a vector"));
  const CommandResult loading = run_check(quote_flawed_plugin(), "FLAWED_ENTRY=abort");
  EXPECT_EQ(loading.status, 1);
  EXPECT_TRUE(contains(loading.out, "loading: its process aborted"));
  EXPECT_TRUE(contains(loading.out, "printed    fatal error"));
}

TEST(Check, ReportsSkippedChecksWithReasons) {
  const CommandResult no_tables =
      run_check_with_fault("learner", "no_tables", "--skip swap,threads");
  EXPECT_EQ(no_tables.status, 0);
  EXPECT_TRUE(contains(no_tables.out, "swap, threads: excluded by --skip"));
  EXPECT_TRUE(contains(no_tables.out, "termination, masks: the agent exports no values"));
  EXPECT_TRUE(contains(no_tables.out, "learning, truncation\n"));
  EXPECT_TRUE(contains(run_check_with_fault("walk", "no_moments").out,
                       "rewards: the model does not give the reward variance"));
  // An agent that rejects every probe is checked on its library's own environment.
  const CommandResult specialised = run_check_with_fault("learner", "accepts_only_walk");
  EXPECT_EQ(specialised.status, 0);
  EXPECT_TRUE(contains(specialised.out, "9 passed, 0 failed, 4 skipped"));
}

TEST(Check, ReportsRejectedConfigurationAsNotChecked) {
  for (const auto& [type, fault] :
       {std::pair{"walk", "requires_file"}, {"learner", "rejects_all"}}) {
    const CommandResult outcome = run_check_with_fault(type, fault);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.out, "NOT CHECKED"));
    EXPECT_TRUE(contains(outcome.error, text(type, " could not be checked")));
  }
}

TEST(Check, RejectsLibraryWithMalformedDeclarations) {
  for (const auto& [fault, message] :
       {std::pair{"no_size", "did not set the `size` of its rlhost_plugin"},
        {"recursive_parameter", "declares a parameter of bad_default that"}}) {
    const CommandResult outcome = run_check(quote_flawed_plugin(), text("FLAWED_ENTRY=", fault));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.error, message));
  }
}

TEST(Check, RejectsInvalidArguments) {
  for (const auto& [arguments, message] :
       std::initializer_list<std::pair<std::string, const char*>>{
           {"nowhere", "there is no library nowhere"},
           {quote_for_shell(get_test_plugin_path("unusable/no_entry")), "is not an rlhost plugin"},
           {quote_flawed_plugin() + " --type wolk", "did you mean 'walk'?"},
           {quote_flawed_plugin() + " --set falt=1", "did you mean 'fault'?"},
           {quote_flawed_plugin() + " --set fault=1", "walk: params.fault: expected a string"},
           {quote_flawed_plugin() + " --only swop", "did you mean 'swap'?"},
           {quote_flawed_plugin() + " --type walk --only learning",
            "no selected type has such a check"}}) {
    const CommandResult outcome = run_check(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.error, message));
  }
}

TEST(SequentialTests, DoNotRejectSkewedDistribution) {
  // The samples have mean 0 and variance 1, but the first few hundred are probably all negative.
  constexpr double probability = 1e-3;
  const double deviation = sqrt(probability * (1 - probability));
  Random random = Random::seeded(0);
  for (int series = 0; series < 20; ++series) {
    framework::conformance::MeanTest mean;
    framework::conformance::FrequencyTest frequency;
    for (int draw = 0; draw < 5000; ++draw) {
      const int success = random.bernoulli(probability) ? 1 : 0;
      ASSERT_FALSE(mean.rejects_after((success - probability) / deviation));
      ASSERT_FALSE(frequency.rejects_after(success, success == 1 ? probability : 1 - probability));
    }
  }
}

}  // namespace
}  // namespace rlhost::testing
