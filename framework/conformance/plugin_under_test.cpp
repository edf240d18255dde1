#include "framework/conformance/plugin_under_test.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/conformance/checks.hpp"
#include "framework/manifest/manifest.hpp"

namespace rlhost::framework::conformance {
namespace {

std::string get_parameter_name(const std::string& setting) {
  return setting.substr(0, setting.find_first_of(".[="));
}

Node make_entry(const char* type, const rlhost_parameter* const* parameters,
                const std::vector<std::string>& settings) {
  Document entry = make_manifest({{"type", type}}, type);
  for (const rlhost_parameter& parameter : list_parameters(parameters)) {
    for (const std::string& setting : settings) {
      if (get_parameter_name(setting) == parameter.name) apply_setting(entry, "params." + setting);
    }
  }
  return Node(entry);
}

std::vector<ProbeForm> list_probe_forms(const AgentType& agent) {
  const auto needs = [&](std::uint64_t flags) { return (agent.needs & flags) != 0; };
  // A form provides only what the agent declares, so that an undeclared need causes a failure.
  const bool states = needs(RLHOST_NEEDS_STATES | RLHOST_NEEDS_ONE_STATE | RLHOST_NEEDS_MODEL);
  std::vector<ProbeForm> forms;
  for (const bool game : {false, true}) {
    if (game && !needs(RLHOST_NEEDS_TWO_PLAYERS | RLHOST_SERVES_TWO_PLAYERS)) continue;
    if (!game && needs(RLHOST_NEEDS_TWO_PLAYERS)) continue;
    for (const bool real : {false, true}) {
      if (needs(real ? RLHOST_NEEDS_DISCRETE_ACTIONS : RLHOST_NEEDS_REAL_ACTIONS)) continue;
      if (!needs(RLHOST_NEEDS_VECTOR)) forms.push_back({true, false, real, game});
      if (needs(RLHOST_NEEDS_VECTOR) || !states) forms.push_back({states, true, real, game});
    }
  }
  return forms;
}

}  // namespace

PluginUnderTest::PluginUnderTest(const Catalogue& catalogue, const EnvironmentType* environment,
                                 const AgentType* agent, const std::vector<std::string>& settings)
    : catalogue_(catalogue),
      environment_(environment),
      agent_(agent),
      entry_(make_entry(name(), parameters(), settings)) {}

std::string_view PluginUnderTest::kind() const {
  if (agent_ == nullptr) return "environment";
  return agent_->planner != 0 ? "planner" : "learner";
}

Problem PluginUnderTest::make_problem() const {
  try {
    const auto environment = std::make_shared<Environment>(
        *environment_, Arguments(name(), parameters(), {params()}), entry_);
    const rlhost_description& description = environment->spaces().description();
    return {environment, description.criterion, description.step_limit};
  } catch (const InputError& error) {
    throw ConfigurationRejected{error.what()};
  }
}

bool PluginUnderTest::try_add_case(std::vector<TestCase>& cases, const Problem& problem,
                                   const std::string& description) const {
  report_current_case(description);
  try {
    const auto make_policy = [&](const Node&) { return make_biased_policy(problem.spaces()); };
    cases.push_back(
        {problem, std::make_shared<Agent>(catalogue_, entry_, problem, make_policy), description});
    return true;
  } catch (const InputError& error) {
    if (rejection_reason_.empty()) rejection_reason_ = error.what();
    // The message starts with its source location, which only repeats the type's name.
    const std::string prefix = std::format("{}: ", name());
    if (rejection_reason_.starts_with(prefix)) rejection_reason_.erase(0, prefix.size());
    return false;
  }
}

std::vector<TestCase> PluginUnderTest::make_probe_cases(
    Probe probe, const std::vector<ProbeObjective>& objectives) const {
  rejection_reason_.clear();
  std::vector<TestCase> cases;
  for (const ProbeForm& form : list_probe_forms(*agent_)) {
    for (const ProbeObjective& objective : objectives) {
      const Problem problem = make_probe_problem(probe, form, objective);
      if (try_add_case(cases, problem, describe_probe(probe, form, objective))) break;
    }
  }
  if (rejection_reason_.empty()) rejection_reason_ = "its `needs` flags are mutually exclusive";
  return cases;
}

std::vector<TestCase> PluginUnderTest::make_cases() const {
  if (agent_ == nullptr) return {{make_problem()}};
  std::vector<TestCase> cases;
  for (const auto& probes :
       {std::array{Probe::tangle, Probe::detour}, std::array{Probe::locked_arm, Probe::left_arm}}) {
    for (const Probe probe : probes) cases.append_range(make_probe_cases(probe, list_objectives()));
    if (!cases.empty()) return cases;
  }
  // An agent that is specific to one problem is usually in the same library as that environment.
  for (const EnvironmentType& type : catalogue_.environments()) {
    try {
      try_add_case(cases, PluginUnderTest(catalogue_, &type, nullptr, {}).make_problem(),
                   type.name);
    } catch (const ConfigurationRejected&) {
      continue;
    }
  }
  if (!cases.empty()) return cases;
  throw ConfigurationRejected{"the agent rejects every test problem: " + rejection_reason_};
}

std::vector<PluginUnderTest> select_plugins(const Catalogue& catalogue, const std::string& name,
                                            const std::vector<std::string>& settings) {
  std::vector<PluginUnderTest> plugins;
  for (const EnvironmentType& type : catalogue.environments()) {
    if (name.empty() || name == type.name)
      plugins.emplace_back(catalogue, &type, nullptr, settings);
  }
  for (const AgentType& type : catalogue.agents()) {
    if (name.empty() || name == type.name)
      plugins.emplace_back(catalogue, nullptr, &type, settings);
  }
  if (!plugins.empty()) return plugins;
  std::vector<std::string> names = get_type_names(catalogue.environments());
  names.append_range(get_type_names(catalogue.agents()));
  if (names.empty()) throw InputError("the library declares no environment and no agent");
  throw InputError(
      std::format("--type: the library has no type '{}'{}", name, format_suggestion(name, names)));
}

void validate_settings(const std::vector<PluginUnderTest>& plugins,
                       const std::vector<std::string>& settings) {
  std::set<std::string> known;
  for (const PluginUnderTest& plugin : plugins) {
    known.insert_range(get_type_names(list_parameters(plugin.parameters())));
    if (plugin.params()) Arguments(plugin.name(), plugin.parameters(), {plugin.params()});
  }
  for (const std::string& setting : settings) {
    const std::string name = get_parameter_name(setting);
    if (known.contains(name)) continue;
    throw InputError(
        std::format("--set {}: there is no parameter '{}'{}", setting, name,
                    known.empty() ? "" : format_suggestion(name, {known.begin(), known.end()})));
  }
}

}  // namespace rlhost::framework::conformance
