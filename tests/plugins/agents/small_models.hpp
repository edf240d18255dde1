// Models small enough to follow by hand, and a way to run one agent on them.
#pragma once

#include <string>
#include <vector>

#include "tests/support/testing.hpp"

namespace rlhost::testing {

/// A → B → C → end, which pay 1, 2 and 3. The states are numbered from 0.
inline constexpr auto chain =
    R"([["A", "go", "B", 1, 1], ["B", "go", "C", 1, 2], ["C", "go", "end", 1, 3]])";
/// One state that pays 1 for ever.
inline constexpr auto paying_loop = R"([["A", "go", "A", 1, 1]])";
/// B costs 1. Its other action is illegal, and would look better at its first estimate of 0.
inline constexpr auto narrowing =
    R"([["A", "go", "B", 1, 0], ["A", "quit", "end", 1, -5], ["B", "go", "end", 1, -1]])";
/// One step, with three actions whose mean reward is 2.
inline constexpr auto three_ways =
    R"([["A", "a", "end", 1, 0], ["A", "b", "end", 1, 1], ["A", "c", "end", 1, 5]])";

inline std::string one_agent(const std::string& environment, const std::string& agent,
                             const std::string& params) {
  return text(R"({"environment": {"type": ")", environment, R"("}, "agents": [{"type": ")", agent,
              R"(", "params": )", params, "}]}");
}

inline Study run_on_rows(const std::string& rows, const std::string& agent,
                         const std::string& params, Settings settings) {
  settings.push_back("environment.params.rows=" + rows);
  return run(one_agent("table", agent, params), settings);
}

/// A number without error, to compare a mean with.
inline framework::Moments exactly(double value) { return {2, value, 0}; }

/// Each kept run's final estimate of a state, which is given by its place in the model.
inline std::vector<double> estimates(const Study& study, std::int64_t state, std::size_t job = 0) {
  std::vector<double> values;
  for (std::int64_t run = 0; run < study.results[job].job.kept_run_count; ++run) {
    values.push_back(study.results[job].get_final_snapshot(run).tables.values.at(state));
  }
  return values;
}

}  // namespace rlhost::testing
