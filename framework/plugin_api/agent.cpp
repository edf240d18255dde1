#include "framework/plugin_api/agent.hpp"

#include <array>
#include <format>

#include "framework/base/services.hpp"

namespace rlhost::framework {
namespace {

struct AgentRequirement {
  std::uint64_t bit;
  const char* description;
  bool (*is_met)(const Problem&);
};

constexpr std::array agent_requirements{
    AgentRequirement{RLHOST_NEEDS_STATES, "a finite set of states",
                     [](const Problem& p) { return p.spaces().states() > 0; }},
    AgentRequirement{RLHOST_NEEDS_VECTOR, "observations that are real vectors",
                     [](const Problem& p) { return !p.spaces().vector().empty(); }},
    AgentRequirement{RLHOST_NEEDS_ONE_STATE, "a single state, as a bandit has",
                     [](const Problem& p) { return p.spaces().states() == 1; }},
    AgentRequirement{RLHOST_NEEDS_DISCRETE_ACTIONS, "discrete actions",
                     [](const Problem& p) { return p.spaces().actions() > 0; }},
    AgentRequirement{RLHOST_NEEDS_REAL_ACTIONS, "real-valued actions",
                     [](const Problem& p) { return p.spaces().actions() == 0; }},
    AgentRequirement{RLHOST_NEEDS_EPISODES, "episodes that terminate",
                     [](const Problem& p) { return p.terminates(); }},
    AgentRequirement{RLHOST_NEEDS_MODEL, "a model of the transitions",
                     [](const Problem& p) { return p.environment->has_model(); }},
    AgentRequirement{RLHOST_NEEDS_TWO_PLAYERS, "a game in which it moves for both players",
                     [](const Problem& p) { return p.spaces().has_trait(RLHOST_TWO_PLAYERS); }},
    AgentRequirement{
        RLHOST_NEEDS_EXPLORING_STARTS, "episodes that can start in any state of a fixed model",
        [](const Problem& p) {
          return p.environment->start && p.environment->has_model() && !p.environment->varies();
        }},
    AgentRequirement{RLHOST_NEEDS_SIMULATOR, "an environment that can be saved and restored",
                     [](const Problem& p) { return p.environment->copy.has_value(); }}};

rlhost_policy make_policy_vtable(const Policy& policy) {
  return {sizeof(rlhost_policy), const_cast<Policy*>(&policy), policy.is_time_dependent() ? 1 : 0,
          [](void* self, const rlhost_batch* batch, std::int64_t lane, std::int64_t time,
             double* out, rlhost_error* error) {
            return detail::translate_exceptions(error, [&] {
              static_cast<const Policy*>(self)->get_probabilities(*batch, lane, time, out);
            });
          },
          [](void* self, const rlhost_batch* batch, std::int64_t lane, std::int64_t time,
             std::uint64_t seed, double* out, rlhost_error* error) {
            return detail::translate_exceptions(error, [&] {
              Random random = Random::seeded(seed);
              static_cast<const Policy*>(self)->sample_action(*batch, lane, time, random, out);
            });
          }};
}

}  // namespace

std::vector<std::string> describe_requirements(std::uint64_t needs) {
  std::vector<std::string> descriptions;
  for (const AgentRequirement& requirement : agent_requirements) {
    if ((needs & requirement.bit) != 0) descriptions.emplace_back(requirement.description);
  }
  return descriptions;
}

Agent::Agent(const Catalogue& catalogue, const Node& entry, Problem problem,
             const PolicyFactory& make_policy)
    : entry_(entry),
      type_(catalogue.get_agent(entry["type"])),
      arguments_(type_.name, type_.parameters, {entry["params"]}),
      problem_(std::move(problem)) {
  check_requirements(type_.needs);
  if (arguments_.policy()) policy_ = make_policy(*arguments_.policy());
  task_.size = sizeof task_;
  task_.description = &problem_.spaces().description();
  task_.criterion = problem_.criterion;
  task_.step_limit = problem_.step_limit;
  if (type_.planner == 0 && needs(RLHOST_NEEDS_MODEL)) {
    if (problem_.environment->varies())
      fail_requirement("a model that does not vary by run or over time");
    model_ = problem_.environment->get_model();
    task_.model = model_.get();
  }
  if (type_.planner == 0 && policy_ != nullptr) {
    policy_vtable_ = make_policy_vtable(*policy_);
    task_.policy = &policy_vtable_;
  }
  const PluginId plugin_id = type_.get_plugin_id("agent");
  const PluginCallScope scope(plugin_id, CallKind::configure);
  try {
    const rlhost_agent* table = nullptr;
    call_plugin(type_.configure, &get_host_services(), arguments_.values(), &task_, &table);
    table_ = Owned(table, plugin_id);
  } catch (const PluginError& error) {
    arguments_.fail(error, entry_, format_error_prefix());
  }
  check_requirements(type_.needs | table_.needs);
  tables = get_extension<rlhost_tables_extension>(table_, RLHOST_TABLES_EXTENSION).value_or(tables);
  // Table kinds of a later ABI revision are ignored.
  constexpr std::uint64_t known_tables = (RLHOST_FINAL_ACTION << 1) - 1;
  tables.readable &= known_tables;
  tables.writable &= known_tables;
  gauges = get_extension<rlhost_gauges_extension>(table_, RLHOST_GAUGES_EXTENSION);
  plan = get_extension<rlhost_plan_extension>(table_, RLHOST_PLAN_EXTENSION);
  require_valid_plugin(name(), is_learner() || plan,
                       "has neither `create` nor a plan extension; is its table's `size` set?");
  require_valid_plugin(name(),
                       (tables.readable == 0 || tables.read != nullptr) &&
                           (tables.writable == 0 || tables.write != nullptr) &&
                           (!gauges || gauges->read != nullptr) && (!plan || plan->plan != nullptr),
                       "has an extension with a null function pointer; is its `size` set?");
  if (plan && (plan->model_options & ~std::uint64_t{RLHOST_MODEL_MOMENTS}) != 0)
    fail_requirement("a kind of model that only a later rlhost offers");
}

std::string Agent::format_error_prefix() const {
  return std::format("{} cannot work with {}: ", name(), problem_.environment->name());
}

void Agent::fail_requirement(const char* description) const {
  entry_.fail(std::format("{}it needs {}", format_error_prefix(), description));
}

void Agent::check_requirements(std::uint64_t needs) const {
  std::uint64_t unknown = needs & ~std::uint64_t{RLHOST_SERVES_TWO_PLAYERS};
  for (const AgentRequirement& requirement : agent_requirements) {
    if ((needs & requirement.bit) != 0 && !requirement.is_met(problem_))
      fail_requirement(requirement.description);
    unknown &= ~requirement.bit;
  }
  if (unknown != 0) fail_requirement("something that only a later rlhost offers");
  if (problem_.spaces().has_trait(RLHOST_TWO_PLAYERS) &&
      (needs & (RLHOST_NEEDS_TWO_PLAYERS | RLHOST_SERVES_TWO_PLAYERS)) == 0) {
    entry_.fail(format_error_prefix() + "it cannot move for both players of a game");
  }
}

AgentRuns Agent::create(std::span<const std::uint64_t> seeds) const {
  const rlhost_agent_runs* runs = nullptr;
  call_plugin(plugin_id(), CallKind::create, table_.create, table_.self, std::ssize(seeds),
              seeds.data(), &runs);
  AgentRuns owned(runs, plugin_id());
  require_valid_plugin(name(), owned.swap != nullptr && owned.act != nullptr,
                       "created runs with no swap or act function; is their `size` set?");
  return owned;
}

}  // namespace rlhost::framework
