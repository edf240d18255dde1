// A configured agent.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/abi.h>

#include "framework/plugin_api/environment.hpp"
#include "framework/plugin_api/policy.hpp"

namespace rlhost::framework {

using AgentRuns = Owned<rlhost_agent_runs>;

/// Returns a description of each RLHOST_NEEDS_* bit in `needs`.
std::vector<std::string> describe_requirements(std::uint64_t needs);

class Agent {
 public:
  using PolicyFactory = std::function<SharedPolicy(const Node&)>;

  /// Reads a manifest entry's `type` and `params`, and fails there if the problem is unsupported.
  Agent(const Catalogue& catalogue, const Node& entry, Problem problem,
        const PolicyFactory& make_policy);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  [[nodiscard]] std::string name() const { return type_.name; }
  [[nodiscard]] PluginId plugin_id() const { return table_.plugin_id; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// The value of the agent's policy parameter, or null.
  [[nodiscard]] const SharedPolicy& policy() const { return policy_; }
  [[nodiscard]] void* self() const { return table_.self; }
  [[nodiscard]] bool has_extension(const char* extension) const {
    return find_extension(table_, extension) != nullptr;
  }
  [[nodiscard]] bool is_learner() const { return table_.create != nullptr; }
  [[nodiscard]] bool needs(std::uint64_t bits) const {
    return ((type_.needs | table_.needs) & bits) != 0;
  }
  [[nodiscard]] std::int64_t bytes_per_run() const { return table_.bytes_per_run; }
  /// Whether it exports any of these RLHOST_*_VALUES tables.
  [[nodiscard]] bool exports(std::uint64_t kinds) const { return (tables.readable & kinds) != 0; }

  /// Whether it exports a policy, or action values from which a greedy one follows.
  [[nodiscard]] bool has_final_policy() const {
    if (problem_.spaces().actions() == 0) return exports(RLHOST_FINAL_ACTION);
    return exports(RLHOST_FINAL_POLICY) || (exports(RLHOST_ACTION_VALUES) && tables.predicts == 0);
  }

  [[nodiscard]] AgentRuns create(std::span<const std::uint64_t> seeds) const;

  /// Rethrows a plugin error with the agent's source location.
  [[noreturn]] void fail(const PluginError& error) const { arguments_.fail(error, entry_); }
  [[nodiscard]] const Node& entry() const { return entry_; }

  rlhost_tables_extension tables{};
  std::optional<rlhost_gauges_extension> gauges;
  std::optional<rlhost_plan_extension> plan;

 private:
  [[nodiscard]] std::string format_error_prefix() const;
  [[noreturn]] void fail_requirement(const char* description) const;
  void check_requirements(std::uint64_t needs) const;

  Node entry_;
  AgentType type_;
  Arguments arguments_;
  Problem problem_;
  SharedModel model_;
  SharedPolicy policy_;
  rlhost_policy policy_vtable_{};
  rlhost_task task_{};
  Owned<rlhost_agent> table_;  // Declared last, as it refers to the members above.
};

}  // namespace rlhost::framework
