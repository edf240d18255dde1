#include <string>
#include <vector>

#include "tests/plugins/environments/exact_values.hpp"

namespace rlhost::testing {
namespace {

constexpr const char* header = "state,action,next_state,probability,reward\n";

class Table : public ::testing::Test {
 protected:
  [[nodiscard]] std::string write_model(const std::string& contents,
                                        const std::string& name) const {
    return R"({"path": ")" + directory.write(name, contents) + R"("})";
  }
  [[nodiscard]] SolutionView solve_file(const std::string& contents,
                                        const std::string& name = "m.csv",
                                        const std::string& discount = "0.5") const {
    return solve_exactly("table", write_model(contents, name), "null", {"discount=" + discount});
  }
  [[nodiscard]] std::string get_error(const std::string& contents,
                                      const std::string& name = "m.csv") const {
    return get_manifest_error(make_manifest("table", write_model(contents, name)),
                              {"discount=0.5"});
  }
  [[nodiscard]] std::string get_rows_error(const std::string& rows) const {
    return get_error(header + rows);
  }

  TemporaryDirectory directory;
};

TEST_F(Table, ReadsTheSameModelFromEveryFormat) {
  // V = 1/4 (2.5 + V / 2) + 3/4 (-1), so V = -1/7.
  const std::vector<std::string> files{
      text(header, "a,go,a,0.25,2.5\na,go,b,0.75,-1\n"),
      text(header, " a , go , a , 1/4 , +2.5\n\n# a note\na,go,b,75%,(1)"),
      "idstatefrom,idaction,idstateto,probability,reward\n1,1,1,.25,25e-1\n1,1,2,.75,-1\n",
      text("\ufeffReward,Next State,note,STATE,Action,Probability\r\n",
           "2.5,a,\"x,\r\n\"\"y\"\"\",a,go,0.25\r\n-$1.00,b,,a,go,0.75\r\n,,,,,\r\n"),
      text("sep=;\nMy model;;\n\nstate;action;next_state;probability;reward\n",
           "a;go;a;0,25;2,5\na;go;b;0,75;\u22121\n"),
      text("state\taction\tnext_state\tprobability\treward\tterminated\r",
           "a\tgo\ta\t0.25\t2.5\ra\tgo\ta\t0.75\t-1\tTRUE\r")};
  for (const std::string& file : files)
    EXPECT_NEAR(solve_file(file)->get_start_value(), -1.0 / 7, 1e-12) << file;
  const std::string rows = R"([["a", "go", "a", "1/4", 2.5],
      {"reward": -1, "state": "a", "action": "go", "next_state": "a", "probability": 0.75, "terminated": true}])";
  EXPECT_NEAR(solve_file(rows, "m.json")->get_start_value(), -1.0 / 7, 1e-12);
  const SolutionView inline_solution =
      solve_exactly("table", R"({"rows": )" + rows + "}", "null", {"discount=0.5"});
  EXPECT_NEAR(inline_solution->get_start_value(), -1.0 / 7, 1e-12);
}

TEST_F(Table, RejectsAmbiguousDecimalSeparators) {
  const std::string semicolons = "state;action;next_state;probability;reward\n";
  EXPECT_EQ(solve_file(text(header, "a,go,b,1,1.250\n"))->get_start_value(), 1.25);
  EXPECT_EQ(solve_file(text(header, "a,go,b,1,\"1,250.50\"\n"))->get_start_value(), 1250.5);
  EXPECT_EQ(solve_file(semicolons + "a;go;b;1;1.250,50\n")->get_start_value(), 1250.5);
  EXPECT_EQ(solve_file(semicolons + "a;go;b;1,0;1,250\n")->get_start_value(), 1.25);
  EXPECT_TRUE(contains(get_rows_error("a,go,b,1,\"1,250\"\n"), "line 2: in '1,250'"));
  EXPECT_TRUE(contains(get_error(semicolons + "a;go;b;1,0;1.250\n"), "line 2: in '1.250'"));
}

TEST_F(Table, ChecksProbabilitySumsWithinTolerance) {
  EXPECT_TRUE(contains(get_rows_error("a,go,a,1,0\nb,up,a,1.2,0\nb,up,b,2.0,0\n"),
                       "m.csv, line 3: the probabilities of state 'b' and action 'up' sum to 3.2"));
  EXPECT_TRUE(contains(get_rows_error("a,go,a,0.4,0\nA,go,b,0.6,0\n"),
                       "line 3 has the remaining probability under state 'A'"));
  std::string twelfths = header;
  for (int i = 0; i < 12; ++i) twelfths += text("a,go,", i, ",0.08333333333,1\n");
  EXPECT_NEAR(solve_file(twelfths)->get_start_value(), 1, 1e-14);
}

TEST_F(Table, MergesDuplicateSuccessors) {
  const SolutionView solution =
      solve_file(text(header, "a,go,b,0.25,4\nb,go,b,1,1\na,go,c,0.5,0\na,go,b,0.25,8\n"));
  EXPECT_EQ(solution->model->probability[0], 0.5);
  EXPECT_NEAR(solution->get_start_value(), 3 + 0.5 * 0.5 * 2, 1e-12);
}

