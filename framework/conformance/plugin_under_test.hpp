// An environment or agent type under test, with the parameter values from --set.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/conformance/probes.hpp"
#include "framework/plugin_api/agent.hpp"

namespace rlhost::framework::conformance {

/// A configured agent on a problem, or a problem alone, which is stepped with random actions.
struct TestCase {
  Problem problem;
  std::shared_ptr<const Agent> agent{};
  std::string description{};  ///< Describes `problem`; empty if `agent` is null.
};

/// Every make_* call configures the type again, so the results share no configured object.
class PluginUnderTest {
 public:
  /// Exactly one of the types is null. Settings that name no parameter of the type are ignored.
  PluginUnderTest(const Catalogue& catalogue, const EnvironmentType* environment,
                  const AgentType* agent, const std::vector<std::string>& settings);

  [[nodiscard]] const char* name() const { return agent_ ? agent_->name : environment_->name; }
  [[nodiscard]] const char* help() const { return agent_ ? agent_->help : environment_->help; }
  [[nodiscard]] std::string_view kind() const;
  [[nodiscard]] const rlhost_parameter* const* parameters() const {
    return agent_ ? agent_->parameters : environment_->parameters;
  }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] Node params() const { return entry_["params"]; }

  /// Returns one case for an environment, or one for each kind of problem that an agent accepts.
  /// Throws ConfigurationRejected if there is none.
  [[nodiscard]] std::vector<TestCase> make_cases() const;
  /// Returns a case for each form that the agent accepts, with the first objective that it accepts.
  [[nodiscard]] std::vector<TestCase> make_probe_cases(
      Probe probe, const std::vector<ProbeObjective>& objectives) const;
  /// The reason why the last call of make_probe_cases returned no case.
  [[nodiscard]] const std::string& rejection_reason() const { return rejection_reason_; }

 private:
  [[nodiscard]] Problem make_problem() const;
  /// Returns false, and adds nothing to `cases`, if the agent rejects `problem`.
  bool try_add_case(std::vector<TestCase>& cases, const Problem& problem,
                    const std::string& description) const;

  const Catalogue& catalogue_;
  const EnvironmentType* environment_;
  const AgentType* agent_;
  Node entry_;
  mutable std::string rejection_reason_;
};

/// Returns the types called `name`, or all if `name` is empty. Throws InputError if there is none.
std::vector<PluginUnderTest> select_plugins(const Catalogue& catalogue, const std::string& name,
                                            const std::vector<std::string>& settings);

/// Throws InputError if a setting names no parameter of any plugin, or has an invalid value.
void validate_settings(const std::vector<PluginUnderTest>& plugins,
                       const std::vector<std::string>& settings);

}  // namespace rlhost::framework::conformance
