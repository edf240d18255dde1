// Manifest parsing: the accepted syntax, and the message for each input error.
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

const std::string cliff_manifest =
    R"({"environment": {"type": "cliff_walking"}, "agents": [{"type": "sarsa"}], "episodes": 2})";

std::vector<std::string> get_labels(const Study& study) {
  std::vector<std::string> labels;
  for (const framework::PreparedJob& job : std::views::transform(study.results, &JobResult::job))
    labels.push_back(job.label);
  return labels;
}

TEST(Manifest, ErrorsGiveThePathTheCauseAndASuggestion) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"epsiodes=3", "epsiodes: unknown key; did you mean 'episodes'?"},
      {"environment.type=clif_walking",
       "environment.type: unknown environment 'clif_walking'; did you mean 'cliff_walking'?"},
      {"environment.type=sarsa", "environment.type: 'sarsa' is not an environment"},
      {"environment=cliff_walking",
       R"(environment: expected an object such as {"type": "NAME"}, not "cliff_walking")"},
      {"agents[0].type=Q_Learning",
       "agents[0].type: unknown agent 'Q_Learning'; did you mean 'q_learning'?"},
      {"agents[0].parms={}", "agents[0].parms: unknown key; did you mean 'params'?"},
      {"agents[0].params.eps=0.1",
       "agents[0].params.eps: unknown parameter of sarsa; did you mean 'epsilon'?"},
      {"agents[0].params.epsilon=1.5", "agents[0].params.epsilon: must be at most 1, not 1.5"},
      {R"(agents[0].params.epsilon={"sweep":[0.1,-1]})",
       "agents[0].params.epsilon.sweep[1]: must be at least 0, not -1"},
      {R"(agents[0].params.epsilon={"per":"episod"})",
       R"(agents[0].params.epsilon.per: unknown value "episod"; did you mean 'episode'?)"},
      {R"(agents[0].params.epsilon={"sweep":[]})",
       "agents[0].params.epsilon.sweep: a sweep needs at least one value"},
      {"environment.params.rows=2.5", "environment.params.rows: expected a whole number, not 2.5"},
      {"environment.params.rows=4294967300",
       "environment.params.rows: must be at most 10000, not 4294967300"},
      {"runs=-1", "runs: must be at least 1, not -1"},
      {"runs=true", "runs: expected a whole number, not true"},
      {"seed=9007199254740993", "seed: expected a whole number within 2^53, not 9007199254740993"},
      {"steps=5", "steps: a run's budget is either `episodes` or `steps`, and both are given"},
      {"episodes=null", "sarsa is a learner, so give the `episodes` or `steps` of a run"},
      {"agents=[]", "agents: must list from 1 to 1000 agents"},
      {"agents[0].type=ucb",
       "agents[0]: ucb cannot work with cliff_walking: it needs a single state, as a bandit has"},
      {"environment.type=gaussian_bandit",
       "episodes: gaussian_bandit never ends; give `steps` instead, or a `step_limit`"},
      {R"(evaluation={"params":{"rows":5}})",
       "evaluation.params: these parameters change the states, the actions or their order, so a "
       "learned policy "
       "cannot be "
       "tested there"},
      {R"(objective={"maximise":"mean_retrun"})",
       "objective.maximise: unknown value \"mean_retrun\"; did you mean 'mean_return'?"}};
  for (const auto& [setting, message] : cases)
    EXPECT_EQ(get_manifest_error(cliff_manifest, {setting}), "test.json: " + message);
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, {"agents[0].type=my_own"}),
                       "name its library in --plugin"));
}

TEST(Manifest, RejectsMalformedOrAmbiguousJson) {
  EXPECT_EQ(get_manifest_error(R"({"agents": [{}, {"type": "a", "type": "b"}]})"),
            "test.json: agents[1].type: this key appears twice");
  EXPECT_TRUE(contains(get_manifest_error("{\n\"runs\": 1,\n}"),
                       "line 3, column 1: JSON allows no comma after the last item"));
  EXPECT_TRUE(contains(get_manifest_error(R"({"runs": 1e999})"), "test.json: runs: line 1"));
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest + " {}"), "line 1"));
  EXPECT_EQ(get_manifest_error(cliff_manifest + std::string(1, '\0') + "x"),
            "test.json: contains a NUL byte");
  EXPECT_EQ(get_manifest_error(std::string(100'000, '[')),
            "test.json: is nested more than 64 deep");
  EXPECT_EQ(get_manifest_error("[]"), "test.json: expected an object, not []");
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, {"agents[0].params.epsilon=[0,1]"}),
                       R"(write {"sweep": [0,1]})"));
}

