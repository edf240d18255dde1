// Checks a type's declarations, without creating any runs.
#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/conformance/checks.hpp"
#include "framework/manifest/manifest.hpp"

namespace rlhost::framework::conformance {
namespace {

/// The elements of `items` are names, or structs with a `name` member.
void require_unique_names(const auto& items, const std::string& plural) {
  std::set<std::string> names;
  for (const auto& item : items) {
    std::string name;
    if constexpr (requires { item.name; })
      name = item.name;
    else
      name = item;
    if (name.empty()) fail(std::format("one of its {} has an empty name", plural), "an unset name");
    if (names.insert(name).second) continue;
    fail(std::format("two of its {} are named '{}'", plural, name),
         "a copied line that was not renamed; manifests and results use these names as keys");
  }
}

void validate_parameters(const PluginUnderTest& plugin) {
  const std::vector<rlhost_parameter> parameters = list_parameters(plugin.parameters());
  require_unique_names(parameters, "parameters");
  Json defaults = Json::object();
  for (const rlhost_parameter& parameter : parameters) {
    if (parameter.help == nullptr || *parameter.help == '\0') {
      fail(std::format("the parameter '{}' has no help", parameter.name),
           "the text that `rlhost describe` and editors show is missing");
    }
    defaults[parameter.name] = get_default_value(parameter);
  }
  try {
    Arguments(plugin.name(), plugin.parameters(),
              {Node(make_manifest(defaults, "invalid default"))});
  } catch (const InputError& error) {
    fail(error.what(), "a default outside the parameter's declared range, kinds or choices");
  }
}

void validate_description(const Environment& environment) {
  const Spaces& spaces = environment.spaces();
  const rlhost_description& description = spaces.description();
  require_unique_names(spaces.factors(), "factors");
  require_unique_names(spaces.vector(), "coordinates");
  require_unique_names(spaces.real_action(), "real actions");
  require_unique_names(to_strings(description.actions), "actions");
  require_unique_names(to_strings(description.metrics), "metrics");
  for (const rlhost_factor& factor : spaces.factors())
    require_unique_names(to_strings(factor.labels), std::format("values of '{}'", factor.name));
  if (environment.policies)
    require_unique_names(to_strings(environment.policies->names), "policies");
  for (const auto intervals : {spaces.vector(), spaces.real_action()}) {
    for (const rlhost_interval& x : intervals) {
      if (x.low <= x.high) continue;
      fail(std::format("'{}' has low = {} and high = {}", x.name, x.low, x.high), "swapped bounds");
    }
  }
  if (spaces.masked() && spaces.actions() == 0)
    fail("it declares a mask for real actions", "a mask applies only to discrete actions");
  const auto& [discount, horizon, average] = description.criterion;
  if (average != 0 && (discount != 1 || horizon != 0)) {
    fail(std::format("it sets `average` with discount = {} and horizon = {}", discount, horizon),
         "two criteria are combined; the average reward requires discount = 1 and horizon = 0");
  }
  if (const auto& grid = environment.grid; grid && detail::get_list_length(grid->map) > 0) {
    const std::vector<std::string> map = to_strings(grid->map);
    const std::int64_t rows = spaces.factors()[grid->row_factor].count;
    const std::int64_t columns = spaces.factors()[grid->column_factor].count;
    if (std::ssize(map) == rows && std::ranges::count(map, columns, std::ranges::ssize) == rows)
      return;
    fail(
        std::format("`map` does not have the {} rows and {} columns of its factors", rows, columns),
        "the map is transposed, or `row_factor` or `column_factor` is wrong");
  }
}

void validate_extensions(const auto& configured) {
  if (configured.gauges) require_unique_names(to_strings(configured.gauges->names), "gauges");
  for (const char* name : {"rlhost.unknown/1", "rlhost.gauges/0", "rlhost.model/10"}) {
    if (!configured.has_extension(name)) continue;
    fail(std::format("it provides the extension {}, which does not exist", name),
         "`extension` must compare the whole name, with its revision, and otherwise return NULL");
  }
}

}  // namespace

void check_declarations(const PluginUnderTest& plugin) {
  const bool is_environment = plugin.kind() == "environment";
  const bool is_planner = plugin.kind() == "planner";
  auto type_names = is_environment ? get_type_names(plugin.catalogue().environments())
                                   : get_type_names(plugin.catalogue().agents());
  std::erase_if(type_names, [&](const std::string& name) { return name != plugin.name(); });
  require_unique_names(type_names, "library's types");
  if (*plugin.help() == '\0') fail("`help` is empty", "`rlhost list` shows its first line");
  // This precedes validate_parameters, so that a type for a newer rlhost is rejected, not failed.
  try {
    Arguments(plugin.name(), plugin.parameters(), {plugin.params()});
  } catch (const InputError& error) {
    throw ConfigurationRejected{error.what()};
  }
  validate_parameters(plugin);
  for (const TestCase& test_case : plugin.make_cases()) {
    if (is_environment) {
      validate_description(*test_case.problem.environment);
      validate_extensions(*test_case.problem.environment);
      continue;
    }
    report_current_case(test_case.description);
    validate_extensions(*test_case.agent);
    if (test_case.agent->is_learner() != is_planner) continue;
    fail(std::format("the {} has {} create function", plugin.kind(), is_planner ? "a" : "no"),
         "the type's `planner` member is wrong");
  }
}

}  // namespace rlhost::framework::conformance
