// Problems whose values can be worked out by hand, for the tabular learners.
#pragma once

#include <string>
#include <vector>

#include "tests/support/testing.hpp"

namespace rlhost::testing {

/// One state that pays 1 for ever.
inline constexpr auto loop = R"([[0, "go", 0, 1, 1]])";

/// 0 → 1 → 2 → end, paying 1, 2 and 4.
inline constexpr auto chain = R"([[0, "go", 1, 1, 1], [1, "go", 2, 1, 2], [2, "go", 3, 1, 4]])";

/// State 0 can stop for nothing or go on to state 1, where "good" pays 3 and "bad" pays -1.
inline constexpr auto fork_in_the_road = R"([[0, "on", 1, 1, 0], [0, "stop", 2, 1, 0],
                                             [1, "good", 2, 1, 3], [1, "bad", 2, 1, -1]])";

struct Learner {
  std::string type;
  Settings params{};  ///< Such as "n=3".
};

/// Runs one episode, unless the settings say otherwise, and keeps every run's tables.
inline Study learn_on(const std::string& environment, const Learner& learner,
                      Settings settings = {}) {
  for (const std::string& param : learner.params) settings.push_back("agents[0].params." + param);
  const bool by_steps = !settings.empty() && settings.front().starts_with("steps=");
  return run(text(R"({"environment": )", environment, R"(, "agents": [{"type": ")", learner.type,
                  R"("}], "keep": 1000)", by_steps ? "}" : R"(, "episodes": 1})"),
             settings);
}

/// The same on a model given by its rows.
inline Study learn(const std::string& rows, const Learner& learner, const Settings& settings = {}) {
  return learn_on(text(R"({"type": "table", "params": {"rows": )", rows, "}}"), learner, settings);
}

inline Learner with(Learner learner, const Settings& params) {
  learner.params.insert(learner.params.end(), params.begin(), params.end());
  return learner;
}

/// Each kept run's final estimate of a state, or of an action in it.
inline std::vector<double> estimates(const Study& study, const TableView::State& state,
                                     const std::string& action = "", std::size_t job = 0) {
  std::vector<double> found;
  const framework::PreparedJob& ran = study.results.at(job).job;
  for (const framework::Snapshot& snapshot : study.results.at(job).snapshots) {
    if (snapshot.time != ran.budget.count) continue;
    const TableView view(ran, snapshot.tables);
    found.push_back(action.empty() ? view.get_value(state) : view.get_action_value(state, action));
  }
  return found;
}

/// Run 0's values of the states 0, 1, ...
inline void expect_values(const Study& study, const std::vector<double>& expected) {
  for (std::int64_t state = 0; state < std::ssize(expected); ++state) {
    EXPECT_NEAR(get_learned_tables(study).get_value({state}), expected[state], 1e-12)
        << "in state " << state;
  }
}

}  // namespace rlhost::testing