TEST(Manifest, AcceptsCommentsAByteOrderMarkAndExponents) {
  const Study study =
      run("\xef\xbb\xbf// A comment\r\n{\"runs\": 1e1, /* another */" + cliff_manifest.substr(1));
  EXPECT_EQ(study.results[0].run_count, 10);
}

TEST(Manifest, RejectsOversizedStudiesBeforeAllocating) {
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, {"runs=1e15"}), "lower `runs`"));
  EXPECT_TRUE(contains(
      get_manifest_error(
          cliff_manifest,
          {R"(environment={"type":"job_scheduling","params":{"mu":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1],
      "costs":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}})"}),
      "would take about"));
}

TEST(Sweeps, ExpandToACartesianProductOfPluginParameters) {
  const Study study =
      run(R"({"environment": {"type": "c_corridor", "params": {"length": {"sweep": [3, 6]}}},
                              "agents": [{"type": "c_constant", "label": "C"}], "episodes": {"sweep": [1, 10]}})");
  EXPECT_EQ(get_labels(study),
            (std::vector<std::string>{"C (length=3, episodes=1)", "C (length=3, episodes=10)",
                                      "C (length=6, episodes=1)", "C (length=6, episodes=10)"}));
  const std::array expected_steps{2, 20, 5, 50};
  for (std::size_t i = 0; i < expected_steps.size(); ++i)
    EXPECT_EQ(study.results[i].get_statistic("steps")[0], expected_steps[i]);
}

TEST(Labels, DistinguishAgentsOfTheSameType) {
  const Study study =
      run(cliff_manifest, {R"(agents=[{"type": "sarsa", "params": {"epsilon": 0.2, "step_size": 1}},
      {"type": "sarsa", "params": {"epsilon": 0.3, "step_size": 1}}, {"type": "q_learning"}, {"type": "q_learning"}])"});
  EXPECT_EQ(get_labels(study), (std::vector<std::string>{"sarsa epsilon=0.2", "sarsa epsilon=0.3",
                                                         "q_learning", "q_learning #2"}));
  EXPECT_EQ(get_manifest_error(
                cliff_manifest,
                {R"(agents=[{"type": "sarsa", "label": "A"}, {"type": "sarsa", "label": "A"}])"}),
            "test.json: agents[1].label: another agent has this label");
}

TEST(Settings, ReportSyntaxAndPathErrors) {
  EXPECT_EQ(get_manifest_error(cliff_manifest, {"runs"}), "--set runs: expected PATH=VALUE");
  EXPECT_EQ(get_manifest_error(cliff_manifest, {"agents[1].type=x"}),
            "--set agents[1].type=x: agents is a list of 1, counted from 0, and has no item '1'");
  EXPECT_TRUE(contains(get_manifest_error(cliff_manifest, {"agents=[{"}), "--set agents=[{: "));
  EXPECT_EQ(run(cliff_manifest, {"agents.0.label=two words"}).results[0].job.label, "two words");
}

TEST(Plugins, LoadErrorsGiveTheCause) {
  const TemporaryDirectory directory;
  const auto get_plugin_error = [](const std::string& library) {
    return get_manifest_error(cliff_manifest, {text("plugins=[\"", library, "\"]")});
  };
  EXPECT_EQ(get_plugin_error("/no/such"), "test.json: plugins[0]: there is no library /no/such");
  EXPECT_TRUE(contains(get_plugin_error(get_test_plugin_path("unusable/no_entry")),
                       "no_entry.so is not an rlhost plugin"));
  EXPECT_TRUE(contains(get_plugin_error(get_test_plugin_path("unusable/other_abi")),
                       text("was built for ABI version ", RLHOST_ABI_VERSION + 1)));
  EXPECT_TRUE(contains(get_plugin_error(directory.write("words.so", std::string(200, 'x'))),
                       "words.so cannot be loaded"));

  std::filesystem::copy(get_test_plugin_path("plain_c"), directory.path() / "libcopy.so");
  const std::string duplicate_error = get_manifest_error(
      cliff_manifest, {text("plugins=[\"", (directory.path() / "copy").string(), "\"]"),
                       "agents[0].type=c_constant"});
  EXPECT_TRUE(contains(duplicate_error, "agents[0].type: the agent 'c_constant' is defined twice"));
  EXPECT_TRUE(contains(duplicate_error, "libcopy.so"));
  EXPECT_EQ(get_plugin_error(get_test_plugin_path("plain_c")), "") << "one library, named twice";
}

}  // namespace
}  // namespace rlhost::testing
