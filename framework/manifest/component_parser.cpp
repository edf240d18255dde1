#include "framework/manifest/component_parser.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/manifest/schema.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/solving/policy.hpp"

namespace rlhost::framework {
namespace {

std::string make_cache_key(const Problem& problem) {
  const auto& [discount, horizon, average] = problem.criterion;
  return std::format("{} {} {} {} {}", reinterpret_cast<std::uintptr_t>(problem.environment.get()),
                     discount, horizon, average, problem.step_limit);
}

/// `discount` or `horizon` overrides the environment's average reward, and `average` overrides
/// both.
rlhost_criterion parse_criterion(const Node& manifest, rlhost_criterion criterion) {
  const Node discount = manifest["discount"];
  const Node horizon = manifest["horizon"];
  const Node average = manifest["average"];
  if (discount || horizon) criterion.average = 0;
  if (discount) criterion.discount = discount.as_number(0, 1);
  if (horizon.is_present()) criterion.horizon = horizon ? horizon.as_integer(1, 1e9) : 0;
  if (average) criterion.average = average.as_boolean() ? 1 : 0;
  if (criterion.average == 0) return criterion;
  if (discount || horizon) average.fail("the average reward has no discount and no horizon");
  return {1, 0, 1};
}

void require_bounded_actions(const Node& location, const Problem& problem) {
  for (const rlhost_interval& x : problem.spaces().real_action()) {
    if (!std::isfinite(x.high - x.low))
      location.fail(std::format("no action can be drawn uniformly, as '{}' has no bounds", x.name));
  }
}

SharedPolicy load_saved_policy(const Node& path, const Problem& problem) {
  if (problem.spaces().actions() == 0) path.fail("a saved policy needs discrete actions");
  SavedTables saved = read_table_file(path, problem.spaces());
  if (saved.tables.policy.empty()) path.fail("the file contains no policy");
  return make_table_policy(saved.states, std::move(saved.tables.policy), problem.spaces(),
                           path.get_source_location() + ": the saved policy");
}

}  // namespace

Budget parse_budget(const Node& object, const Problem& problem) {
  const Node episodes = object["episodes"];
  const Node steps = object["steps"];
  if (episodes && steps)
    steps.fail("a run's budget is either `episodes` or `steps`, and both are given");
  if (!episodes) return {false, steps ? steps.as_integer(1) : 0};
  if (!problem.has_episodes())
    episodes.fail(problem.environment->name() +
                  " never ends; give `steps` instead, or a `step_limit`");
  return {true, episodes.as_integer(1)};
}

Problem ComponentParser::parse_problem(const Node& manifest, const Node* overrides) {
  if (!shared_point_) return parse_new_problem(manifest, overrides);
  Problem& cached = problems_[{*shared_point_, overrides != nullptr}];
  if (cached.environment == nullptr) cached = parse_new_problem(manifest, overrides);
  return cached;
}

Problem ComponentParser::parse_new_problem(const Node& manifest, const Node* overrides) {
  const Node entry = manifest["environment"];
  if (!entry.json().is_object()) entry.fail_expected(R"(an object such as {"type": "NAME"})");
  entry.reject_unknown_keys(get_keys("environment"));
  const EnvironmentType& type = catalogue_.get_environment(entry["type"]);
  std::vector<Node> params{entry["params"]};
  if (overrides != nullptr) params.insert(params.begin(), (*overrides)["params"]);
  Arguments arguments(type.name, type.parameters, params);
  std::shared_ptr<const Environment>& environment = environments_[arguments.key()];
  if (environment == nullptr)
    environment = std::make_shared<Environment>(type, std::move(arguments), entry);

  const rlhost_description& description = environment->spaces().description();
  Problem problem{environment, parse_criterion(manifest, description.criterion),
                  description.step_limit};
  const bool overrides_limit = overrides != nullptr && (*overrides)["step_limit"].is_present();
  const Node limit = (overrides_limit ? *overrides : manifest)["step_limit"];
  if (limit.is_present()) problem.step_limit = limit ? limit.as_integer(1) : 0;
  return problem;
}

std::shared_ptr<const Agent> ComponentParser::parse_agent(const Node& entry, const Problem& problem,
                                                          std::uint64_t seed) {
  return std::make_shared<Agent>(catalogue_, entry, problem, [&](const Node& node) {
    return parse_policy(node, problem, seed);
  });
}

std::shared_ptr<const Agent> ComponentParser::get_default_planner(const Node& location,
                                                                  const Problem& problem) {
  if (!std::ranges::contains(get_type_names(catalogue_.agents()), default_planner)) return nullptr;
  std::shared_ptr<const Agent>& planner = planners_[make_cache_key(problem)];
  if (planner == nullptr)
    planner = parse_agent(location.with_value({{"type", default_planner}}), problem, 0);
  return planner;
}

SharedPolicy ComponentParser::parse_policy(const Node& node, const Problem& problem,
                                           std::uint64_t seed) {
  // A policy that contains a sweep has the same text at every point, so it cannot be cached.
  const std::string json = dump_json(node.json());
  if (json.contains("\"sweep\":")) return parse_new_policy(node, problem, seed);
  SharedPolicy& cached = policies_[std::format("{} {}{}", make_cache_key(problem), seed, json)];
  if (cached == nullptr) cached = parse_new_policy(node, problem, seed);
  return cached;
}

SharedPolicy ComponentParser::parse_new_policy(const Node& node, const Problem& problem,
                                               std::uint64_t seed) {
  if (node.json().is_string()) {
    const std::string name = to_lower_case(node.as_string());
    if (name.ends_with(".csv"))
      node.fail("a saved policy is a .json file, under tables/ in a result directory");
    return name.ends_with(".json") ? load_saved_policy(node, problem)
                                   : parse_policy_name(node, problem, seed);
  }
  if (!node.json().is_object()) node.fail_expected("a policy: a name, a .json file or an object");
  node.reject_unknown_keys(get_keys("policy"));
  const int source_count =
      (node["name"] ? 1 : 0) + (node["file"] ? 1 : 0) + (node["agent"] ? 1 : 0);
  if (source_count != 1) node.fail("a policy has exactly one of `name`, `file` and `agent`");
  if (!node["agent"] && (node["episodes"] || node["steps"]))
    node.fail("only an `agent` is trained for `episodes` or `steps`");
  SharedPolicy base = node["name"]   ? parse_policy_name(node["name"], problem, seed)
                      : node["file"] ? load_saved_policy(node["file"], problem)
                                     : parse_agent_policy(node, problem, seed);
  const double epsilon = node["epsilon"] ? node["epsilon"].as_number(0, 1) : 0;
  const bool first_of_ties =
      node["ties"] && node["ties"].as_choice(get_choices("policy", "ties")) == "first";
  if (epsilon == 0 && !first_of_ties) return base;
  if (epsilon > 0) require_bounded_actions(node["epsilon"], problem);
  return make_epsilon_greedy_policy(base, problem.spaces(), epsilon, first_of_ties);
}

SharedPolicy ComponentParser::parse_policy_name(const Node& name, const Problem& problem,
                                                std::uint64_t seed) {
  const auto& declared = problem.environment->policies;
  std::vector<std::string> names = to_strings(declared ? declared->names : nullptr);
  const auto declared_count = std::ssize(names);
  names.insert(names.end(), {"uniform", "optimal"});
  const auto index = std::ranges::find(names, name.as_choice(names)) - names.begin();
  if (index < declared_count) return make_named_policy(problem.environment, index);
  if (index == declared_count) {
    require_bounded_actions(name, problem);
    return make_uniform_policy(problem.spaces());
  }
  const auto planner = parse_agent(name.with_value({{"type", default_planner}}), problem, seed);
  return make_planner_policy({{{}, planner}, planner}, seed);
}

SharedPolicy ComponentParser::make_planner_policy(DerivedPolicySpec spec,
                                                  std::uint64_t seed) const {
  if (spec.job.environment().varies())
    spec.job.agent->entry().fail("a planner's policy needs a model that stays the same");
  spec.job.seed = seed;
  return make_derived_policy_(spec);
}

SharedPolicy ComponentParser::parse_agent_policy(const Node& node, const Problem& problem,
                                                 std::uint64_t seed) {
  const Node entry = node["agent"];
  entry.reject_unknown_keys(get_keys("policy_agent"));
  JobSpec job{{}, parse_agent(entry, problem, seed)};
  if (!job.agent->is_learner()) {
    const auto evaluator = get_default_planner(entry, problem);
    return make_planner_policy({job, evaluator != nullptr ? evaluator : job.agent}, seed);
  }
  if (!job.agent->has_final_policy()) entry.fail(job.agent->name() + " learns no policy");
  if (job.agent->needs(RLHOST_NEEDS_SIMULATOR))
    entry.fail(job.agent->name() + " searches from the current run, so it has no fixed policy");
  job.budget = parse_budget(node, problem);
  if (job.budget.count == 0)
    node.fail("give the `episodes` or `steps` that the agent is trained for");
  job.seed = mix(seed);  // Training must be independent of the runs that use the policy.
  return make_derived_policy_({job});
}

}  // namespace rlhost::framework
