// The conformance checks. A check returns if it passes, and otherwise calls fail or skip.
#pragma once

#include <string>

#include "framework/conformance/plugin_under_test.hpp"

namespace rlhost::framework::conformance {

struct CheckFailed {
  std::string message, likely_cause;
};
struct CheckSkipped {
  std::string reason;
};
/// The type rejects its parameters, or every test problem.
struct ConfigurationRejected {
  std::string reason;
};

[[noreturn]] inline void fail(std::string message, std::string likely_cause) {
  throw CheckFailed{std::move(message), std::move(likely_cause)};
}
[[noreturn]] inline void skip(std::string reason) { throw CheckSkipped{std::move(reason)}; }

/// Tells the parent process which problem is next, so that it can attribute a crash to it.
void report_current_case(const std::string& description);

// declaration_checks.cpp
void check_declarations(const PluginUnderTest& plugin);

// determinism_checks.cpp
void check_determinism(const PluginUnderTest& plugin);
void check_instances(const PluginUnderTest& plugin);
void check_lanes(const TestCase& test_case);
void check_swap(const TestCase& test_case);
void check_threads(const TestCase& test_case);
void check_reading(const TestCase& test_case);

// environment_checks.cpp
void check_steps(const TestCase& test_case);
void check_observations(const TestCase& test_case);
void check_legal_actions(const TestCase& test_case);
void check_policies(const TestCase& test_case);
void check_copy(const TestCase& test_case);

// model_checks.cpp
void check_model(const TestCase& test_case);
void check_start(const TestCase& test_case);
void check_sampling(const TestCase& test_case);
void check_rewards(const TestCase& test_case);

// learner_checks.cpp
void check_agent_actions(const TestCase& test_case);
void check_tables(const PluginUnderTest& plugin);
void check_learning(const PluginUnderTest& plugin);
void check_termination(const PluginUnderTest& plugin);
void check_truncation(const PluginUnderTest& plugin);
void check_masks(const PluginUnderTest& plugin);

// planner_checks.cpp
void check_planning(const PluginUnderTest& plugin);
void check_planner_determinism(const PluginUnderTest& plugin);

}  // namespace rlhost::framework::conformance