TEST_F(Table, TerminationStopsRewardsAndUnreachableStatesAreKept) {
  const SolutionView solution = solve_file(
      "state,action,next_state,probability,reward,terminated\nA,go,T,1,1,1\nT,go,T,1,5,0\n");
  EXPECT_NEAR(solution.get_value({0}), 1, 1e-12);
  EXPECT_NEAR(solution.get_value({1}), 10, 1e-12);
}

TEST_F(Table, RejectsAnotherSpellingOfAStateThatHasRows) {
  for (const char* typo : {"In Repair", "inrepair", "in  repair", "in\u00a0repair"}) {
    EXPECT_TRUE(contains(get_rows_error(text("in repair,go,", typo, ",1,0\n")),
                         text("line 2: the next_state '", typo, "' has no rows, but 'in repair'")));
  }
  const std::string first = "state,action,next_state,probability,reward,done\na,x,A,1,0,yes\n";
  EXPECT_EQ(get_error(first), "");
  EXPECT_TRUE(contains(get_error(first + "a,y,A,1,0,no\n"), "line 3: the next_state 'A'"));
  EXPECT_EQ(get_rows_error("1 12,go,11 2,1,0\n"), "");
}

TEST_F(Table, WarnsOfANextStateAtEditDistanceOne) {
  const auto get_warning = [&](const std::string& state, const std::string& next) {
    directory.write("m.csv", text(header, state, ",go,", next, ",1,0\n"));
    const CommandResult outcome = directory.run_shell("rlhost solve m.csv");
    EXPECT_EQ(outcome.status, 0);
    return outcome.error;
  };
  for (const char* typo : {"wron", "wor", "wornn", "Warn", "w\u00f6rn"}) {
    EXPECT_TRUE(contains(get_warning("worn", typo),
                         text("line 2: the next_state '", typo,
                              "' has no rows, so it ends the episode; did you mean 'worn'?")));
  }
  EXPECT_EQ(get_warning("worn", "sold"), "");
  EXPECT_EQ(get_warning("worn", "nrow"), "");
  EXPECT_EQ(get_warning("room 12", "room 13"), "");
  EXPECT_EQ(get_warning("1:12", "11:2"), "");
  EXPECT_EQ(get_warning("A", "T"), "");
}

TEST_F(Table, StartParameterSelectsTheStartState) {
  const auto make_params = [](const std::string& start) {
    return R"({"rows": [[7, 0, 100000, 1, 1], [100000, 0, "end", 1, 2]], "start": )" + start + "}";
  };
  EXPECT_NEAR(solve_exactly("table", make_params("null"))->get_start_value(), 3, 1e-12);
  EXPECT_NEAR(solve_exactly("table", make_params("100000"))->get_start_value(), 2, 1e-12);
  EXPECT_TRUE(
      contains(get_manifest_error(make_manifest("table", make_params("8"))), "no state '8'"));
}

TEST_F(Table, ErrorsNameTheFileAndLine) {
  EXPECT_TRUE(
      contains(get_rows_error("\na,go,b,one,0\n"), "m.csv, line 3: the probability is 'one'"));
  EXPECT_TRUE(contains(get_rows_error("a,go,b,1,nan\n"), "line 2: the reward is 'nan'"));
  EXPECT_TRUE(contains(get_rows_error("a,go,b,1/0,0\n"), "line 2: the probability is '1/0'"));
  EXPECT_TRUE(contains(get_rows_error("a,go,b,-1,0\n"), "line 2: the probability -1 is negative"));
  EXPECT_TRUE(contains(get_rows_error("a,go,b,1\n"), "line 2: the reward is missing"));
  EXPECT_TRUE(contains(get_rows_error("a,go,b,1,2,5\n"), "line 2: the row has 6 cells"));
  EXPECT_TRUE(contains(get_rows_error("\"a,go,b,1,0\n"), "line 2: a quote is never closed"));
  EXPECT_TRUE(contains(get_rows_error("caf\xe9,go,b,1,0\n"), "line 2: this is not UTF-8"));
  EXPECT_TRUE(
      contains(get_rows_error("1,go,1.0,1,0\n"), "line 2: the next_state '1.0' has no rows"));
  EXPECT_TRUE(contains(get_rows_error(""), "line 1: no rows"));
  EXPECT_TRUE(contains(get_error("state,action,next_state,reward\n"), "no column 'probability'"));
  EXPECT_TRUE(contains(get_error("a,go,b,1,0\n"), "line 1: found no header"));
  EXPECT_TRUE(contains(get_error(""), "m.csv is empty"));
  EXPECT_TRUE(contains(get_error("[\r\n[1, 1, 2, 1, 0],\r\n[2, 1, 3, 1]]", "m.json"),
                       "m.json, line 3: the reward is missing"));
  EXPECT_TRUE(
      contains(get_error("[\n[1, 1, 2, 1, 0],\n]", "m.json"), "line 3: this is not valid JSON"));
  EXPECT_TRUE(contains(
      get_manifest_error(make_manifest("table", R"({"rows": [[1, 1, 2, 1, 0], 5]})")), "row 2:"));
}

