// Parses parts of a manifest into problems, agents and policies. Equal parts are configured once.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "framework/experiment/job.hpp"

namespace rlhost::framework {

/// Reads an object's `episodes` or `steps`. The count is 0 if it has neither.
Budget parse_budget(const Node& object, const Problem& problem);

/// The policy that a job's planner finds, or that its learner ends with.
struct DerivedPolicySpec {
  JobSpec job;
  std::shared_ptr<const Agent> evaluator{};  ///< Verifies a planner's mixture of tied actions.
};

class ComponentParser {
 public:
  using PolicyFactory = SharedPolicy (*)(const DerivedPolicySpec&);

  ComponentParser(const Catalogue& catalogue, PolicyFactory make_policy)
      : catalogue_(catalogue), make_derived_policy_(make_policy) {}

  /// Selects a point of the sweeps outside `agents` as the cache key for parse_problem, so that
  /// long parameters are not parsed again for each job.
  void set_shared_point(std::size_t index) { shared_point_ = index; }

  /// Reads the environment and the criterion. `overrides` may have `params` and a `step_limit`.
  Problem parse_problem(const Node& manifest, const Node* overrides = nullptr);
  std::shared_ptr<const Agent> parse_agent(const Node& entry, const Problem& problem,
                                           std::uint64_t seed);
  SharedPolicy parse_policy(const Node& node, const Problem& problem, std::uint64_t seed);
  /// Returns null if it is not installed. Errors are reported at `location`.
  std::shared_ptr<const Agent> get_default_planner(const Node& location, const Problem& problem);

 private:
  Problem parse_new_problem(const Node& manifest, const Node* overrides);
  SharedPolicy parse_new_policy(const Node& node, const Problem& problem, std::uint64_t seed);
  SharedPolicy parse_policy_name(const Node& name, const Problem& problem, std::uint64_t seed);
  SharedPolicy parse_agent_policy(const Node& node, const Problem& problem, std::uint64_t seed);
  SharedPolicy make_planner_policy(DerivedPolicySpec spec, std::uint64_t seed) const;

  const Catalogue& catalogue_;
  PolicyFactory make_derived_policy_;
  std::optional<std::size_t> shared_point_;
  std::map<std::pair<std::size_t, bool>, Problem> problems_;  // By shared point and `overrides`.
  std::map<std::string, std::shared_ptr<const Environment>> environments_;
  std::map<std::string, std::shared_ptr<const Agent>> planners_;
  std::map<std::string, SharedPolicy> policies_;
};

}  // namespace rlhost::framework
