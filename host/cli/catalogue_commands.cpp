// rlhost list, describe and schema
#include <functional>
#include <iostream>
#include <ranges>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/manifest/schema.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;

void print_type_list(const char* title, std::ranges::range auto&& types) {
  TextTable rows;
  for (const auto& type : types) {
    const std::string help = type.help;
    rows.push_back({type.name, help.substr(0, help.find('\n'))});
  }
  std::cout << title << '\n' << format_table(rows, "  ");
}

bool is_planner(const AgentType& type) { return type.planner != 0; }

Json make_json_listing(const Catalogue& catalogue) {
  Json listing{{"environments", get_type_names(catalogue.environments())},
               {"learners", Json::array()},
               {"planners", Json::array()},
               {"skipped", Json::array()}};
  for (const AgentType& type : catalogue.agents())
    listing[is_planner(type) ? "planners" : "learners"].push_back(type.name);
  for (const auto& [library, reason] : catalogue.skipped())
    listing["skipped"].push_back({{"library", library.string()}, {"reason", reason}});
  return listing;
}

void print_parameters(const rlhost_parameter* const* parameters, const std::string& indent) {
  for (const rlhost_parameter& parameter : list_parameters(parameters)) {
    std::println(std::cout, "{0}{1} = {2}\n{0}    {3}\n{0}    Takes {4}.", indent, parameter.name,
                 format_brief(get_default_value(parameter)),
                 parameter.help == nullptr ? "" : parameter.help,
                 describe_accepted_values(parameter));
    // Every rate has the same fields, which the manual documents.
    if ((parameter.kinds & RLHOST_REAL) == 0) print_parameters(parameter.fields, indent + "    ");
  }
}

template <class Type>
void print_type(const Type& type, const char* kind, const TextTable& properties) {
  std::cout << type.name << " (" << kind << ", in " << type.library.string() << ")\n\n"
            << type.help << "\n\n"
            << format_table(properties) << (properties.empty() ? "" : "\n")
            << (list_parameters(type.parameters).empty() ? "It has no parameters.\n"
                                                         : "Parameters, with their defaults\n");
  print_parameters(type.parameters, "  ");
}

std::string join_abbreviated(std::vector<std::string> names) {
  constexpr std::size_t max_name_count = 12;
  if (names.size() > max_name_count) {
    names.erase(names.begin() + max_name_count / 2, names.end() - 2);
    names[max_name_count / 2] = "...";
  }
  return join_strings(names);
}

std::string format_interval(const rlhost_interval& interval) {
  return std::format("{} {}..{}", interval.name, interval.low, interval.high);
}

/// Describes the environment with default parameters. Returns no rows if that fails.
TextTable get_default_properties(const EnvironmentType& type, const Catalogue& catalogue) {
  Problem problem;
  try {
    problem = ComponentParser(catalogue, make_derived_policy)
                  .parse_problem(Node(make_manifest({{"environment", {{"type", type.name}}}}, "")));
  } catch (const InputError&) {
    return {};
  }
  const Spaces& spaces = problem.spaces();
  std::vector<std::string> observations;
  for (const rlhost_factor& factor : spaces.factors()) {
    observations.push_back(std::format("{} {}..{}", factor.name,
                                       Spaces::label(factor, factor.first),
                                       Spaces::label(factor, factor.first + factor.count - 1)));
  }
  observations.append_range(spaces.vector() | std::views::transform(format_interval));
  std::vector<std::string> actions = to_strings(spaces.description().actions);
  actions.append_range(spaces.real_action() | std::views::transform(format_interval));
  TextTable properties{
      {"observations", join_abbreviated(observations)},
      {"actions", join_abbreviated(actions)},
      {"criterion",
       text(format_criterion(problem.criterion), problem.terminates() ? "" : ", never ends",
            problem.step_limit > 0 ? std::format(", step limit {}", problem.step_limit) : "")},
      {"model", problem.environment->has_model() ? "yes" : "no"}};
  if (const auto& policies = problem.environment->policies)
    properties.push_back({"policies", join_abbreviated(to_strings(policies->names))});
  if (const auto metrics = to_strings(spaces.description().metrics); !metrics.empty())
    properties.push_back({"metrics", join_strings(metrics)});
  return properties;
}

}  // namespace

int list_types(const Options& options) {
  const Catalogue catalogue = load_catalogue(options);
  if (options.json) {
    std::cout << dump_json(make_json_listing(catalogue)) << '\n';
    return 0;
  }
  print_type_list("Environments", catalogue.environments());
  print_type_list("\nLearners", catalogue.agents() | std::views::filter(std::not_fn(is_planner)));
  print_type_list("\nPlanners", catalogue.agents() | std::views::filter(is_planner));
  return 0;
}

int describe_type(const Options& options) {
  const Catalogue catalogue = load_catalogue(options);
  int match_count = 0;
  for (const EnvironmentType& type : catalogue.environments()) {
    if (type.name != options.target) continue;
    std::cout << (match_count++ > 0 ? "\n" : "");
    print_type(type, "environment", get_default_properties(type, catalogue));
  }
  for (const AgentType& type : catalogue.agents()) {
    if (type.name != options.target) continue;
    std::cout << (match_count++ > 0 ? "\n" : "");
    const std::string needs = join_strings(describe_requirements(type.needs), "; ");
    print_type(type, is_planner(type) ? "planner" : "learner",
               needs.empty() ? TextTable() : TextTable{{"needs", needs}});
  }
  if (match_count > 0) return 0;
  std::vector<std::string> names = get_type_names(catalogue.environments());
  names.append_range(get_type_names(catalogue.agents()));
  throw InputError(
      std::format("unknown type '{}'{}", options.target, format_suggestion(options.target, names)));
}

int print_schema(const Options& options) {
  std::cout << dump_json(make_manifest_schema(load_catalogue(options)), 1) << '\n';
  return 0;
}

}  // namespace rlhost::cli