TEST_F(Table, ALargeRingWithAnActionForEachStateStaysSparse) {
  constexpr int states = 100'000;
  std::string ring = "state,action,next_state,probability,reward,note\r\n";
  for (int s = 0; s < states; ++s) {
    ring += text(s, ",leave ", s, ",", (s + 1) % states, ",1,1,",
                 s < 10'000 ? "\"two\nlines\"" : "", "\r\n");
  }
  const SolutionView solution = solve_file(ring);
  EXPECT_EQ(solution->model->outcomes(), states);
  EXPECT_NEAR(solution.get_value({states - 1}), 2, 1e-12);
  EXPECT_EQ(solution.get_action({states - 1}), "leave 99999");
  const std::string exploring = R"({"name": "optimal", "epsilon": 0.1})";
  EXPECT_NEAR(solve_exactly("table", write_model(ring, "m.csv"), exploring, {"discount=0.5"})
                  ->get_start_value(),
              2, 1e-12);
  EXPECT_TRUE(contains(get_error(ring + "x,go,y,?,0\r\n"), "line 110002:"));
}

TEST_F(Table, OutputPreservesStateAndActionNames) {
  directory.write("m.csv",
                  text(header, "007,\"say \"\"hi\"\", twice\",Zürich,1,1\nZürich,1.50,end,1,2\n"));
  ASSERT_EQ(directory.run_shell("rlhost solve m.csv --out answer").status, 0);
  EXPECT_TRUE(contains(directory.read("answer/values.csv"), "007,3,\"say \"\"hi\"\", twice\""));
  EXPECT_TRUE(contains(directory.read("answer/values.csv"), "Zürich,2,1.50"));
}

TEST_F(Table, TheExampleIsSolvedPlayedAndLearned) {
  // Always servicing: V = 10 + γ (2/3 V + 1/3 (-2 + γ V)).
  const double value = (10 - 0.95 * 2 / 3) / (1 - 0.95 * 2 / 3 - 0.95 * 0.95 / 3);
  const Study study = run_manifest("machine_repair/when_to_service.json");
  EXPECT_NEAR(study.get_job("optimal").solution->get_start_value(), value, 1e-6);
  EXPECT_TRUE(
      has_mean_near(study.get_result("optimal").get_statistic("mean_discounted_return"), value));
  EXPECT_NEAR(compute_mean(study.get_result("Q-learning").get_statistic("greedy_value")), value,
              1e-5);
}

/// The model of ReadsTheSameModelFromEveryFormat, with these members for its probabilities.
std::string make_array_params(const std::string& members) {
  return text(R"({"arrays": {"states": 2, "terminal": [1], "state": [0], "action": [0], )", members,
              "}}");
}

std::string make_npy(const std::string& type, const std::string& shape,
                     const std::string& numbers) {
  std::string fields =
      text("{'descr': '", type, "', 'fortran_order': False, 'shape': (", shape, "), }");
  fields.resize(118, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + fields + numbers;
}

TEST_F(Table, ReadsArraysFromListsAndFiles) {
  const std::string quarters("\0\0\x80\x3e\0\0\x40\x3f", 8);  // 0.25f and 0.75f
  const auto from_file = [&](const std::string& contents) {
    return text(R"("reward": [-0.125], "probability": ")", directory.write("p.npy", contents), '"');
  };
  const std::vector<std::string> forms{
      R"("probability": [0.25, 0.75], "outcome_reward": [2.5, -1])",
      R"("probability": [0.25, 0.75], "next_state": [0, 1], "first_outcome": [0, 2],
         "reward": [-0.125])",
      R"("probability": [0.5, 0.25, 0, 0.25], "next_state": [1, 0, 0, 0], "first_outcome": [0, 4],
         "terminated": [0, 0, 0, 1], "reward": [-1], "outcome_reward": [0, 3.5, 9, 0])",
      from_file(make_npy("<f4", "1, 2", quarters))};
  for (const std::string& form : forms) {
    EXPECT_NEAR(solve_exactly("table", make_array_params(form), "null", {"discount=0.5"})
                    ->get_start_value(),
                -1.0 / 7, 1e-12)
        << form;
  }
  const auto get_npy_error = [&](const std::string& contents) {
    return get_manifest_error(make_manifest("table", make_array_params(from_file(contents))));
  };
  EXPECT_TRUE(contains(get_npy_error(make_npy("<f4", "3,", quarters)), "is truncated"));
  EXPECT_TRUE(contains(get_npy_error(make_npy(">f4", "2,", quarters)), "unsupported dtype"));
  EXPECT_TRUE(contains(get_npy_error(make_npy("<f4", "two,", quarters)), "corrupt header"));
  EXPECT_TRUE(contains(get_npy_error("0.25, 0.75, in text"), "is not a .npy file"));
  EXPECT_TRUE(contains(get_npy_error(""), "it is empty"));
}

}  // namespace
}  // namespace rlhost::testing
